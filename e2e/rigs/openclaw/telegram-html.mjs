// Telegram's HTML parse mode: the tags and entities of the Bot API reference, with the errors of its parser.

const TAGS = new Set(
  "a b blockquote code del em i ins pre s span strike strong tg-emoji tg-spoiler tg-time u".split(" "),
);
const NAMED_ENTITIES = { lt: "<", gt: ">", amp: "&", quot: '"' };
const TAG = /<(\/?)([^\s>]*)((?:"[^"]*"|'[^']*'|[^>])*)(>?)/g;

export class HtmlError extends Error {}

/** An entity that Telegram does not know stays in the text as it was written. */
const decode = (text) =>
  text.replace(/&(?:(lt|gt|amp|quot)|#(\d+)|#x([\da-fA-F]+));/g, (whole, name, decimal, hex) => {
    if (name) return NAMED_ENTITIES[name];
    const code = decimal ? Number(decimal) : parseInt(hex, 16);
    return code > 0 && code < 0x10ffff ? String.fromCodePoint(code) : whole;
  });

/** The text that a reader sees. Throws an `HtmlError` where Telegram answers "can't parse entities". */
export function visibleText(html) {
  const open = [];
  let visible = "";
  let position = 0;
  for (const match of html.matchAll(TAG)) {
    const [whole, slash, written, attributes, closed] = match;
    const name = written.toLowerCase();
    const at = `at byte offset ${Buffer.byteLength(html.slice(0, match.index))}`;
    if (slash) {
      const expected = open.pop();
      if (!expected) throw new HtmlError(`Unexpected end tag ${at}`);
      if (!closed || attributes.trim()) throw new HtmlError(`Unclosed end tag ${at}`);
      if (name && name !== expected)
        throw new HtmlError(`Unmatched end tag ${at}, expected "</${expected}>", found "</${name}>"`);
    } else {
      if (!closed && !attributes) throw new HtmlError(`Unclosed start tag ${at}`);
      if (!TAGS.has(name)) throw new HtmlError(`Unsupported start tag "${name}" ${at}`);
      if (!closed) throw new HtmlError(`Unclosed start tag "${name}" ${at}`);
      if (name === "span" && !attributes.includes("tg-spoiler"))
        throw new HtmlError(`Tag "span" must have class "tg-spoiler" ${at}`);
      open.push(name);
    }
    visible += decode(html.slice(position, match.index));
    position = match.index + whole.length;
  }
  if (open.length) throw new HtmlError(`Can't find end tag corresponding to start tag "${open.at(-1)}"`);
  return visible + decode(html.slice(position));
}
