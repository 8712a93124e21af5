//! `plan_write` as the model is shown it. Every word here is paid for in every prompt.

use serde_json::{Value, json};

use crate::plan::Status;

pub const DESCRIPTION: &str = "Write or update a plan that the person watches live. \
Plan when they would wait long enough to wonder, or when heavy tool output belongs in subagents. \
Do not plan a lookup, a one-line edit, a status check, small talk, or anything answerable this turn. \
Plan first, then work. Use 3-10 milestones in the person's terms, never a single item. \
Working alone, keep one item in_progress at a time. \
Send the whole list, or set merge; a known item needs only id and status. \
Reuse the exact title to update: another title starts another plan. \
Ask your questions before the plan, then run without asking. \
On \"stop\", cancel what remains and say why in message.";

/// For a host on which planrail steers.
pub fn steered_description() -> String {
    let marking = "Subagents do the items, each from its agentTask, and their statuses are set for you. \
        If they want to watch a few quick steps, set solo and do them yourself. Give an item a check wherever a command can tell that it is done. ";
    DESCRIPTION.replace("Working alone, keep one item in_progress at a time. ", marking)
}

/// [`schema`], with what only a steered plan can act on.
pub fn steered_schema() -> Value {
    let flag = |description: &str| json!({"type": "boolean", "description": description});
    let mut schema = schema();
    let item = &mut schema["properties"]["items"]["items"]["properties"];
    item["approval"] = flag("The person wants to be asked before it starts");
    item["check"] =
        text("Shell command, run in the workspace, that exits 0 only if the result is right, not merely there");
    item["keep"] = flag("Its out-of-date result stands");
    item["redo"] = text("To reject its result and run it again: why");
    // Passing on the person's word takes no list.
    schema["required"] = json!(["title"]);
    let plan = &mut schema["properties"];
    plan["solo"] = flag("You do the work, with no subagents");
    plan["from"] = text("Title of an earlier plan to run again, in place of items");
    plan["resume"] = flag("The person just said to go on");
    plan["approved"] =
        json!({"type": "array", "items": {"type": "string"}, "description": "Ids that they just approved"});
    schema
}

/// For an agent that does steps itself or gives them to subagents, as it likes.
pub fn leading_description() -> String {
    let marking = "If you have a todo tool of your own, use that, unless an item needs a check or the person's approval. \
        Give an item a check wherever a command can tell that it is done. ";
    DESCRIPTION.replace("Working alone, keep one item in_progress at a time. ", marking)
}

/// [`steered_schema`], for such an agent.
pub fn leading_schema() -> Value {
    let mut schema = steered_schema();
    schema["properties"]
        .as_object_mut()
        .into_iter()
        .for_each(|plan| plan.retain(|key, _| key != "solo" && key != "from"));
    schema
}

/// [`steered_schema`], for a session whose one turn waits for its plan.
pub fn waiting_schema() -> Value {
    let mut schema = steered_schema();
    schema["properties"]["wait"] = json!({"type": "boolean", "description": "Return when the plan needs you"});
    schema
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

/// Plain on purpose: several providers reject `anyOf`, `const`, `$ref` and lists of types.
pub fn schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "items": {
                "type": "array",
                "description": "Replaces the list. [] clears the plan.",
                "items": {
                    "type": "object",
                    "properties": {
                        "id": text("Generated if left out"),
                        "content": {"type": "string"},
                        "status": {"type": "string", "enum": Status::ALL.map(Status::as_str)},
                        "activeForm": text("Shown while it runs"),
                        "blockedBy": {"type": "array", "items": {"type": "string"}, "description": "Ids to complete first"},
                        "agentTask": text("Brief for its subagent"),
                    },
                },
            },
            "merge": {"type": "boolean", "description": "Change or add only the items sent"},
            "message": text("A note shown under the plan"),
            "waitingFor": text("Only when you must stop for the person: their answer, a step only they can do, or a pause they asked for"),
        },
        "required": ["title", "items"],
    })
}

#[test]
fn a_coordinator_is_not_told_to_work_alone() {
    assert!(steered_description().contains("set solo") && !steered_description().contains("Working alone"));
}
