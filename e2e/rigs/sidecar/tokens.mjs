import { getEncoding } from "js-tiktoken";
import definitions from "../../../crates/planrail-openclaw/shim/definitions.json" with { type: "json" };
import { accepted } from "./index.mjs";

export const TOKEN_LIMIT = 800;
export const ENCODINGS = ["o200k_base", "cl100k_base"];

/** All that planrail adds to a turn with no plan: the tools as a provider is sent them, the fixed rules and the hint. */
export async function tokensWithNoPlan(chat, encoding) {
  const tools = ["write", "read"].map((name) => JSON.stringify({ type: "function", function: { name: `plan_${name}`, ...definitions[name] } }));
  const parts = [...tools, definitions.rules, await accepted(chat.prompt("What time is it in Lisbon?"))];
  return getEncoding(encoding).encode(parts.join("\n")).length;
}
