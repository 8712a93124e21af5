//! An agent session's plans, and which of them each new list belongs to.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::changes::Unsaved;
use super::likeness::{has_begun, is_another_job, overlaps};
use super::list::{self, List};
use super::run::{Run, Runs};
use super::subject::Subject;
use super::tools::{Receipt, Tool, Written};
use super::{Moment, Origin, Urgency, named_plan};
use crate::plan::{Diff, Entry, Fact, Items, Mode, Phase, Plan, Status};
use crate::write::{Refusal, keep_unfinished};
use crate::{ExecutionId, ItemId, PlanId, SessionKey, Timestamp};

/// How many of a plan's lists are remembered, to tell a retelling that stops short from one that has news.
const REMEMBERED_LISTS: usize = 32;

/// Executions live beside the plans, not in them, so that no message costs more in a long session than in a short one.
#[derive(Debug)]
pub struct Session {
    pub(super) key: SessionKey,
    pub(super) source: String,
    pub(super) subject: Subject,
    pub(super) plans: Vec<Followed>,
    pub(super) plan_positions: HashMap<PlanId, usize>,
    /// The plans that the agent's names stand for, where their ids do not say.
    pub(super) names: HashMap<String, usize>,
    /// The plan that was written last.
    pub(super) current: Option<usize>,
    pub(super) runs: Runs,
    pub(super) placements: u64,
    pub(super) run_positions: HashMap<ExecutionId, usize>,
    /// Runs that wait for a plan.
    pub(super) unplaced: Vec<usize>,
    /// Runs that the end of the turn may settle.
    pub(super) unsettled: Vec<usize>,
    /// Runs that have not ended.
    pub(super) live: BTreeSet<usize>,
    /// How many turns have ended.
    pub(super) turn: u64,
    /// The writes that have been applied, so that one heard twice does not roll its plan back.
    pub(super) writes: HashSet<String>,
    pub(super) tool_calls: HashSet<String>,
    pub(super) changed: BTreeSet<usize>,
    pub(super) urgency: Urgency,
    pub(super) unsaved_bytes: usize,
}

#[derive(Debug)]
pub(super) struct Followed {
    /// Without its executions.
    pub plan: Plan,
    /// Of the message that created it.
    pub serial: u64,
    /// An earlier run of the agent wrote it, and this one has not yet.
    pub is_inherited: bool,
    pub runs: Vec<usize>,
    /// The top-level runs that name each item: those bound to it, or while it is not in the list, those that wait for it.
    pub by_item: HashMap<ItemId, Vec<usize>>,
    pub unsaved: Unsaved,
}

impl Session {
    /// `source` names the agent, for people.
    pub fn new(key: SessionKey, source: &str) -> Self {
        Session {
            key,
            source: source.to_owned(),
            subject: Subject::default(),
            plans: Vec::new(),
            plan_positions: HashMap::new(),
            names: HashMap::new(),
            current: None,
            runs: Runs::default(),
            placements: 0,
            run_positions: HashMap::new(),
            unplaced: Vec::new(),
            unsettled: Vec::new(),
            live: BTreeSet::new(),
            turn: 0,
            writes: HashSet::new(),
            tool_calls: HashSet::new(),
            changed: BTreeSet::new(),
            urgency: Urgency::Saved,
            unsaved_bytes: 0,
        }
    }

    pub fn key(&self) -> &SessionKey {
        &self.key
    }

    /// The plan that was written last, without its executions.
    pub fn current(&self) -> Option<&Plan> {
        self.current.map(|position| &self.plans[position].plan)
    }

    /// Every plan, oldest first, with the serial of the message that created it.
    pub fn plans(&self) -> impl Iterator<Item = (u64, Plan)> {
        self.plans.iter().map(|followed| (followed.serial, followed.assemble(&self.runs)))
    }

    /// The person wrote to the agent.
    pub fn prompt(&mut self, text: &str) {
        self.subject.prompt(text);
    }

    /// A piece of the main agent's reply.
    pub fn reply(&mut self, piece: &str) {
        self.subject.reply(piece);
    }

    /// The person said no to something that the agent proposed, in these words.
    pub fn turn_down(&mut self, proposal: &str) {
        self.subject.turn_down(proposal);
    }

    /// The agent reports its own list. Only a list past the limits is refused.
    pub fn list(&mut self, list: &List, moment: Moment) -> Result<(), Refusal> {
        let fingerprint = list.fingerprint();
        if let Some(call) = &list.call
            && (self.tool_calls.contains(call) || !self.writes.insert(fingerprint.clone()))
        {
            return Ok(());
        }
        let name = list.plan.as_deref();
        let continued = match name.and_then(|name| self.named(name)) {
            Some(position) => Some(position),
            None if self.mirror(list, moment) => return Ok(()),
            None if name.is_some() => self.inherited_by(&list.items(&Items::default())?),
            None => self.continued_by(list)?,
        };
        let origin = if name.is_some() { Origin::Named } else { Origin::Anonymous };
        let position = match (continued, name) {
            (Some(position), _) if !self.is_dropped_for(position, list)? => self.revise_with(position, list, moment)?,
            (None, _) if list.todos.is_empty() => return Ok(()),
            (Some(dropped), Some(_)) => self.start(successor(&self.plans[dropped].plan.id), origin, list, moment)?,
            (None, Some(name)) => self.start(named_plan(&self.key, name), origin, list, moment)?,
            (_, None) => self.start(self.new_id(&fingerprint), origin, list, moment)?,
        };
        if let Some(dropped) = continued.filter(|&other| other != position) {
            self.enter(dropped, Phase::Cleared, moment);
        }
        self.names.extend(name.map(|name| (name.to_owned(), position)));
        (self.subject.is_fresh, self.plans[position].is_inherited) = (false, false);
        self.remember(position, fingerprint);
        Ok(())
    }

    /// The agent has called one of planrail's tools, with success. Returns the plan, unless the stream does not say
    /// enough to arrive at it: then the host may fetch it for [`Session::adopt`].
    pub fn tool_call(
        &mut self,
        tool: Tool,
        call: &str,
        arguments: &Value,
        receipt: Option<&Receipt>,
        moment: Moment,
    ) -> Option<&Plan> {
        let fingerprint = crate::ids::digest(&[call, &arguments.to_string(), &format!("{receipt:?}")]);
        let known = receipt.and_then(|receipt| self.plan_positions.get(&receipt.plan_id).copied());
        if self.writes.contains(&fingerprint) {
            return known.or(self.current).map(|position| &self.plans[position].plan);
        }
        let id = receipt.map_or_else(|| self.new_id(&fingerprint), |receipt| receipt.plan_id.clone());
        let attempt = |candidate: Option<usize>| {
            let plans = Vec::from_iter(candidate.map(|position| &self.plans[position].plan));
            let written = tool.call(arguments, &plans, |title| self.blank(id.clone(), title, moment), moment.at);
            let agrees = |plan: &Plan| receipt.is_none_or(|it| (&it.plan_id, it.revision) == (&plan.id, plan.revision));
            written.ok().flatten().filter(|written| agrees(&written.plan))
        };
        let own = self.current.filter(|&position| self.plans[position].plan.provenance.origin == Origin::Tools);
        let Written { plan, facts, renamed, .. } = attempt(known.or(own)).or_else(|| attempt(None))?;
        let position = self.replace(plan, &renamed, moment);
        facts.into_iter().for_each(|fact| self.record(position, fact, moment.at));
        self.tool_calls.insert(call.to_owned());
        self.writes.insert(fingerprint.clone());
        self.remember(position, fingerprint);
        Some(&self.plans[position].plan)
    }

    /// Takes a plan's list as the MCP server stored it after `call`, unless the stream has got further.
    pub fn adopt(&mut self, stored: Plan, call: &str, moment: Moment) -> &Plan {
        self.tool_calls.insert(call.to_owned());
        let position = match self.plan_positions.get(&stored.id) {
            Some(&position) if self.plans[position].plan.revision >= stored.revision => position,
            _ => self.replace(stored, &HashMap::new(), moment),
        };
        &self.plans[position].plan
    }

    /// An agent that plans through planrail's tools may copy the items into its own list. That is the same plan, in
    /// which the copy can only move items on: it is often sent again when it is out of date.
    fn mirror(&mut self, list: &List, moment: Moment) -> bool {
        let Some(position) = self.current else { return false };
        let plan = &self.plans[position].plan;
        if plan.provenance.origin != Origin::Tools || plan.phase == Phase::Cleared {
            return false;
        }
        let Some(repeated) = list.repeats(&plan.items) else { return false };
        let mut items = plan.items.clone();
        for (todo, item) in list.todos.iter().zip(repeated).filter(|(_, item)| item.status.is_open()) {
            if let Some(status) = todo.status.filter(|status| *status != Status::Pending) {
                items.set_status(&item.id, status, moment.at);
            }
        }
        self.revise(position, items, moment);
        true
    }

    /// The latest plan that the agent has called `name`.
    fn named(&self, name: &str) -> Option<usize> {
        let position = |id: &str| self.plan_positions.get(id).copied();
        let known = self.names.get(name).copied().or_else(|| position(name));
        let known = known.or_else(|| position(&named_plan(&self.key, name)));
        std::iter::successors(known, |&known| position(&successor(&self.plans[known].plan.id))).last()
    }

    /// An agent that was handed an unfinished plan writes it again under a name of its own.
    pub(super) fn inherited_by(&self, items: &Items) -> Option<usize> {
        self.current.filter(|&position| {
            let Followed { plan, is_inherited, .. } = &self.plans[position];
            *is_inherited && plan.is_active() && plan.provenance.origin != Origin::Tools && overlaps(plan, items)
        })
    }

    /// Whether the agent leaves an unfinished plan for another job.
    fn is_dropped_for(&self, position: usize, list: &List) -> Result<bool, Refusal> {
        let Followed { plan, runs, .. } = &self.plans[position];
        let may_be = !list.todos.is_empty() && plan.is_active() && plan.provenance.origin != Origin::Tools;
        Ok(may_be
            && (self.subject.is_fresh || !runs.is_empty() || has_begun(plan))
            && !list.repeats_items_of(plan)
            && is_another_job(plan, &list.items(&plan.items)?))
    }

    /// The plan that a list with no plan id goes on with. What the tools wrote, only they replace.
    fn continued_by(&self, list: &List) -> Result<Option<usize>, Refusal> {
        let agents_own = |position: &usize| self.plans[*position].plan.provenance.origin != Origin::Tools;
        let Some(position) = self.current.filter(agents_own).or_else(|| (0..self.plans.len()).rfind(agents_own)) else {
            return Ok(None);
        };
        let plan = &self.plans[position].plan;
        Ok((plan.is_active() || list::continues(plan, &list.items(&plan.items)?)).then_some(position))
    }

    fn start(&mut self, id: PlanId, origin: Origin, list: &List, moment: Moment) -> Result<usize, Refusal> {
        let items = list.items(&Items::default())?;
        let title = self.subject.title(&items);
        let mut plan = self.blank(id, &title, moment);
        plan.provenance.origin = origin;
        let position = self.follow(plan, moment.serial);
        self.revise(position, items, moment);
        Ok(position)
    }

    fn revise_with(&mut self, position: usize, list: &List, moment: Moment) -> Result<usize, Refusal> {
        let plan = &self.plans[position].plan;
        if list.todos.is_empty() {
            if plan.is_active() {
                self.enter(position, Phase::Cleared, moment);
            }
            return Ok(position);
        }
        let mut items = list.items(&plan.items)?;
        keep_unfinished(plan, &mut items);
        if plan.phase == Phase::Cleared {
            self.enter(position, Phase::Open, moment);
        }
        self.revise(position, items, moment);
        Ok(position)
    }

    pub(super) fn revise(&mut self, position: usize, items: Items, moment: Moment) {
        let plan = &mut self.plans[position].plan;
        let (diff, revision) = (plan.revise(items, moment.at), plan.revision);
        if !diff.is_empty() {
            self.rejoin(position, &diff, moment);
            self.record(position, Fact::Revised { revision, diff }, moment.at);
        }
    }

    pub(super) fn enter(&mut self, position: usize, phase: Phase, moment: Moment) {
        let plan = &mut self.plans[position].plan;
        (plan.phase, plan.revision) = (phase.clone(), plan.revision.saturating_add(1));
        self.record(position, Fact::Entered { phase }, moment.at);
    }

    /// Puts a plan that was revised elsewhere in the place of the one with its id.
    fn replace(&mut self, mut plan: Plan, renamed: &HashMap<ItemId, ItemId>, moment: Moment) -> usize {
        (plan.session, plan.source, plan.executions) = (self.key.clone(), self.source.clone(), Vec::new());
        let position = match self.plan_positions.get(&plan.id) {
            Some(&position) => position,
            None => self.follow(self.blank(plan.id.clone(), "", moment), moment.serial),
        };
        self.rename(position, renamed);
        let known = &mut self.plans[position].plan;
        let diff = Diff::between(&known.items, &plan.items);
        plan.provenance.lists = std::mem::take(&mut known.provenance.lists);
        *known = plan;
        self.plans[position].unsaved.list = true;
        self.rejoin(position, &diff, moment);
        self.touch(Some(position), Urgency::Now);
        position
    }

    pub(super) fn follow(&mut self, plan: Plan, serial: u64) -> usize {
        self.plan_positions.insert(plan.id.clone(), self.plans.len());
        let unsaved = Unsaved { list: true, ..Unsaved::default() };
        self.plans.push(Followed {
            plan,
            serial,
            is_inherited: false,
            runs: Vec::new(),
            by_item: HashMap::new(),
            unsaved,
        });
        self.plans.len() - 1
    }

    fn blank(&self, id: PlanId, title: &str, moment: Moment) -> Plan {
        Plan::new(id, self.key.clone(), Mode::Observed, &self.source, title, moment.at)
    }

    /// The same history always gives the same ids.
    fn new_id(&self, first_list: &str) -> PlanId {
        PlanId::derive(&[&self.key, &self.plans.len().to_string(), first_list])
    }

    fn remember(&mut self, position: usize, fingerprint: String) {
        let Followed { plan, unsaved, .. } = &mut self.plans[position];
        let lists = &mut plan.provenance.lists;
        if lists.last() != Some(&fingerprint) {
            unsaved.list = true;
            lists.push(fingerprint);
            lists.drain(..lists.len().saturating_sub(REMEMBERED_LISTS));
        }
    }

    pub(super) fn record(&mut self, position: usize, fact: Fact, at: Timestamp) {
        let Followed { plan, unsaved, .. } = &mut self.plans[position];
        unsaved.list |= matches!(fact, Fact::Revised { .. } | Fact::Entered { .. });
        plan.updated_at = plan.updated_at.max(at);
        unsaved.history.push(Entry { plan: plan.id.clone(), at, fact });
        self.touch(Some(position), Urgency::Now);
    }

    pub(super) fn touch(&mut self, position: Option<usize>, urgency: Urgency) {
        if let Some(position) = position {
            self.changed.insert(position);
            self.urgency = self.urgency.max(urgency);
        }
    }
}

/// The id of the plan that takes another's place under the same name.
fn successor(plan: &PlanId) -> PlanId {
    PlanId::derive(&[plan, "successor"])
}

impl Followed {
    pub fn assemble(&self, runs: &[Run]) -> Plan {
        Plan { executions: self.runs.iter().map(|&run| runs[run].execution.clone()).collect(), ..self.plan.clone() }
    }
}
