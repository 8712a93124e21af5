// Keeps the page in step with the server, which sends what changed for whatever the URL selects.

import { enter } from "./entry.js";
import { applyPatch } from "./patch.js";

const RETRY_MS = 1000;
/** The server speaks every two seconds. One that is silent for this long is suspended, or behind a dead tunnel. */
const SILENCE_MS = 6000;
/** It may also be drawing something huge, which a new connection would only start again. */
const GIVE_UP_MS = 15_000;

/**
 * @typedef {object} Page
 * @property {() => void} prepare called before every change to the page
 * @property {(arrived: boolean) => void} arrange called at the start, and after every change. `arrived` says that the
 *   page has just come to show another URL
 * @property {(trouble?: "silent" | "refused") => void} report
 */

/** @type {Page} */
let page;
/** @type {WebSocket | undefined} */
let socket;
/** Ends all that listens to the present connection. */
let connection = new AbortController();
let timer = 0;
/** How many URLs the server has been told on this connection, and whether the last has yet to be shown. */
let [told, isTravelling] = [0, false];

/**
 * Starts to follow the server.
 * @param {Page} followed
 */
export function follow(followed) {
  page = followed;
  page.arrange(true);
  // The first patch repeats the whole page, and must not hold up its first frame. A hidden tab has no frames.
  if (document.hidden) connect();
  else requestAnimationFrame(() => setTimeout(connect));
  addEventListener("popstate", travel);
  addEventListener("pagehide", disconnect);
  addEventListener("pageshow", ({ persisted }) => persisted && connect());
  document.addEventListener("visibilitychange", () => (isWanted() ? socket || connect() : disconnect()));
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
  travel();
}

function travel() {
  isTravelling = true;
  if (socket?.readyState !== WebSocket.OPEN) return;
  socket.send(location.search.slice(1));
  told += 1;
}

/** A hidden tab is drawn for nobody, unless its title says when something needs the person. */
function isWanted() {
  return !document.hidden || !location.pathname.startsWith("/plans/");
}

function connect() {
  disconnect();
  if (!isWanted()) return;
  const [{ signal }, parts, { host, pathname, search }] = [connection, new Map(), location];
  socket = new WebSocket(`ws://${host}${pathname}${search}`);
  told = 0;
  /** @param {MessageEvent<string>} event */
  const receive = ({ data }) => {
    const { heard, ...patch } = JSON.parse(data);
    const arrived = isTravelling && heard === told;
    later(worry, SILENCE_MS);
    page.report();
    if (!patch.changed.length && !patch.gone.length && !arrived) return;
    isTravelling &&= !arrived;
    page.prepare();
    applyPatch(patch, parts);
    document.title = document.getElementById("app")?.dataset.title ?? document.title;
    page.arrange(arrived);
  };
  socket.addEventListener("open", () => location.search === search || travel(), { signal });
  socket.addEventListener("message", receive, { signal });
  socket.addEventListener("close", lose, { signal });
  later(worry, SILENCE_MS);
}

function worry() {
  page.report("silent");
  later(lose, GIVE_UP_MS);
}

function lose() {
  disconnect();
  page.report("silent");
  later(knock, RETRY_MS);
}

/** A board that has restarted must let this browser in again. Browsers also delay a socket that follows failed ones. */
async function knock() {
  const { signal } = connection;
  const isIn = await enter().catch(() => undefined);
  if (signal.aborted) return;
  if (isIn) return connect();
  page.report(isIn === false ? "refused" : "silent");
  later(knock, RETRY_MS);
}

function disconnect() {
  clearTimeout(timer);
  connection.abort();
  socket?.close();
  [connection, socket] = [new AbortController(), undefined];
}

/**
 * @param {() => void} action takes the place of any that was set before
 * @param {number} delay
 */
function later(action, delay) {
  clearTimeout(timer);
  timer = setTimeout(action, delay);
}
