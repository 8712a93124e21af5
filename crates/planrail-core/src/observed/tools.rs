//! planrail's own planning tools. The MCP server runs these rules to answer a call, and whoever watches the agent's
//! stream runs them again on the same arguments, so both arrive at the same plan.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Origin, list};
use crate::plan::{Diff, Fact, Item, Items, Phase, Plan, Status};
use crate::text::brief;
use crate::write::{Draft, Intent, Refusal, Write, summary};
use crate::{ItemId, PlanId, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    PlanWrite,
    TodoWrite,
}

/// The part of a tool's result that names the plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub plan_id: PlanId,
    pub revision: u32,
}

#[derive(Debug)]
pub struct Written {
    pub plan: Plan,
    /// For the history.
    pub facts: Vec<Fact>,
    /// For the model.
    pub summary: String,
    pub(super) renamed: HashMap<ItemId, ItemId>,
}

impl Tool {
    pub const ALL: [Tool; 2] = [Tool::PlanWrite, Tool::TodoWrite];

    pub fn name(self) -> &'static str {
        match self {
            Tool::PlanWrite => "plan_write",
            Tool::TodoWrite => "todo_write",
        }
    }

    /// `plans` are the session's, oldest first; `blank` makes a new one with the given title, if the call gave any.
    /// `None` means that there was nothing to clear.
    pub fn call(
        self,
        arguments: &Value,
        plans: &[&Plan],
        blank: impl FnOnce(&str) -> Plan,
        now: Timestamp,
    ) -> Result<Option<Written>, Refusal> {
        let write = Write::read(arguments).map_err(|refusal| self.in_own_words(refusal))?;
        let blank = |title: &str| {
            let mut plan = blank(title);
            plan.provenance.origin = Origin::Tools;
            plan
        };
        match self {
            Tool::PlanWrite => plan_write(&write, plans, blank, now),
            Tool::TodoWrite => todo_write(&write, plans, blank, now),
        }
    }

    /// The shared reader calls the list `items`.
    fn in_own_words(self, refusal: Refusal) -> Refusal {
        match (self, refusal.0.strip_prefix("items")) {
            (Tool::TodoWrite, Some(rest)) => Refusal(format!("todos{rest}")),
            _ => refusal,
        }
    }
}

/// The plan that an untitled call is about: the latest active one, else the latest.
pub fn current<'a>(plans: &[&'a Plan]) -> Option<&'a Plan> {
    plans.iter().rfind(|plan| plan.is_active()).or(plans.last()).copied()
}

fn plan_write(
    write: &Write,
    plans: &[&Plan],
    blank: impl FnOnce(&str) -> Plan,
    now: Timestamp,
) -> Result<Option<Written>, Refusal> {
    let target = write.target(plans.iter().copied())?;
    let (mut plan, revision) = match (write.intent(target, true)?, target) {
        (Intent::Clear, _) => return Ok(target.map(|plan| clear(plan, now))),
        (Intent::Revise(revision), Some(plan)) => (plan.clone(), revision),
        (Intent::Create(revision) | Intent::Revise(revision), _) => {
            (blank(write.title.as_deref().unwrap_or_default()), revision)
        }
    };
    let (before, renamed) = (plan.revision, revision.renamed.clone());
    let diff = revision.apply(&mut plan, now);
    let question = write.waiting_for.clone().filter(|_| plan.is_active());
    let phase = question.map_or(Phase::Open, |question| Phase::Waiting { question });
    Ok(Some(Written { renamed, ..conclude(plan, before, diff, phase, now) }))
}

fn todo_write(
    write: &Write,
    plans: &[&Plan],
    blank: impl FnOnce(&str) -> Plan,
    now: Timestamp,
) -> Result<Option<Written>, Refusal> {
    let missing = || Refusal("todos is missing. Send the whole list, or [] to clear the plan.".into());
    let todos = write.items.as_deref().ok_or_else(missing)?;
    let latest = current(plans);
    if todos.is_empty() {
        return Ok(latest.map(|plan| clear(plan, now)));
    }
    let revised = latest.filter(|plan| plan.phase != Phase::Cleared).map(|plan| (plan, merge(&plan.items, todos)));
    let (mut plan, items) = match revised {
        Some((plan, items)) if plan.is_active() => (plan.clone(), items?),
        Some((plan, Ok(items))) if list::continues(plan, &items) => (plan.clone(), items),
        _ => {
            let items = merge(&Items::default(), todos)?;
            let title = write.title.clone().or_else(|| items.first().map(|item| brief(&item.content, 80)));
            (blank(&title.unwrap_or_default()), items)
        }
    };
    let before = plan.revision;
    let diff = Some(plan.revise(items, now)).filter(|diff| !diff.is_empty());
    Ok(Some(conclude(plan, before, diff, Phase::Open, now)))
}

/// Unlike `plan_write`, this knows a todo that has an id by that id alone, and a dependency must be an id.
fn merge(known: &Items, todos: &[Draft]) -> Result<Items, Refusal> {
    let ids = list::identify(known, todos);
    let listed: HashSet<&ItemId> = ids.iter().collect();
    let item = |(index, (todo, id)): (usize, (&Draft, &ItemId))| {
        let mut item = match (known.get(id), &todo.content) {
            (Some(old), _) => old.clone(),
            (None, Some(_)) => Item::new(id.clone(), "", Status::Pending),
            (None, None) => return Err(Refusal(format!("todos[{index}] has no content. A new todo needs it."))),
        };
        item.content = todo.content.clone().unwrap_or(item.content);
        item.status = todo.status.unwrap_or(item.status);
        match &todo.blocked_by {
            Some(written) => item.blocked_by = written.iter().map(|id| id.as_str().into()).collect(),
            None => item.blocked_by.retain(|id| listed.contains(id)),
        }
        Ok(item)
    };
    Ok(Items::new(todos.iter().zip(&ids).enumerate().map(item).collect::<Result<_, Refusal>>()?)?)
}

/// A plan that has ended stays as it ended.
fn clear(plan: &Plan, now: Timestamp) -> Written {
    if plan.is_active() {
        return conclude(plan.clone(), plan.revision, None, Phase::Cleared, now);
    }
    Written { plan: plan.clone(), facts: Vec::new(), summary: NOTHING_TO_CLEAR.to_owned(), renamed: HashMap::new() }
}

pub const NOTHING_TO_CLEAR: &str = "There is no active plan to clear.";

/// Every change counts as a revision, so that two processes can tell whose copy of a plan is newer.
fn conclude(mut plan: Plan, before: u32, mut diff: Option<Diff>, phase: Phase, now: Timestamp) -> Written {
    let revision = before.saturating_add(1);
    let mut facts = Vec::from_iter(diff.clone().map(|diff| Fact::Revised { revision, diff }));
    if plan.phase != phase {
        plan.phase = phase.clone();
        facts.push(Fact::Entered { phase });
        diff.get_or_insert_default();
    }
    if !facts.is_empty() {
        (plan.revision, plan.updated_at) = (revision, now);
    }
    Written { summary: summary(&plan, diff.as_ref()), plan, facts, renamed: HashMap::new() }
}
