// The page of an ACP session: the prompt box, the log that follows its end, and the Tasks dialog.

import { go } from "./live.js";

/** A reader this near to the end of the log is taken to be following it. */
const FOLLOW_PX = 60;
const DRAFT = "planrail-draft";

let following = true;
let shownDetail = "";

export function arrangeSession() {
  const dialog = document.querySelector("dialog");
  if (dialog && !dialog.open && !dialog.dataset.ownShown) {
    dialog.dataset.ownShown = "true";
    dialog.addEventListener("close", () => go("?"));
    dialog.showModal();
  }
  const log = document.getElementById("log");
  if (log && following) log.scrollTop = log.scrollHeight;
  const mode = document.getElementById("mode");
  if (mode instanceof HTMLSelectElement && !mode.form?.dataset.ownBusy) {
    for (const option of mode.options) if (option.defaultSelected && !option.selected) option.selected = true;
  }
  // On a narrow screen the panel opens far below the link that asked for it.
  const detail = document.getElementById("detail");
  const run = detail ? (new URLSearchParams(location.search).get("run") ?? "") : "";
  if (run !== shownDetail) requestAnimationFrame(() => detail?.scrollIntoView({ block: "nearest" }));
  shownDetail = run;
}

const prompt = document.getElementById("prompt");
if (prompt instanceof HTMLTextAreaElement) {
  prompt.value ||= sessionStorage.getItem(DRAFT) ?? "";
  prompt.addEventListener("input", () => sessionStorage.setItem(DRAFT, prompt.value));
  prompt.addEventListener("keydown", (event) => {
    // An Enter that confirms a word in an input method must not send it. Safari marks that one only by its code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    prompt.form?.requestSubmit();
    following = true;
  });
}

document.getElementById("log")?.addEventListener("scroll", ({ currentTarget }) => {
  const log = /** @type {HTMLElement} */ (currentTarget);
  following = log.scrollHeight - log.scrollTop - log.clientHeight < FOLLOW_PX;
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.id === "mode") target.form?.requestSubmit();
});
