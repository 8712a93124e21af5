// On Codex a coordinator reads files through the shell.
import assert from "node:assert/strict";
import { test } from "node:test";
import { onlyReads } from "../../crates/planrail-openclaw/shim/reading.js";

test("the commands that Codex reads with count as reading", () => {
  const commands = ["cat notes.md", "sed -n '1,220p' src/main.rs", "rg -n 'a|b;c' src | head -20", 'nl -ba "my file.txt" | sed -n 1,80p', "pwd && ls -la", "cat 报告.md\n"];
  assert.deepEqual(commands.filter((command) => !onlyReads(command)), []);
});

test("a command that could do more does not", () => {
  const commands = ["", "cat a > b", "cat a; rm a", "cat a\nrm a", "cat $(rm a)", 'cat "`rm a`"', `cat "'" ; rm a ; "'"`, "cat a | sh", "ls && make", "sed -n 1p a -i", "sed -n 1p a '-i'", "sed -n '1w b' a", "rg --p're' make x", "catalog"];
  assert.deepEqual(commands.filter(onlyReads), []);
});
