// The board's entry point: search, keys and preferences. Pages work as plain links without it, but stand still.

import { introduce } from "./entry.js";
import { arrangeForms, sendForms } from "./forms.js";
import { arrangeGraphs } from "./graph.js";
import { follow, go } from "./live.js";
import { keepPlace, noteFocus } from "./place.js";
import { arrangeScrolling, notePlaces } from "./scroll.js";
import { arrangeSession } from "./session.js";

const TOAST_MS = 6000;
const YEAR_S = 365 * 24 * 3600;

let toastTimer = 0;

introduce();
follow({
  prepare() {
    noteFocus();
    notePlaces();
  },
  arrange(arrived) {
    arrangeSession();
    arrangeForms();
    arrangeGraphs();
    arrangeScrolling();
    keepPlace(arrived);
  },
  report(trouble) {
    document.documentElement.toggleAttribute("data-offline", Boolean(trouble));
    showMessage("offline", trouble && document.getElementById("offline")?.dataset[trouble]);
  },
});
sendForms(toast);

document.addEventListener("input", (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (!field.form?.matches("[role=search]")) return;
  const query = new URLSearchParams(location.search);
  query.delete("page");
  if (field.value) query.set(field.name, field.value);
  else query.delete(field.name);
  // A search is one step in the browser's history, however many letters it has.
  go(`?${query}`, { replace: field.name === "q" && new URLSearchParams(location.search).has("q") });
});

document.addEventListener("submit", ({ target }) => {
  const first = /** @type {Element} */ (target).querySelector(".found a");
  if (first instanceof HTMLElement) first.click();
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
  const { copy, done = "" } = target instanceof HTMLElement ? target.dataset : {};
  if (copy) navigator.clipboard.writeText(copy).then(() => toast(done), (error) => toast(error.message));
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
    const field = document.getElementById("search") ?? document.getElementById("prompt");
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
  showMessage("toast", text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => showMessage("toast"), TOAST_MS);
}

/**
 * @param {"offline" | "toast"} id
 * @param {string} [text] with none, the message is hidden
 */
function showMessage(id, text = "") {
  const message = document.getElementById(id);
  if (!message || message.textContent === text) return;
  // Shown anew, it goes above a dialog that opened since.
  message.hidePopover();
  message.togglePopover(text !== "");
  message.textContent = text;
}
