// Scrolling on the reader's behalf: logs follow their end, lists follow the work, and a panel that was asked for comes into view.

/** A reader this near to where a log would be is taken to be following it. */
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
    log.scrollTop = target(log);
    ends.set(log, log.scrollTop);
  }
  const detail = document.getElementById("detail");
  const run = detail?.querySelector("[data-shows]")?.getAttribute("data-shows") ?? "";
  if (run !== shownRun) requestAnimationFrame(() => detail?.scrollIntoView({ block: "nearest" }));
  shownRun = run;
}

/**
 * How far down a log is scrolled while it follows.
 * @param {Element} log
 */
function target(log) {
  const end = log.scrollHeight - log.clientHeight;
  if (log.getAttribute("data-follows") === "end") return end;
  const [front, view] = [log.querySelector("[data-front]")?.getBoundingClientRect(), log.getBoundingClientRect()];
  if (!front || (front.top >= view.top && front.bottom <= view.bottom)) return log.scrollTop;
  return Math.max(0, Math.min(end, log.scrollTop + front.top - view.top - view.height / 3));
}

document.addEventListener(
  "scroll",
  ({ target: log }) => {
    // The event for a move of our own comes late, when the log may have grown again.
    if (!(log instanceof Element) || !ends.has(log) || ends.get(log) === log.scrollTop) return;
    ends.set(log, Math.abs(target(log) - log.scrollTop) < FOLLOW_PX ? log.scrollTop : undefined);
  },
  { capture: true },
);
