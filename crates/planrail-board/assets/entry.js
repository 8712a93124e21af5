// Lets this browser in again after the board has restarted. src/access/browsers.rs says why it takes a key to do so.

const PATIENCE_MS = 5000;

/** @typedef {{ key: string, privateKey: CryptoKey }} Identity */

/** The URL with the token leads to one with a permit, in its fragment, to be remembered. */
export async function introduce() {
  const permit = location.hash.match(/^#remember=(\w+)$/)?.[1];
  if (!permit) return;
  history.replaceState(null, "", location.pathname + location.search);
  // Always a new key: whoever had this port before could have left one of their own.
  const { publicKey, privateKey } = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
  const key = hex(await crypto.subtle.exportKey("raw", publicKey));
  if ((await ask("/entry/key", { key, permit })) === "true") await withIdentity((store) => store.put({ key, privateKey }, "own"));
}

/** Resolves to whether the board lets this browser in, and rejects if there is no board. */
export async function enter() {
  const challenge = await ask("/entry");
  if (!challenge) return true;
  /** @type {Identity | undefined} */
  const identity = await withIdentity((store) => store.get("own")).catch(() => undefined);
  if (!identity) return false;
  const signature = await crypto.subtle.sign({ name: "ECDSA", hash: "SHA-256" }, identity.privateKey, new TextEncoder().encode(challenge));
  await ask("/entry", { key: identity.key, signature: hex(signature) });
  return !(await ask("/entry"));
}

/**
 * @param {string} path
 * @param {Record<string, string>} [fields]
 */
async function ask(path, fields) {
  const form = fields && { method: "POST", body: new URLSearchParams(fields) };
  return (await fetch(path, { ...form, signal: AbortSignal.timeout(PATIENCE_MS) })).text();
}

/** @param {(store: IDBObjectStore) => IDBRequest} use */
async function withIdentity(use) {
  const opening = indexedDB.open("planrail");
  opening.onupgradeneeded = () => opening.result.createObjectStore("identity");
  /** @type {IDBDatabase} */
  const database = await outcome(opening);
  return outcome(use(database.transaction("identity", "readwrite").objectStore("identity"))).finally(() => database.close());
}

/** @param {IDBRequest} request */
function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {ArrayBuffer} bytes */
function hex(bytes) {
  return [...new Uint8Array(bytes)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

// This module is the whole script of the page that a browser gets while it is not let in.
const refusal = document.getElementById("locked");
if (refusal) {
  enter()
    .catch(() => false)
    .then((isIn) => (isIn ? location.reload() : (refusal.hidden = false)));
}
