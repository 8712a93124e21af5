//! What the rows of a plan hold. These types are the stored format: a new field needs a default.
//!
//! Ids, the session and the title are columns. Notes are the rules' own records, and are stored as they come.

use std::borrow::Cow;

use planrail_core::observed::Provenance;
use planrail_core::plan::{
    Display, Execution, ExecutionNotes, ExecutionStatus, Item, ItemNotes, Mode, Phase, Plan, Pulse, Record, Remark,
    Route, Status,
};
use planrail_core::steer::Notes;
use planrail_core::{ExecutionId, ItemId, PlanId, SessionKey, Timestamp};
use serde::{Deserialize, Serialize};

use super::Urgencies;

/// All of a plan that is no item or execution. Its size does not grow with theirs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Head<'a, N = Notes> {
    mode: Mode,
    source: Cow<'a, str>,
    message: Option<Cow<'a, str>>,
    pub phase: Cow<'a, Phase>,
    route: Option<Cow<'a, Route>>,
    display: Display,
    pub revision: u32,
    commands: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Cow<'a, Provenance>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<N>,
    /// Spares a change to an execution the reading of the items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub urgencies: Option<Urgencies>,
}

#[derive(Serialize, Deserialize)]
pub struct ItemRecord<'a> {
    content: Cow<'a, str>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    active_form: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    blocked_by: Cow<'a, [ItemId]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent_task: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<Cow<'a, Record>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<Cow<'a, ItemNotes>>,
}

#[derive(Serialize, Deserialize)]
pub struct ExecutionRecord<'a> {
    item: Option<Cow<'a, ItemId>>,
    parent: Option<Cow<'a, ExecutionId>>,
    attempt: u32,
    label: Cow<'a, str>,
    status: ExecutionStatus,
    started_at: Timestamp,
    ended_at: Option<Timestamp>,
    pulse: Cow<'a, Pulse>,
    tokens: Option<u64>,
    result: Option<Cow<'a, str>>,
    remark: Option<Remark>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<Cow<'a, ExecutionNotes>>,
}

pub fn head(plan: &Plan) -> Head<'_, impl Serialize> {
    Head {
        mode: plan.mode,
        source: plan.source.as_str().into(),
        message: plan.message.as_deref().map(Cow::Borrowed),
        phase: Cow::Borrowed(&plan.phase),
        route: plan.route.as_ref().map(Cow::Borrowed),
        display: plan.display,
        revision: plan.revision,
        commands: plan.commands,
        created_at: plan.created_at,
        updated_at: plan.updated_at,
        provenance: unless_blank(&plan.provenance),
        notes: (plan.notes != Notes::default()).then(|| plan.notes.head()),
        urgencies: None,
    }
}

impl Head<'_> {
    /// The plan, with no items or executions yet.
    pub fn into_plan(self, id: PlanId, session: SessionKey, title: String) -> Plan {
        Plan {
            id,
            session,
            title,
            mode: self.mode,
            source: self.source.into_owned(),
            message: self.message.map(Cow::into_owned),
            items: Default::default(),
            executions: Vec::new(),
            phase: self.phase.into_owned(),
            route: self.route.map(Cow::into_owned),
            display: self.display,
            revision: self.revision,
            commands: self.commands,
            created_at: self.created_at,
            updated_at: self.updated_at,
            provenance: self.provenance.unwrap_or_default().into_owned(),
            notes: self.notes.unwrap_or_default(),
        }
    }
}

impl<'a> ItemRecord<'a> {
    pub fn new(item: &'a Item, notes: &'a Notes) -> Self {
        ItemRecord {
            content: item.content.as_str().into(),
            status: item.status,
            active_form: item.active_form.as_deref().map(Cow::Borrowed),
            blocked_by: item.blocked_by.as_slice().into(),
            agent_task: item.agent_task.as_deref().map(Cow::Borrowed),
            record: unless_blank(&item.record),
            notes: notes.items.get(&item.id).map(Cow::Borrowed),
        }
    }

    pub fn into_item(self, id: ItemId, notes: &mut Notes) -> Item {
        notes.items.extend(self.notes.map(|own| (id.clone(), own.into_owned())));
        Item {
            id,
            content: self.content.into_owned(),
            status: self.status,
            active_form: self.active_form.map(Cow::into_owned),
            blocked_by: self.blocked_by.into_owned(),
            agent_task: self.agent_task.map(Cow::into_owned),
            record: self.record.unwrap_or_default().into_owned(),
        }
    }
}

impl<'a> ExecutionRecord<'a> {
    pub fn new(execution: &'a Execution, notes: Option<&'a ExecutionNotes>) -> Self {
        ExecutionRecord {
            item: execution.item.as_ref().map(Cow::Borrowed),
            parent: execution.parent.as_ref().map(Cow::Borrowed),
            attempt: execution.attempt,
            label: execution.label.as_str().into(),
            status: execution.status,
            started_at: execution.started_at,
            ended_at: execution.ended_at,
            pulse: Cow::Borrowed(&execution.pulse),
            tokens: execution.tokens,
            result: execution.result.as_deref().map(Cow::Borrowed),
            remark: execution.remark,
            notes: notes.map(Cow::Borrowed),
        }
    }

    /// Of several executions with one id, the last has the notes.
    pub fn into_execution(self, id: ExecutionId, notes: &mut Notes) -> Execution {
        match self.notes {
            Some(own) => notes.executions.insert(id.clone(), own.into_owned()),
            None => notes.executions.remove(&id),
        };
        Execution {
            id,
            item: self.item.map(Cow::into_owned),
            parent: self.parent.map(Cow::into_owned),
            attempt: self.attempt,
            label: self.label.into_owned(),
            status: self.status,
            started_at: self.started_at,
            ended_at: self.ended_at,
            pulse: self.pulse.into_owned(),
            tokens: self.tokens,
            result: self.result.map(Cow::into_owned),
            remark: self.remark,
        }
    }
}

fn unless_blank<T: Clone + Default + PartialEq>(value: &T) -> Option<Cow<'_, T>> {
    (*value != T::default()).then_some(Cow::Borrowed(value))
}
