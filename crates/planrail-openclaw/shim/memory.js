// The shim keeps a little for each session, and nothing tells it when a session is gone.

const SESSIONS_REMEMBERED = 10_000;

/**
 * Keeps a value for the sessions that were active last.
 * @template T
 * @param {Map<string, T>} map
 * @param {string} session
 * @param {T | undefined} value
 */
export function remember(map, session, value) {
  map.delete(session);
  if (value !== undefined) map.set(session, value);
  if (map.size > SESSIONS_REMEMBERED) map.delete(map.keys().next().value ?? "");
}
