import { getEncoding } from "js-tiktoken";
import definitions from "../../../crates/planrail-openclaw/shim/definitions.json" with { type: "json" };
import { accepted } from "./index.mjs";

export const TOKEN_LIMIT = 800;
export const ENCODINGS = ["o200k_base", "cl100k_base"];

/** All that planrail adds to a turn with no plan: the tool as a provider is sent it, the fixed rules and the hint. */
export async function tokensWithNoPlan(chat, encoding) {
  const tool = JSON.stringify({ type: "function", function: { name: "plan_write", ...definitions.write } });
  const parts = [tool, definitions.rules, await accepted(chat.prompt("What time is it in Lisbon?"))];
  return getEncoding(encoding).encode(parts.join("\n")).length;
}
