//! The tools as the model is shown them.

use planrail_core::observed::tools::Tool::{PlanWrite, TodoWrite};
use planrail_core::plan::Status;
use planrail_core::{recall, steer, write};
use rmcp::model::{Tool, ToolAnnotations, object};
use serde_json::json;

pub const PLAN_READ: &str = "plan_read";

pub const PLAN_REPORT: &str = "plan_report";

const INSTRUCTIONS: &str = "The person watches your plan live. For work of several steps, write it with \
plan_write or todo_write (keep to one of them), and update it as each step starts and ends.";

const WATCHED: &str = "The person watches your plan live. For work of several steps, write it with your own todo tool \
or else plan_write, and update it as each step starts and ends.";

const LABEL: &str = "To give an item to a subagent, begin its description with the item's id and a colon.";

const RECALL: &str = "List this session's plans and those left unfinished in its folder, or read one with its results.";

const TAG: &str = "When a subagent works on an item, put [todo:ID] in the description of the call that starts it. \
Nothing is completed for you: set each status yourself.";

const TODO_WRITE: &str = "Write the todo list that the person watches live: a plan with no title. \
Use it for work of three steps or more. Send the whole list, or set merge; [] clears it.";

const READ: &str = "Read a plan back, with each item's id, state and subagents. \
Use it when you no longer have the list, as after a compaction.";

/// Which tools a server has.
#[derive(Clone, Copy, PartialEq)]
pub enum Offer {
    /// Its client may have no hooks.
    Plain,
    /// Its client's hooks steer.
    Steered,
    /// They only watch.
    Watched,
    /// Its client runs inside a host that has these tools already.
    Nothing,
}

impl Offer {
    pub fn tools(self) -> Vec<Tool> {
        let read = || Tool::new(PLAN_READ, RECALL, object(recall::schema())).annotate(local().read_only(true));
        let write = |description, schema| Tool::new(PlanWrite.name(), description, object(schema)).annotate(writes());
        match self {
            Offer::Plain => plain(),
            Offer::Steered => {
                let report = Tool::new(PLAN_REPORT, steer::REPORT_DESCRIPTION, object(steer::report_schema()));
                vec![write(steer::leading_description(), steer::leading_schema()), read(), report.annotate(writes())]
            }
            Offer::Watched => vec![write(format!("{} {LABEL}", write::DESCRIPTION), write::schema()), read()],
            Offer::Nothing => Vec::new(),
        }
    }

    /// A hook introduces the others.
    pub fn instructions(self) -> Option<&'static str> {
        match self {
            Offer::Plain => Some(INSTRUCTIONS),
            Offer::Watched => Some(WATCHED),
            Offer::Steered | Offer::Nothing => None,
        }
    }
}

fn local() -> ToolAnnotations {
    ToolAnnotations::new().open_world(false)
}

/// A write destroys nothing: the history keeps what it replaces.
fn writes() -> ToolAnnotations {
    local().read_only(false).destructive(false)
}

fn plain() -> Vec<Tool> {
    let todo = json!({
        "type": "object",
        "properties": {
            "id": {"type": "string", "description": "Unique, and the same in every write"},
            "content": {"type": "string"},
            "status": {"type": "string", "enum": Status::ALL.map(Status::as_str)},
            "blockedBy": {
                "type": "array",
                "items": {"type": "string"},
                "description": "Ids to complete first. Left out, they stay as they were; [] removes them.",
            },
        },
        "required": ["id", "content", "status"],
    });
    let todos = json!({
        "type": "object",
        "properties": {"todos": {"type": "array", "items": todo}, "merge": write::schema()["properties"]["merge"]},
        "required": ["todos"],
    });
    let which = json!({
        "type": "object",
        "properties": {"planId": {"type": "string", "description": "Left out: the current plan"}},
    });
    vec![
        Tool::new(PlanWrite.name(), format!("{} {TAG}", write::DESCRIPTION), object(write::schema()))
            .annotate(writes()),
        Tool::new(TodoWrite.name(), format!("{TODO_WRITE} {TAG}"), object(todos)).annotate(writes()),
        Tool::new(PLAN_READ, READ, object(which)).annotate(local().read_only(true)),
    ]
}
