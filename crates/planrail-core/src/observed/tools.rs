//! planrail's own planning tools. The MCP server runs these rules to answer a call, and whoever watches the agent's
//! stream runs them again on the same arguments, so both arrive at the same plan.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::likeness::{has_begun, is_another_job};
use super::{Origin, list};
use crate::plan::{Fact, Item, Items, Phase, Plan, Status, Touched};
use crate::text::brief;
use crate::write::{Applied, Call, Draft, Edit, Names, Refusal, Room, keep_unfinished};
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
        self.apply(&self.read(arguments)?, plans, blank, now)
    }

    /// The first half of [`Tool::call`], for a host that reads only the plans that the call can be about.
    pub fn read(self, arguments: &Value) -> Result<Call, Refusal> {
        Call::read(arguments).map_err(|refusal| self.in_own_words(refusal))
    }

    /// The second half.
    pub fn apply(
        self,
        call: &Call,
        plans: &[&Plan],
        blank: impl FnOnce(&str) -> Plan,
        now: Timestamp,
    ) -> Result<Option<Written>, Refusal> {
        let blank = |title: &str| {
            let mut plan = blank(title);
            plan.provenance.origin = Origin::Tools;
            plan
        };
        match self {
            Tool::PlanWrite => plan_write(call, plans, blank, now),
            Tool::TodoWrite => todo_write(call, plans, blank, now),
        }
    }

    /// [`Tool::apply`] for a call that sets only statuses or the message of the one plan in `plans`. It takes that plan
    /// out and changes it, with no copy made. For any other call it returns `None`.
    pub fn amend(self, call: &Call, plans: &mut Vec<Plan>, now: Timestamp) -> Option<(Written, Touched)> {
        if self != Tool::PlanWrite || plans.len() != 1 || !(call.merges() || call.has_no_list()) {
            return None;
        }
        let Ok(Edit::Amend(amendment)) = call.intent(call.target(plans.iter()).ok()?, true) else { return None };
        let mut plan = plans.pop()?;
        let (before, applied) = (plan.revision, amendment.carry_out(&mut plan, now, |_, _| {}));
        let items = applied.diff.iter().flat_map(|diff| &diff.moved).map(|item| item.id.clone()).collect();
        let phase = phase_after(call, &plan);
        Some((conclude(plan, before, applied, phase, now), Touched { items, ..Touched::default() }))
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
    call: &Call,
    plans: &[&Plan],
    blank: impl FnOnce(&str) -> Plan,
    now: Timestamp,
) -> Result<Option<Written>, Refusal> {
    let target = call.target(plans.iter().copied())?;
    let edit = call.intent(target, true)?;
    let mut plan = match (&edit, target) {
        (Edit::Clear, _) => return Ok(target.map(|plan| clear(plan, now))),
        (Edit::Revise(_) | Edit::Amend(_), Some(plan)) => plan.clone(),
        _ => blank(call.title().unwrap_or_default()),
    };
    let before = plan.revision;
    let (renamed, applied) = match edit {
        Edit::Create(revision) | Edit::Revise(revision) => {
            (revision.renamed.clone(), revision.carry_out(&mut plan, now, |_, _| {}))
        }
        Edit::Amend(amendment) => (HashMap::new(), amendment.carry_out(&mut plan, now, |_, _| {})),
        Edit::Clear => Default::default(),
    };
    let phase = phase_after(call, &plan);
    Ok(Some(Written { renamed, ..conclude(plan, before, applied, phase, now) }))
}

fn phase_after(call: &Call, plan: &Plan) -> Phase {
    let question = call.waiting_for().filter(|_| plan.is_active());
    question.map_or(Phase::Open, |question| Phase::Waiting { question: question.to_owned() })
}

fn todo_write(
    call: &Call,
    plans: &[&Plan],
    blank: impl FnOnce(&str) -> Plan,
    now: Timestamp,
) -> Result<Option<Written>, Refusal> {
    let (latest, nothing) = (current(plans), Items::default());
    let standing = latest.filter(|plan| plan.phase != Phase::Cleared);
    let todos = call.todos(standing.map_or(&nothing, |plan| &plan.items))?;
    if todos.is_empty() {
        return Ok(latest.map(|plan| clear(plan, now)));
    }
    // Read alone, since an id that is used again would give its todo the old one's status.
    let alone = merge(&nothing, &todos);
    let is_dropped = |plan: &Plan| !call.merges() && alone.as_ref().is_ok_and(|items| is_another_job(plan, items));
    let title = |items: &Items| {
        call.title()
            .map(str::to_owned)
            .or_else(|| items.first().map(|item| brief(&item.content, 80)))
            .unwrap_or_default()
    };
    let continued = standing.filter(|plan| !(has_begun(plan) && is_dropped(plan)));
    let (mut plan, mut items) = match continued.map(|plan| (plan, merge(&plan.items, &todos))) {
        Some((plan, Ok(items))) if is_dropped(plan) => (Plan { title: title(&items), ..plan.clone() }, items),
        Some((plan, items)) if plan.is_active() || call.merges() => (plan.clone(), items?),
        Some((plan, Ok(items))) if list::continues(plan, &items) => (plan.clone(), items),
        _ => alone.map(|items| (blank(&title(&items)), items))?,
    };
    let (before, kept) = (plan.revision, keep_unfinished(&plan, &mut items));
    let diff = Some(plan.revise(items, now)).filter(|diff| !diff.is_empty());
    Ok(Some(conclude(plan, before, Applied { diff, kept }, Phase::Open, now)))
}

/// Unlike `plan_write`, this knows a todo that has an id by that id alone, and takes no dependency for a position.
fn merge(known: &Items, todos: &[Draft]) -> Result<Items, Refusal> {
    let ids = list::identify(known, todos);
    let listed: HashSet<&ItemId> = ids.iter().collect();
    let names = Names::new(&ids, list::contents(known, todos, &ids));
    let mut room = Room::in_place_of(known);
    let item = |(index, (todo, id)): (usize, (&Draft, &ItemId))| {
        let mut item = match (known.get(id), &todo.content) {
            (Some(old), _) => old.clone(),
            (None, Some(_)) => Item::new(id.clone(), "", Status::Pending),
            (None, None) => return Err(Refusal(format!("todos[{index}] has no content. A new todo needs it."))),
        };
        item.content = todo.content.clone().unwrap_or(item.content);
        item.status = todo.status.unwrap_or(item.status);
        item.agent_task = todo.agent_task.clone().or(item.agent_task);
        match &todo.blocked_by {
            Some(written) => room.admit(item, written.iter().map(|name| names.item(name).unwrap_or(name))),
            None => {
                let earlier = std::mem::take(&mut item.blocked_by);
                room.admit(item, earlier.iter().filter(|id| listed.contains(id)).map(ItemId::as_str))
            }
        }
    };
    Ok(Items::new(todos.iter().zip(&ids).enumerate().map(item).collect::<Result<_, Refusal>>()?)?)
}

/// A plan that has ended stays as it ended.
fn clear(plan: &Plan, now: Timestamp) -> Written {
    if plan.is_active() {
        return conclude(plan.clone(), plan.revision, Applied::default(), Phase::Cleared, now);
    }
    Written { plan: plan.clone(), facts: Vec::new(), summary: NOTHING_TO_CLEAR.to_owned(), renamed: HashMap::new() }
}

pub const NOTHING_TO_CLEAR: &str = "There is no active plan to clear.";

/// Every change counts as a revision, so that two processes can tell whose copy of a plan is newer.
fn conclude(mut plan: Plan, before: u32, mut applied: Applied, phase: Phase, now: Timestamp) -> Written {
    let revision = before.saturating_add(1);
    let mut facts = Vec::from_iter(applied.diff.clone().map(|diff| Fact::Revised { revision, diff }));
    if plan.phase != phase {
        plan.phase = phase.clone();
        facts.push(Fact::Entered { phase });
        applied.diff.get_or_insert_default();
    }
    if !facts.is_empty() {
        (plan.revision, plan.updated_at) = (revision, now);
    }
    Written { summary: applied.summary(&plan), plan, facts, renamed: HashMap::new() }
}
