// Sends forms without leaving the page. A field with `data-draft="NAME"` keeps what is typed in it until it is sent,
// through updates and reloads.

const PATIENCE_MS = 15_000;
/** A steering button gives way to its opposite, so for this long after a press no other is taken. */
const SETTLING_MS = 600;

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */

let isSettling = false;

export function arrangeForms() {
  for (const field of /** @type {NodeListOf<Field>} */ (document.querySelectorAll("[data-draft]"))) {
    // A patch may give a field to another draft, as when another step is selected.
    if (field.dataset.ownDraft === field.dataset.draft) continue;
    field.value = sessionStorage.getItem(draftKey(field)) ?? (field.dataset.ownDraft ? "" : field.value);
    field.dataset.ownDraft = field.dataset.draft;
  }
  for (const button of document.querySelectorAll("button[name=press]")) button.ariaDisabled = isSettling ? "true" : null;
}

/** @param {(text: string) => void} tell shows why a form was not taken, or else its `data-done` */
export function sendForms(tell) {
  document.addEventListener("submit", async (event) => {
    const [form, button] = [/** @type {HTMLFormElement} */ (event.target), event.submitter];
    if (event.defaultPrevented) return;
    event.preventDefault();
    const question = button?.dataset.confirm;
    if (form.method !== "post" || form.dataset.ownBusy || button?.ariaDisabled || (question && !confirm(question))) return;
    if (button?.matches("[name=press]")) settle();
    form.dataset.ownBusy = "true";
    const refusal = await send(form, button).catch(() => document.getElementById("toast")?.dataset.unanswered);
    delete form.dataset.ownBusy;
    const news = refusal || form.dataset.done;
    if (news) tell(news);
  });
}

/**
 * Returns the server's refusal, if there is one.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
  const fields = /** @type {NodeListOf<Field>} */ (form.querySelectorAll("textarea, [data-draft]"));
  const drafts = [...fields].map((field) => ({ field, sent: field.value, key: draftKey(field) }));
  const response = await fetch(form.action, { method: "POST", body, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) return response.text();
  for (const { field, sent, key } of drafts) {
    sessionStorage.removeItem(key);
    if (key !== draftKey(field)) continue;
    // What was typed while the form was on its way stays.
    if (field.value.startsWith(sent)) field.value = field.value.slice(sent.length);
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  if (form.dataset.then) location.assign(form.dataset.then);
}

function settle() {
  isSettling = true;
  arrangeForms();
  setTimeout(() => {
    isSettling = false;
    arrangeForms();
  }, SETTLING_MS);
}

/** @param {Field} field */
function draftKey(field) {
  return `planrail-draft ${field.dataset.draft}`;
}

document.addEventListener("input", (event) => {
  const field = /** @type {Field} */ (event.target);
  if (field.dataset.draft) sessionStorage.setItem(draftKey(field), field.value);
});

// Another button may have taken the place of the one that a double click, or a key that is held, was meant for.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && /** @type {Element} */ (event.target).closest("form[method=post] button")) event.preventDefault();
});
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target instanceof HTMLButtonElement) event.preventDefault();
});
