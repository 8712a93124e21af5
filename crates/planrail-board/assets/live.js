// Keeps the page in step with the server, which sends the parts that changed for whatever the URL selects.

import { applyPatch } from "./patch.js";

const RETRY_MS = 1000;

/** @type {EventSource | undefined} */
let source;
let retry = 0;
let afterPatch = () => {};
/** @type {(online: boolean) => void} */
let onConnection = () => {};

/**
 * Starts to follow the server.
 * @param {() => void} arrange called now, and after every change to the page
 * @param {(online: boolean) => void} report
 */
export function follow(arrange, report) {
  [afterPatch, onConnection] = [arrange, report];
  arrange();
  // The first patch repeats the whole page, and must not hold up its first frame. A hidden tab has no frames.
  if (document.hidden) connect();
  else requestAnimationFrame(() => setTimeout(connect));
  addEventListener("popstate", connect);
  addEventListener("pagehide", () => source?.close());
  document.addEventListener("visibilitychange", connect);
  document.addEventListener("click", (event) => {
    const href = /** @type {Element} */ (event.target).closest("a[href^='?']")?.getAttribute("href");
    if (!href || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(href);
  });
}

/**
 * Selects something else on this page.
 * @param {string} query
 * @param {{ replace?: boolean }} [options] `replace` leaves no trace in the browser's history
 */
export function go(query, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", query === "?" ? location.pathname : query);
  connect();
}

function connect() {
  source?.close();
  clearTimeout(retry);
  // A browser keeps only six connections to one server, so a hidden tab gives up its own. A session's keeps it: its
  // title says when the agent is asking for something.
  if (document.hidden && location.pathname !== "/session") return;
  source = new EventSource(location.href);
  source.addEventListener("message", ({ data }) => {
    applyPatch(JSON.parse(data));
    document.title = document.getElementById("app")?.dataset.title ?? document.title;
    onConnection(true);
    afterPatch();
  });
  // The browser's own retry gives up for good on an error status, such as that of a restarted board.
  source.addEventListener("error", () => {
    source?.close();
    onConnection(false);
    retry = setTimeout(connect, RETRY_MS);
  });
}
