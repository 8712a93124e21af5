//! Claude Code.

use planrail_core::host::{CheckOutcome, RunState};
use serde_json::{Value, json};

use super::common::{self, text};
use super::{Dialect, Transcript, transcript};
use crate::hook::{Call, End, Exit, Hook, Link, List, Outcome, Role, Spawned, What};

pub struct Claude;

impl Dialect for Claude {
    fn what<'a>(&self, payload: &'a Value) -> Option<What<'a>> {
        Some(match common::what(self, payload)? {
            What::Prompt(prompt) if is_made_up(prompt) => {
                What::Prompted(prompt.split("<task-notification>").filter_map(end_in).collect())
            }
            what => what,
        })
    }

    fn role<'a>(&self, tool: &str, input: &'a Value) -> Role<'a> {
        match tool {
            "TaskCreate" | "TaskUpdate" | "TodoWrite" => Role::Lists,
            "Agent" | "Task" => {
                common::spawn(text(input, "description"), text(input, "prompt"), text(input, "subagent_type"))
            }
            "Bash" | "PowerShell" => common::command(input, "", "run_in_background"),
            _ => Role::Other,
        }
    }

    fn spawned(&self, outcome: &Outcome) -> Spawned {
        let response = match outcome {
            Outcome::Response(response) => response,
            Outcome::Error(error) => return Spawned::Ended(End::new("", RunState::Failed, Some(error))),
        };
        let id = text(response, "agentId");
        match common::state(text(response, "status").unwrap_or_default()) {
            RunState::Running => Spawned::Running { id: id.map(str::to_owned), name: None },
            state => {
                let end = End::new(id.unwrap_or_default(), state, text(&response["content"][0], "text"));
                Spawned::Ended(End { tokens: response["totalTokens"].as_u64(), ..end })
            }
        }
    }

    fn exit(&self, outcome: &Outcome) -> Exit {
        match outcome {
            Outcome::Error(error) => common::failed(error),
            Outcome::Response(response) if text(response, "backgroundTaskId").is_some() => None,
            // It takes exit status 1 of `test`, `grep` and `diff` for a result, and says what that means.
            Outcome::Response(response) => match text(response, "returnCodeInterpretation") {
                Some(meaning) => {
                    common::failed(&format!("{}\n{meaning}", text(response, "stdout").unwrap_or_default()))
                }
                None if response["interrupted"] == true => common::failed("It was interrupted."),
                None => Some(CheckOutcome::Passed),
            },
        }
    }

    fn list_after(&self, before: &[Value], call: &Call, response: &Value) -> Option<List> {
        let (mut todos, input) = (before.to_vec(), call.input);
        match call.name {
            "TaskCreate" => {
                let id = &response["task"]["id"];
                // It numbers anew once a finished list has been put away.
                todos.truncate(if todos.iter().any(|todo| todo["id"] == *id) { 0 } else { usize::MAX });
                todos.push(json!({"id": id.as_str()?, "status": "pending", "blockedBy": []}));
                copy_fields(input, todos.last_mut()?);
            }
            "TaskUpdate" if response["success"] == false => return None,
            "TaskUpdate" => update(&mut todos, text(response, "taskId").or(text(input, "taskId"))?, input)?,
            _ => return List::written(before, input),
        }
        let ticked = text(input, "taskId").filter(|_| input["status"] == "completed").map(str::to_owned);
        Some(List { todos, is_restated: false, ticked })
    }

    fn link(&self, hook: &Hook, kind: &str) -> Option<Link> {
        let folder = hook.transcript.as_ref()?.with_extension("").join("subagents");
        let name = format!("agent-{}.meta.json", hook.subagent.filter(|id| !id.contains(['/', '\\']))?);
        let of_workflows = folder.join("workflows").read_dir().into_iter().flatten().flatten().map(|run| run.path());
        let meta =
            [folder].into_iter().chain(of_workflows).find_map(|folder| transcript::first(&folder.join(&name)))?;
        Some(match text(&meta, "toolUseId") {
            Some(call) => Link::Call(call.to_owned()),
            None => Link::Alone(text(&meta, "description").unwrap_or(kind).to_owned()),
        })
    }

    fn was_broken_off(&self, turn: &Transcript) -> bool {
        let last = turn.last(&["\"message\""], |entry| entry["type"] == "user" || entry["type"] == "assistant");
        last.is_some_and(|entry| {
            let words = text(&entry["message"]["content"][0], "text").unwrap_or_default();
            entry["type"] == "user" && words.starts_with("[Request interrupted by user")
        })
    }

    fn lists_commands(&self) -> bool {
        true
    }
}

/// It wraps what it makes up in a tag such as `<teammate-message>`. A person who pastes markup has words to go with it.
fn is_made_up(prompt: &str) -> bool {
    let tag = prompt.trim_start().strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    let is_the_persons = |tag: &str| !tag.contains('-') || tag.starts_with("command-") || tag.starts_with("pasted");
    tag.is_some_and(|tag| {
        tag == "task-notification" || (!is_the_persons(tag) && prompt.trim_end().ends_with(&format!("</{tag}>")))
    })
}

fn end_in(notification: &str) -> Option<End> {
    let field = |tag: &str| Some(notification.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0);
    let state = Some(common::state(field("status")?)).filter(|state| !state.is_live())?;
    let end = End::new(field("task-id")?, state, field("result").or(field("summary")));
    Some(End { tokens: field("subagent_tokens").and_then(|tokens| tokens.parse().ok()), ..end })
}

fn update(todos: &mut Vec<Value>, id: &str, input: &Value) -> Option<()> {
    let place = todos.iter().position(|todo| todo["id"] == id)?;
    if input["status"] == "deleted" {
        todos.remove(place);
        return Some(());
    }
    copy_fields(input, &mut todos[place]);
    let named = |key: &str| input[key].as_array().into_iter().flatten().filter_map(Value::as_str);
    let edges = named("addBlockedBy").map(|other| (id, other)).chain(named("addBlocks").map(|other| (other, id)));
    for (blocked, by) in edges {
        let list =
            todos.iter_mut().find(|todo| todo["id"] == blocked).and_then(|todo| todo["blockedBy"].as_array_mut());
        list.filter(|list| list.iter().all(|known| known != by)).into_iter().for_each(|list| list.push(by.into()));
    }
    Some(())
}

fn copy_fields(input: &Value, todo: &mut Value) {
    let given = ["subject", "description", "activeForm", "status"]
        .into_iter()
        .filter_map(|key| Some((key.to_owned(), text(input, key)?.into())));
    if let Some(todo) = todo.as_object_mut() {
        todo.extend(given);
    }
}
