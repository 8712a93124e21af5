// A made-up session in mid-run, which the README's picture shows.
import { Recording } from "./recording.mjs";

export function showcase() {
  const session = new Recording().prompt("Add CSV export to the orders page");
  const done = (id, result, tokens) => session.finish(id, result, { tokens }).mark("completed", id);
  const start = (id, label, prompt) => session.mark("in_progress", id).spawn(id, id, label, { prompt });
  session.think("The endpoint, the button and the guide only share the format, so they can run side by side.");
  session.tool("grep_search", "Search: 'orders' in src/", { input: { pattern: "orders" }, answer: "14 files" });
  session.say("I'll settle the format first, then build the **endpoint** and the **button** in parallel.").plan([
    ["survey", "Survey the orders schema"],
    ["format", "Design the export format", "survey"],
    ["api", "Build the export endpoint", "format"],
    ["ui", "Add the Export button", "format"],
    ["guide", "Write the user guide", "format"],
    ["load", "Load-test with a million rows", "api"],
    ["browser", "Test in three browsers", "api", "ui"],
    ["ship", "Release behind a flag", "load", "browser", "guide"],
  ]);
  start("survey", "Schema survey").wait(48);
  done("survey", "Orders have 14 columns. Two hold personal data.", 8_400);
  start("format", "Format design").wait(71);
  done("format", "RFC 4180, UTF-8 with a byte-order mark.", 12_900);
  start("api", "Export endpoint", "Implement GET /orders/export. Stream the rows: never hold them all in memory.");
  start("ui", "Export button");
  start("guide", "User guide");
  session.tool("read_file", "Read: src/orders/routes.ts", { by: "api", answer: "182 lines" }).wait(20);
  session.say("The list route already pages with a cursor, so the export can reuse it.", "api");
  session.tool("edit", "Edit: src/orders/export.ts", { by: "api", answer: "+64 lines" }).wait(17);
  session.finish("guide", "The docs folder is read-only.", { status: "failed", tokens: 3_100 }).wait(21);
  done("ui", "The button is in the toolbar.", 9_700);
  session.spawn("fixtures", undefined, "Find test fixtures", { by: "api" }).wait(9).finish("fixtures", "Two files.");
  return session.tool("run_shell_command", "Shell: npm test -- export", { by: "api" }).wait(16);
}
