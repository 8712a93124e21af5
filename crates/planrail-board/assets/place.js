// Keeps the person's place when they select something: what opens comes into view, and the keyboard's focus goes into it
// and back to where it came from.

/** A panel that opens is shown in full, or down to this share of the window, or less if that keeps its step in view. */
const [REVEALED_SHARE, LEAST_REVEALED_PX, GAP_PX] = [0.45, 150, 12];
/** The panels that a URL opens, innermost first, each with the field of the URL that it shows. */
const PANELS = [{ id: "detail", field: "run" }, { id: "inspector", field: "step" }];

/** @type {Element | null} */
let focused = null;
/** @type {HTMLElement | null | undefined} */
let focusedPanel;
/**
 * What each open panel shows, and the panel whose link opened it.
 * @type {Map<string, { shows: string, from?: string }>}
 */
const opened = new Map();
/** @type {WeakMap<Element, string | null>} */
const pages = new WeakMap();
/** Arrow keys go from step to step, and the graph must stay in view meanwhile. */
let isStepping = false;

/** Called before the page changes. */
export function noteFocus() {
  focused = document.activeElement;
  focusedPanel = focused?.closest(".panel");
}

/** @param {boolean} arrived whether the page has just come to show another URL */
export function keepPlace(arrived) {
  const isLost = () => focused !== null && focused !== document.body && document.activeElement === document.body;
  let isRevealed = isStepping;
  for (const { id, field } of PANELS) {
    const [panel, was] = [document.getElementById(id), opened.get(id)];
    const shows = panel?.querySelector("[data-shows]")?.getAttribute("data-shows");
    if (panel && shows && shows !== was?.shows) {
      opened.set(id, { shows, from: focusedPanel?.id });
      if (isLost() || panel === focusedPanel) panel.focus({ preventScroll: true });
      if (!isRevealed) requestAnimationFrame(() => reveal(panel));
      isRevealed = true;
    } else if (was && !panel) {
      opened.delete(id);
      if (isLost()) linkTo(field, was)?.focus();
    }
  }
  if (isLost() && focusedPanel?.isConnected) focusedPanel.focus({ preventScroll: true });
  if (arrived) arrive();
}

function arrive() {
  const query = new URLSearchParams(location.search);
  for (const field of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("[role=search] [name]"))) {
    const value = query.get(field.name) ?? "";
    if (field.value !== value) field.value = value;
  }
  // Another page of a list is read from its top.
  for (const list of document.querySelectorAll("[data-paging]")) {
    const page = list.getAttribute("data-paging");
    if (pages.has(list) && pages.get(list) !== page) (list.matches("main") ? document.documentElement : list).scrollTop = 0;
    pages.set(list, page);
  }
}

/** @param {HTMLElement} panel */
function reveal(panel) {
  const { top, height } = panel.getBoundingClientRect();
  const step = panel.id === "inspector" ? document.querySelector(".step [aria-current]")?.getBoundingClientRect() : undefined;
  const room = step ? innerHeight - (top - step.top) - 2 * GAP_PX : Infinity;
  const wanted = Math.min(height, innerHeight * REVEALED_SHARE, Math.max(room, LEAST_REVEALED_PX));
  if (top >= 0 && top + wanted <= innerHeight) return;
  panel.style.scrollMargin = `${GAP_PX}px 0 ${wanted - height + GAP_PX}px`;
  panel.scrollIntoView({ block: top < 0 ? "start" : "end" });
}

/**
 * The link that opens a panel again.
 * @param {string} field
 * @param {{ shows: string, from?: string }} panel
 */
function linkTo(field, { shows, from }) {
  const links = [.../** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("a[href^='?']"))];
  const leading = links.filter((link) => new URLSearchParams(link.search).get(field) === shows);
  return leading.find((link) => link.closest(".panel")?.id === from) ?? leading[0];
}

addEventListener("keydown", ({ key }) => (isStepping = key.startsWith("Arrow")), { capture: true });
addEventListener("click", () => (isStepping = false), { capture: true });
