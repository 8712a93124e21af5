// Scrolling on the reader's behalf: logs follow their end, and a panel that was asked for comes into view.

/** A reader this near to the end of a log is taken to be following it. */
const FOLLOW_PX = 40;

/**
 * Where each log was last put, or `undefined` while its reader is further up.
 * @type {WeakMap<Element, number | undefined>}
 */
const ends = new WeakMap();
let shownRun = "";

export function arrangeScrolling() {
  for (const log of document.querySelectorAll("[data-follows]")) {
    if (ends.has(log) && ends.get(log) === undefined) continue;
    log.scrollTop = log.scrollHeight;
    ends.set(log, log.scrollTop);
  }
  const detail = document.getElementById("detail");
  const run = detail?.querySelector("[data-shows]")?.getAttribute("data-shows") ?? "";
  if (run !== shownRun) requestAnimationFrame(() => detail?.scrollIntoView({ block: "nearest" }));
  shownRun = run;
}

document.addEventListener(
  "scroll",
  ({ target: log }) => {
    // The event for a move of our own comes late, when the log may have grown again.
    if (!(log instanceof Element) || !ends.has(log) || ends.get(log) === log.scrollTop) return;
    ends.set(log, log.scrollHeight - log.scrollTop - log.clientHeight < FOLLOW_PX ? log.scrollTop : undefined);
  },
  { capture: true },
);
