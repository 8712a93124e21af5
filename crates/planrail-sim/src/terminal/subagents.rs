//! Subagents, in the foreground and the background.

use planrail_hooks::Tool;
use serde_json::{Value, json};

use super::Terminal;
use crate::checks::Verdict;
use crate::story::{Dice, item_id};

pub struct Subagent {
    pub id: String,
    pub in_background: bool,
    item: Option<u8>,
    call: Value,
    moves: u8,
}

impl Terminal<'_> {
    pub(super) fn spawn(&mut self, item: Option<u8>) -> Verdict {
        let description = item.map_or("Look around".to_owned(), |item| format!("{}: Work", item_id(item)));
        let Some(call) = self.begin_call(None, "Agent", json!({"description": description}))? else { return Ok(()) };
        self.truth.spawn_allowed(item.map(item_id))?;
        let (id, in_background) = (format!("w{}", self.calls), self.rng.bool());
        let returns = json!({"status": "async_launched", "agentId": id});
        let returns_first = in_background && self.rng.bool();
        if returns_first {
            self.finish_call(call.clone(), returns.clone())?;
        }
        self.hook("SubagentStart", json!({"agent_id": id, "agent_type": "general-purpose"}))?;
        if in_background && !returns_first {
            self.finish_call(call.clone(), returns)?;
        }
        self.subagents.push(Subagent { id, in_background, item, call, moves: 0 });
        Ok(())
    }

    pub(super) fn subagent_acts(&mut self) -> Verdict {
        let place = self.rng.usize(..self.subagents.len());
        let subagent = &mut self.subagents[place];
        subagent.moves += 1;
        let (id, item, moves) = (subagent.id.clone(), subagent.item, subagent.moves);
        match if self.rng.chance(self.story.luck.max(30)) { moves } else { self.rng.u8(1..6) } {
            1 => self.run_command(Some(&id), None),
            2 => self.run_command(Some(&id), item),
            3 => {
                let status = self.rng.pick(&["done", "done", "done", "failed", "needs_input"]);
                self.truth.claimed.extend(item.filter(|_| status == "done").map(item_id));
                self.use_tool(Some(&id), Tool::PlanReport, json!({"status": status, "result": "So it is."}))
            }
            last => self.end_subagent(place, last == 4),
        }
    }

    fn end_subagent(&mut self, place: usize, succeeds: bool) -> Verdict {
        let Subagent { id, in_background, item, mut call, .. } = self.subagents.remove(place);
        self.truth.claimed.extend(item.filter(|_| succeeds).map(item_id));
        if self.rng.chance(self.story.noise) {
            self.tally.add("ends lost");
        } else {
            self.hook(
                if succeeds { "SubagentStop" } else { "StopFailure" },
                json!({"agent_id": id, "last_assistant_message": "Built."}),
            )?;
        }
        let status = if succeeds { "completed" } else { "failed" };
        match (in_background, succeeds) {
            (true, _) => self.notifications.push(format!(
                "<task-notification><task-id>{id}</task-id><status>{status}</status></task-notification>"
            )),
            (false, true) => self.finish_call(call, json!({"status": status, "agentId": id}))?,
            (false, false) => {
                call["error"] = "API Error".into();
                self.hook("PostToolUseFailure", call)?;
            }
        }
        Ok(())
    }

    pub(super) fn notify(&mut self) -> Verdict {
        let Some(prompt) = self.notifications.pop() else { return Ok(()) };
        self.is_in_turn = true;
        self.hook("UserPromptSubmit", json!({"prompt": prompt})).map(drop)
    }
}
