// Real Qwen Code under `planrail acp`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { agent, write } from "../rigs/acp/scenarios.mjs";
import { carriesOn } from "./driven.mjs";
import { hasOnePlan } from "./hooked.mjs";

const steps = [["read", "Read the notes"], ["write", "Write the parser", "read"]];

test("a stock Qwen Code writes a plan, which outlasts Stop, a crash and kill -9", async (t) => {
  const remembered = await carriesOn(t, "qwen", {
    setup: { todos: null, settings: { permissions: { allow: ["agent"] } } },
    begin: [write("todo_1", steps, "", "read")],
    finish: [write("todo_2", steps, "read write")],
    delegate: (id, prompt) => agent(id, "read", "Reading", prompt),
  });
  assert.match(remembered, /Try again\./);
});

test("with planrail's hooks it has one plan, which is theirs, and the page shows that", (t) => hasOnePlan(t, write, []));
