// The board's entry point: search, keys and preferences. Pages work as plain links without it, but stand still.

import { arrangeForms, sendForms } from "./forms.js";
import { arrangeGraphs } from "./graph.js";
import { follow, go } from "./live.js";
import { arrangeScrolling, notePlaces } from "./scroll.js";
import { arrangeSession } from "./session.js";

const TOAST_MS = 6000;
const YEAR_S = 365 * 24 * 3600;

let toastTimer = 0;

follow({
  prepare: notePlaces,
  arrange() {
    arrangeSession();
    arrangeForms();
    arrangeGraphs();
    arrangeScrolling();
  },
  report(online) {
    document.documentElement.toggleAttribute("data-offline", !online);
    showMessage("offline", !online);
  },
});
sendForms(toast);

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement && target.id === "search") {
    go(`?${new URLSearchParams({ q: target.value })}`, { replace: true });
  }
});

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.querySelector("summary")?.contains(target)) menu.removeAttribute("open");
  }
  const language = target.closest("[data-language]")?.getAttribute("data-language");
  if (language) {
    remember("language", language);
    location.reload();
  }
  if (target.closest("[data-switch-theme]")) {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    // Choosing the system's own theme goes back to following the system.
    remember("theme", (root.dataset.theme = theme === system ? "" : theme));
  }
});

document.addEventListener("keydown", (event) => {
  const typing = /** @type {Element} */ (event.target).matches("input, textarea, select");
  if (event.key === "/" && !typing) {
    const field = document.querySelector("#search, #prompt");
    if (!(field instanceof HTMLElement)) return;
    event.preventDefault();
    field.focus();
  }
  if (event.key === "Escape" && !typing) {
    // The innermost thing that is open closes first.
    const closers = ["details.menu[open] summary", "#detail [data-close]", "#inspector [data-close]"];
    const closer = closers.map((selector) => document.querySelector(selector)).find(Boolean);
    if (!(closer instanceof HTMLElement)) return;
    event.preventDefault();
    closer.click();
  }
});

/**
 * @param {string} name
 * @param {string} value
 */
function remember(name, value) {
  document.cookie = `planrail-${name}=${value}; Path=/; Max-Age=${YEAR_S}; SameSite=Lax`;
}

/** @param {string} text */
function toast(text) {
  document.getElementById("toast")?.replaceChildren(text);
  showMessage("toast", true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => showMessage("toast", false), TOAST_MS);
}

/**
 * @param {"offline" | "toast"} id
 * @param {boolean} shown
 */
function showMessage(id, shown) {
  const [messages, message] = [document.getElementById("messages"), document.getElementById(id)];
  if (!messages || !message || message.hidden !== shown) return;
  message.hidden = !shown;
  // Shown anew, it goes above a dialog that opened since.
  messages.hidePopover();
  messages.togglePopover(messages.querySelector("p:not([hidden])") !== null);
}
