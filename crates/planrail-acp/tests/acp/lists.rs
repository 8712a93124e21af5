//! Which plan each list belongs to.

use planrail_acp::Side;
use planrail_core::plan::{Phase, Plan};
use serde_json::{Value, json};

use crate::wire::Wire;

fn contents(wire: &Wire) -> Vec<String> {
    let line = |plan: &Plan| {
        Vec::from_iter(plan.items.iter().map(|item| format!("{} {}", item.content, item.status.as_str()))).join(", ")
    };
    wire.plans().iter().map(line).collect()
}

#[test]
fn a_list_with_no_id_revises_the_active_plan_and_new_work_after_its_end_starts_another() {
    let wire = Wire::new().plain(&[("Read", "pending")]).plain(&[("Write", "pending"), ("Test", "cancelled")]);
    let done = [("Write", "completed"), ("Test", "cancelled")];
    let wire = wire.plain(&done).plain(&done).plain(&[("Write", "pending")]);
    assert_eq!(contents(&wire), ["Write completed, Test cancelled", "Write pending"]);
}

#[test]
fn a_reworded_or_moved_entry_keeps_its_id() {
    let wire = Wire::new().plain(&[("Check backups", "pending"), ("Run the tests", "pending")]);
    let ids = |wire: &Wire| Vec::from_iter(wire.plans()[0].items.iter().map(|item| item.id.clone()));
    let before = ids(&wire);
    let wire = wire.plain(&[("check Backups.", "completed"), ("Running the tests", "in_progress")]);
    assert_eq!(ids(&wire), before);
    let wire = wire.plain(&[("Running the tests", "in_progress"), ("check Backups.", "completed")]);
    assert_eq!(ids(&wire), [before[1].clone(), before[0].clone()]);
}

#[test]
fn a_cleared_plan_keeps_its_items_and_the_next_list_starts_another() {
    let wire = Wire::new().plain(&[]).plain(&[("Read", "in_progress")]).plain(&[]).plain(&[("Read", "pending")]);
    assert_eq!(contents(&wire), ["Read in_progress", "Read pending"]);
    assert_eq!(wire.plans()[0].phase, Phase::Cleared);
}

#[test]
fn a_list_that_cannot_be_read_clears_nothing() {
    let odd = |entries: Value| json!({"sessionUpdate": "plan", "entries": entries});
    let wire = Wire::new().plan("p", "a").update(odd(json!(null))).update(odd(json!([7, {}]))).update(odd(json!("[]")));
    assert!(wire.ends_as(&["a ready"]).plans()[0].is_active());
}

#[test]
fn a_list_of_only_what_is_finished_does_not_finish_the_plan() {
    let started = || Wire::new().plain(&[("Read", "in_progress"), ("Write", "pending")]);
    let wire = started().plain(&[("Read", "completed")]);
    assert_eq!(contents(&wire), ["Read completed, Write pending"]);
    let wire = wire.plain(&[("Read", "completed"), ("Write", "in_progress")]);
    assert_eq!(contents(&wire), ["Read completed, Write in_progress"]);
    assert_eq!(contents(&started().plain(&[("Read", "in_progress")])), ["Read in_progress"]);
}

#[test]
fn a_list_that_the_agent_passes_on_as_its_model_wrote_it_is_read() {
    let sent = |wire: Wire, entries: Value| wire.update(json!({"sessionUpdate": "plan", "entries": entries}));
    let (a, b) = (json!({"id": "a", "content": "Read"}), json!({"id": "b", "content": "Write", "blockedBy": ["a"]}));
    let forms = [
        json!([a, b]),
        json!(format!("{}</parameter>", json!([a, b]))),
        json!({"item": [a, {"item": b}]}),
        json!([{"item": a}, {"id": "b", "content": "Write", "blockedBy": {"item": "a"}}]),
        json!([{"id": "a", "subject": "Read", "description": "All of it"}, {"id": "b", "subject": "Write", "blockedBy": ["Read"]}]),
    ];
    for form in forms {
        let blank =
            json!([{"id": "a", "content": "", "status": "in_progress"}, {"id": "b", "content": " ", "blockedBy": ""}]);
        let wire = sent(sent(Wire::new(), form).ends_as(&["a ready, b blocked <a"]), blank);
        assert_eq!(contents(&wire), ["Read in_progress, Write pending"]);
        assert_eq!(wire.plans()[0].items[1].blocked_by, ["a".into()]);
    }
}

#[test]
fn a_broken_graph_loses_its_bad_edges_and_keeps_its_items() {
    Wire::new().plan("p", "a<a b<ghost<a<a").ends_as(&["a ready, b blocked <a"]);
    Wire::new().plan("p", "a<b b<a").ends_as(&["a ready, b blocked <a"]);
    assert_eq!(contents(&Wire::new().plan("p", "a a:completed")), ["a pending, a completed"]);
}

#[test]
fn a_list_past_the_limits_leaves_the_plan_as_it_was() {
    let many = |count: usize| (0..count).map(|n| format!("t{n} ")).collect::<String>();
    let wire = Wire::new().plan("p", "a").plan("p", &many(1_001)).plan("p", &"x".repeat(4_001)).ends_as(&["a ready"]);
    assert_eq!(wire.plan("p", &many(1_000)).plans()[0].items.len(), 1_000);
}

#[test]
fn sessions_on_one_connection_keep_apart() {
    let other = Wire::default().plan("p", "a:in_progress").start("x", "a").text.replace(r#":"s""#, r#":"other""#);
    let mut wire = Wire::new().plan("p", "a").start("x", "a");
    wire.text += &other;
    wire.end("x", "failed").ends_as(&["a ready x:failed !", "a running x:running"]);
}

#[test]
fn the_first_line_of_the_prompt_is_the_title() {
    let params =
        json!({"sessionId": "s", "prompt": [{"type": "image"}, {"type": "text", "text": "\n Fix it\u{1b}\nnow"}]});
    let wire = Wire::new().say(Side::Client, json!({"id": 2, "method": "session/prompt", "params": params}));
    assert_eq!(wire.plan("p", "a").plans()[0].title, "Fix it");
}

/// A call of planrail's `todo_write`, which answers with the plan `own` at `revision`.
pub fn own_write(wire: Wire, call: &str, revision: u32, todos: Value) -> Wire {
    let receipt = json!({"planId": "own", "revision": revision}).to_string();
    let title = "mcp__planrail__todo_write";
    (wire.update(
        json!({"sessionUpdate": "tool_call", "toolCallId": call, "title": title, "rawInput": {"todos": todos}}),
    ))
    .update(
        json!({"sessionUpdate": "tool_call_update", "toolCallId": call, "status": "completed", "rawOutput": receipt}),
    )
}

#[test]
fn a_plan_seen_both_ways_is_one_plan() {
    let todos = json!([{"id": "a", "content": "Read"}, {"id": "b", "content": "Write", "blockedBy": ["a"]}]);
    (own_write(Wire::new(), "c1", 1, todos).plain(&[("Read", "completed"), ("Write", "pending")]))
        .plain(&[("Read", "pending"), ("Write", "pending")])
        .ends_as(&["a completed, b ready <a"]);
}

#[test]
fn another_servers_tool_of_the_same_name_is_no_plan() {
    let input = json!({"todos": [{"id": "a", "content": "Buy milk"}]});
    let call = json!({"sessionUpdate": "tool_call", "toolCallId": "c", "title": "mcp__shopping__todo_write",
                      "status": "completed", "rawInput": input, "rawOutput": "Saved."});
    Wire::new().update(call).ends_as(&[]);
}

fn titles(wire: &Wire) -> Vec<(String, bool)> {
    wire.plans().into_iter().map(|plan| (plan.title.clone(), plan.is_active())).collect()
}

#[test]
fn a_wholly_new_list_is_another_plan_and_the_unfinished_one_is_cleared() {
    let anonymous = |wire: Wire, content: &str| wire.plain(&[(content, "pending")]);
    let named = |wire: Wire, content: &str| {
        let entries = json!([{"content": content, "status": "pending", "_meta": {"qwenTodo": {"id": "1"}}}]);
        wire.update(json!({"sessionUpdate": "plan", "entries": entries, "_meta": {"qwenTodoPlan": {"id": "p"}}}))
    };
    for list in [anonymous, named] {
        let wire = list(Wire::new().prompt("Add CSV export"), "Design the export");
        let wire = list(wire.prompt("Go on"), "Designing the export format");
        let wire = list(list(wire.prompt("Fix the login"), "Find the cause"), "Find the real cause");
        assert_eq!(titles(&wire), [("Add CSV export".into(), false), ("Fix the login".into(), true)]);
        assert_eq!(contents(&wire), ["Designing the export format pending", "Find the real cause pending"]);
    }
}

#[test]
fn one_common_step_does_not_make_a_new_job_the_old_one() {
    let list = |steps: [&'static str; 3]| steps.map(|step| (step, "pending"));
    let wire = Wire::new().prompt("Export").plain(&list(["Design the format", "Build the endpoint", "Run the tests"]));
    let wire = wire.prompt("Fix the login").plain(&list(["Reproduce the crash", "Patch the cookie", "Run the tests"]));
    assert_eq!(titles(&wire), [("Export".into(), false), ("Fix the login".into(), true)]);
}

#[test]
fn what_follows_a_rejection_titles_only_another_job() {
    let proposal =
        json!({"toolCallId": "c", "kind": "switch_mode", "rawInput": {"plan": "Design it, build the endpoint"}});
    let rejected = Wire::new().prompt("Add CSV export").ask(proposal).choose("no").end_turn();
    let revised = [("Design it", "pending"), ("Build the endpoint", "pending"), ("Build the button", "pending")];
    assert_eq!(titles(&rejected.clone().prompt("No, add a button too").plain(&revised))[0].0, "Add CSV export");
    assert_eq!(titles(&rejected.prompt("Fix the login").plain(&[("Find the cause", "pending")]))[0].0, "Fix the login");
}

#[test]
fn what_follows_a_question_titles_only_another_job() {
    let (request, question) = ("Add CSV export", "Should the fields be separated by commas or semicolons?");
    for (reply, next, step, title) in [
        (question, "Use semicolons please, thanks", "Export with semicolons", request),
        (question, "Never mind. Fix the login", "Find the cause", "Never mind. Fix the login"),
        (question, "Forget it, and fix the login", "Trace the login", "Forget it, and fix the login"),
        ("The export is there already.", "Fix the login", "Export the logs", "Fix the login"),
    ] {
        let reply = json!({"sessionUpdate": "agent_message_chunk", "content": {"text": reply}});
        let wire = Wire::new().prompt(request).update(reply).end_turn().prompt(next).plain(&[(step, "pending")]);
        assert_eq!(titles(&wire)[0].0, title);
    }
}

#[test]
fn plans_with_ids_of_acps_own_are_revised_and_removed_apart() {
    let items = |id, status| {
        let plan = json!({"type": "items", "planId": id, "entries": [{"content": id, "status": status}]});
        json!({"sessionUpdate": "plan_update", "plan": plan})
    };
    let text =
        json!({"sessionUpdate": "plan_update", "plan": {"type": "markdown", "planId": "one", "content": "# Go"}});
    let wire = (Wire::new().update(items("one", "pending")).update(items("two", "pending")))
        .update(items("one", "in_progress"))
        .update(text)
        .update(json!({"sessionUpdate": "plan_removed", "planId": "two"}))
        .update(json!({"sessionUpdate": "plan_removed", "planId": "unknown"}));
    assert_eq!(contents(&wire), ["one in_progress", "two pending"]);
    assert_eq!(titles(&wire), [("one".into(), true), ("two".into(), false)]);
}
