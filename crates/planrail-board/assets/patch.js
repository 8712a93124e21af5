// Applies a patch from src/parts.rs: elements with ids, in which `<!--#id-->` stands for another part.
// Elements are changed in place, so focus, selection, scrolling and typed text all stay.

/**
 * A part's HTML comes in pieces: new text, or the start and end of a stretch of its last HTML.
 * @typedef {{ changed: [string, (string | [number, number])[]][], gone: string[] }} Patch
 * @typedef {Map<string, { html: string, element: Element }>} Parts
 */

/**
 * @param {Patch} patch
 * @param {Parts} parts what earlier patches on the same connection left
 */
export function applyPatch({ changed, gone }, parts) {
  const template = document.createElement("template");
  for (const [id, pieces] of changed) {
    const last = parts.get(id);
    const html = pieces.map((piece) => (typeof piece === "string" ? piece : last?.html.slice(...piece))).join("");
    template.innerHTML = html;
    const fresh = template.content.children[0];
    const known = last?.element ?? document.getElementById(id);
    const stays = known?.nodeName === fresh.nodeName;
    if (stays) morph(known, fresh, parts);
    else fill(fresh, parts);
    if (!stays) known?.replaceWith(fresh);
    parts.set(id, { html, element: stays ? known : fresh });
  }
  for (const id of gone) parts.delete(id);
}

/**
 * Attributes that the browser or these scripts set, and the server leaves alone.
 * @param {string} name
 */
function isOwn(name) {
  return name === "style" || name === "open" || name.startsWith("data-own-");
}

/**
 * Makes `known` look like `fresh`.
 * @param {Element} known
 * @param {Element} fresh
 * @param {Parts} parts
 */
function morph(known, fresh, parts) {
  if (known.isEqualNode(fresh)) return;
  for (const name of known.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isOwn(name)) known.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (known.getAttribute(name) !== value) known.setAttribute(name, value);
  }
  /** @type {Map<string, ChildNode[]>} */
  const spare = Map.groupBy([...known.childNodes].reverse(), kindOf);
  const wanted = [...fresh.childNodes].map((child) => {
    const match = child instanceof Comment ? undefined : spare.get(kindOf(child))?.pop();
    if (!match) return fill(child, parts);
    if (match instanceof Element) morph(match, /** @type {Element} */ (child), parts);
    else if (match.nodeValue !== child.nodeValue) match.nodeValue = child.nodeValue;
    return match;
  });
  // Removing first means that what stays is not moved, which would take the focus from it.
  const staying = new Set(wanted);
  for (const child of [...known.childNodes]) if (!staying.has(child)) child.remove();
  let next = known.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else known.insertBefore(child, next);
  }
}

/**
 * Nodes of one kind can stand for each other.
 * @param {Node} node
 */
function kindOf(node) {
  return node instanceof Element ? `${node.nodeName}#${node.id}.${node.classList[0]}` : node.nodeName;
}

/**
 * Returns `node`, with every part in its place.
 * @param {Node} node
 * @param {Parts} parts
 * @returns {Node}
 */
function fill(node, parts) {
  if (node instanceof Comment) return parts.get(node.data.slice(1))?.element ?? node;
  for (const child of [...node.childNodes]) {
    const filled = fill(child, parts);
    if (filled !== child) child.replaceWith(filled);
  }
  return node;
}
