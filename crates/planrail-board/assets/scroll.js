// Scrolling on the reader's behalf. A log (`data-follows="end"`) follows its end, and a list (`"front"`) follows the work.
// Once the reader has scrolled away, the text in view stays in place whatever comes and goes around it: it is held by
// the elements in it that have an id.

/** A reader this near to where a log would be is taken to be following it. */
const FOLLOW_PX = 40;

/**
 * Where each log was last left, whether it follows, and otherwise how far down its view each anchor is.
 * @type {WeakMap<Element, { top: number, follows: boolean, anchors: [Element, number][] }>}
 */
const places = new WeakMap();

/** Called before the page changes. */
export function notePlaces() {
  for (const log of document.querySelectorAll("[data-follows]")) {
    const place = places.get(log);
    if (!place) continue;
    if (place.top !== log.scrollTop) place.follows = Math.abs(target(log) - log.scrollTop) < FOLLOW_PX;
    place.anchors = place.follows || !log.matches("[data-follows=end]") ? [] : anchorsIn(log);
  }
}

export function arrangeScrolling() {
  for (const log of document.querySelectorAll("[data-follows]")) {
    // Measuring what is not drawn would lay it out.
    if (!log.checkVisibility()) continue;
    const { follows, anchors } = places.get(log) ?? { follows: true, anchors: [] };
    const [anchor, was] = anchors.find(([element]) => log.contains(element)) ?? [];
    const drift = anchor ? depth(anchor, log) - (was ?? 0) : 0;
    if (follows) log.scrollTop = target(log);
    else if (Math.abs(drift) >= 1) log.scrollTop += drift;
    places.set(log, { top: log.scrollTop, follows, anchors: [] });
  }
}

/**
 * The innermost elements with an id that are in view, from the top. What leads to earlier entries is not being read.
 * @param {Element} log
 * @returns {[Element, number][]}
 */
function anchorsIn(log) {
  const view = log.getBoundingClientRect();
  const inView = [...log.querySelectorAll("[id]:not(.pager, .pager *)")].filter((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > Math.max(top, view.top) && top < view.bottom;
  });
  return inView.filter((element, at) => !element.contains(inView[at + 1] ?? null)).map((element) => [element, depth(element, log)]);
}

/**
 * @param {Element} element
 * @param {Element} log
 */
function depth(element, log) {
  return element.getBoundingClientRect().top - log.getBoundingClientRect().top;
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
