// Codex's adapter behind the proxy. No task fetches it: install it as ../rigs/acp/README.md says, and run this file with
// `node --test`.
import { test } from "node:test";
import scenarios from "../rigs/acp/scenarios.mjs";
import { plansAlone } from "./proxied.mjs";

test("codex plans through --with-tools", (t) => plansAlone(t, "codex", scenarios.codex.tools));
