//! The main agent, careful or not.

use planrail_core::plan::{Plan, Status};
use planrail_hooks::Tool;
use serde_json::{Value, json};

use super::Terminal;
use crate::checks::Verdict;
use crate::story::{Dice, GUARDED_ITEM, check_of, item_id};

const QUESTION: &str = "Which database should I use, Postgres or MySQL?";
const REPLIES: [&str; 4] = ["That part is done.", "I'll get on with it now.", "Shall I continue?", QUESTION];

impl Terminal<'_> {
    pub(super) fn agent_acts(&mut self) -> Verdict {
        let Some(plan) = self.plan() else {
            return if self.rng.chance(80) { self.write_list() } else { self.stop_somehow() };
        };
        let any = self.rng.u8(..self.story.graphs[0].len() as u8);
        if !self.rng.chance(self.story.care) {
            return match self.rng.u8(..10) {
                0 => self.spawn(Some(any)),
                1 => self.spawn(None),
                2 => self.mark(any, "completed"),
                3 => self.mark(any, "in_progress"),
                4 => self.run_command(None, None),
                5 if !self.keeps_own_list && plan.is_active() => {
                    self.write(json!({"resume": true, "approved": [item_id(GUARDED_ITEM)]}))
                }
                _ => self.stop_somehow(),
            };
        }
        match self.next_item(&plan) {
            Some(item) if self.rng.bool() => self.spawn(Some(item)),
            Some(item) => self.do_alone(&plan, item),
            None => self.stop(REPLIES[0], false),
        }
    }

    /// Even a careful agent gives up on a plan that keeps refusing it.
    fn next_item(&mut self, plan: &Plan) -> Option<u8> {
        let failed = plan.items.iter().filter(|item| item.status == Status::Failed);
        let item = plan.startable().into_iter().chain(failed).next().filter(|_| self.rng.chance(90))?;
        Some(item.id.as_bytes()[0] - b'a')
    }

    fn do_alone(&mut self, plan: &Plan, item: u8) -> Verdict {
        self.mark(item, "in_progress")?;
        self.run_command(None, None)?;
        if plan.check(&item_id(item).into()).is_some() {
            self.run_command(None, Some(item))?;
        }
        self.mark(item, "completed")
    }

    fn write_list(&mut self) -> Verdict {
        self.todos = vec!["pending"; self.story.graphs[0].len()];
        if self.keeps_own_list { self.restate() } else { self.write(json!({"items": self.items()})) }
    }

    fn items(&self) -> Vec<Value> {
        let item = |(item, after): (u8, &u8)| {
            let blocked_by = Vec::from_iter((0..8).filter(|other| after & (1 << other) != 0).map(item_id));
            json!({
                "id": item_id(item),
                "content": format!("Step {}", item_id(item)),
                "status": self.todos[usize::from(item)],
                "blockedBy": blocked_by,
                "check": (self.story.checked & (1 << item) != 0).then(|| check_of(item)),
                "approval": self.story.guards_an_item && item == GUARDED_ITEM,
            })
        };
        (0..).zip(&self.story.graphs[0]).map(item).collect()
    }

    fn mark(&mut self, item: u8, status: &'static str) -> Verdict {
        self.truth.claimed.extend((status == "completed").then(|| item_id(item)));
        self.todos[usize::from(item)] = status;
        match self.keeps_own_list {
            true => self.restate(),
            false => self.write(json!({"merge": true, "items": [{"id": item_id(item), "status": status}]})),
        }
    }

    fn restate(&mut self) -> Verdict {
        let call = self.begin_call(None, "TodoWrite", json!({"todos": self.items()}))?;
        call.map_or(Ok(()), |call| self.finish_call(call, json!({})))
    }

    fn write(&mut self, mut arguments: Value) -> Verdict {
        arguments["title"] = "Monitor".into();
        self.use_tool(None, Tool::PlanWrite, arguments)
    }

    fn stop_somehow(&mut self) -> Verdict {
        let (reply, in_plan_mode) = (self.rng.pick(&REPLIES), self.rng.chance(5));
        self.stop(reply, in_plan_mode)
    }

    fn stop(&mut self, reply: &str, in_plan_mode: bool) -> Verdict {
        let tasks = Vec::from_iter(self.subagents.iter().map(|it| json!({"id": it.id, "status": "running"})));
        let mode = if in_plan_mode { "plan" } else { "default" };
        let must_be_left_alone = reply == QUESTION || in_plan_mode || !tasks.is_empty();
        let payload = json!({"last_assistant_message": reply, "background_tasks": tasks, "permission_mode": mode});
        self.is_in_turn = self.hook("Stop", payload)?["decision"] == "block";
        if !self.is_in_turn {
            return Ok(());
        }
        self.tally.add("stops sent back");
        self.truth.sent_back(must_be_left_alone)
    }
}
