//! One client's plans. Each call starts from what the store has, because a proxy adds subagents to the same plans.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use planrail_core::export::PlanJson;
use planrail_core::observed::tools::{self, Tool};
use planrail_core::plan::{Entry, Mode, Phase, Plan, Status};
use planrail_core::text::quote;
use planrail_core::view::PlanView;
use planrail_core::write::{Call, Refusal};
use planrail_core::{PlanId, SessionKey};
use planrail_store::{Doing, Presence, Process, Store, Transaction};
use serde_json::{Value, json};

use super::recent::{Kept, Recent, is_from_tools};

const WORD_HOLDS: Duration = Duration::from_secs(15 * 60);

pub struct Planner {
    session: SessionKey,
    /// Opened at the first call, so that a store which is out of order is only a tool error.
    store: Option<Store>,
    recent: Recent,
    /// The program that started this server.
    client: Option<Process>,
    presence: Presence,
    last_write: Instant,
}

impl Planner {
    pub fn new(session: SessionKey, client: Option<Process>) -> Planner {
        let presence = Presence { project: std::env::current_dir().ok(), ..Presence::new(Process::current(), "") };
        Planner {
            recent: Recent::new(session.clone()),
            session,
            store: None,
            client,
            presence,
            last_write: Instant::now(),
        }
    }

    pub fn client(&self) -> Option<&Process> {
        self.client.as_ref()
    }

    /// `source` names the client, for people.
    pub fn write(&mut self, tool: Tool, arguments: &Value, source: &str) -> Result<Value> {
        let call = tool.read(arguments);
        let outcome =
            self.with_store(|planner, store| store.write(|store| planner.carry_out(store, tool, call, source)));
        let Some((kept, summary)) = outcome.context("The plan was not saved")?? else {
            return Ok(json!({"planId": null, "summary": tools::NOTHING_TO_CLEAR}));
        };
        // The first two fields are the receipt that a proxy looks for.
        let answer = json!({"planId": kept.plan().id, "revision": kept.plan().revision, "summary": summary});
        self.recent.note_write(kept);
        Ok(answer)
    }

    /// The outer error is the store's, and the inner one a refusal.
    fn carry_out(
        &mut self,
        store: &Transaction<'_>,
        tool: Tool,
        call: Result<Call, Refusal>,
        source: &str,
    ) -> planrail_store::Result<Result<Option<(Kept, String)>>> {
        let (recent, now) = (self.recent.look(store)?, planrail_store::now());
        let refuse = |refusal: Refusal| {
            let current = recent.current()?.map(|plan| format!("\nplanId: {}", plan.id));
            Ok(Err(anyhow!("{refusal}{}", current.unwrap_or_default())))
        };
        let call = match call {
            Ok(call) => call,
            Err(refusal) => return refuse(refusal),
        };
        let mut plans = match (tool, call.title()) {
            (Tool::PlanWrite, Some(title)) => {
                Vec::from_iter(recent.titled(title, |plan| plan.phase != Phase::Cleared)?)
            }
            // A second one shows that the call is ambiguous.
            (Tool::PlanWrite, None) => recent.active(2)?,
            (Tool::TodoWrite, _) => Vec::from_iter(recent.current()?),
        };
        let written = if let Some((written, touched)) = tool.amend(&call, &mut plans, now) {
            if !written.facts.is_empty() {
                store.save_touched(&written.plan, &touched)?;
            }
            written
        } else {
            let id = PlanId::derive(&[&self.session, &RandomState::new().hash_one(now.0).to_string()]);
            let blank = |title: &str| Plan::new(id, self.session.clone(), Mode::Observed, source, title, now);
            match tool.apply(&call, &Vec::from_iter(&plans), blank, now) {
                Ok(Some(written)) if plans.contains(&written.plan) => written,
                Ok(Some(written)) => store.save_plan(&written.plan).map(|()| written)?,
                Ok(None) => return Ok(Ok(None)),
                Err(refusal) => return refuse(refusal),
            }
        };
        for fact in written.facts {
            store.record(&Entry { plan: written.plan.id.clone(), at: now, fact })?;
        }
        self.attend(store, &written.plan, source)?;
        Ok(Ok(Some((Kept::new(store, written.plan)?, written.summary))))
    }

    /// A server sees no turns. The agent's own word that an item is in progress is all that shows it at work.
    fn attend(&mut self, store: &Transaction<'_>, plan: &Plan, source: &str) -> planrail_store::Result<()> {
        // A proxy knows better.
        if self.session.starts_with("acp:") {
            return Ok(());
        }
        let is_at_work = plan.is_active() && plan.items.iter().any(|item| item.status == Status::InProgress);
        self.presence.doing = if is_at_work { Doing::Working } else { Doing::Resting };
        self.presence.in_hand = Some(plan.id.clone());
        (self.presence.source, self.last_write) = (source.to_owned(), Instant::now());
        store.attend(&self.session, &self.presence, planrail_store::now())
    }

    /// That word does not hold for ever: agents forget to take it back.
    pub fn rest_if_silent(&mut self, now: Instant) -> planrail_store::Result<()> {
        if self.presence.doing != Doing::Working || now.duration_since(self.last_write) < WORD_HOLDS {
            return Ok(());
        }
        let resting = Presence { doing: Doing::Resting, ..self.presence.clone() };
        self.with_store(|planner, store| {
            store.write(|store| store.attend(&planner.session, &resting, planrail_store::now()))
        })?;
        self.presence = resting;
        Ok(())
    }

    pub fn read(&mut self, arguments: &Value) -> Result<Value> {
        let named = ["planId", "plan_id", "id"].into_iter().find_map(|key| arguments[key].as_str());
        let named = named.map(str::trim).filter(|id| !id.is_empty());
        let title = arguments["title"].as_str().filter(|title| !title.trim().is_empty());
        let found = self.with_store(|planner, store| {
            let recent = planner.recent.look_afresh(store)?;
            let plan = match (named, title) {
                // What the person's chats and other agents' own lists hold is not for this client.
                (Some(id), _) => store.plan(&id.into())?.filter(is_from_tools),
                (None, Some(title)) => recent.titled(title, |_| true)?,
                (None, None) => recent.current()?,
            };
            Ok((plan, recent.active(usize::MAX)?))
        });
        let (plan, active) = found.context("The plan cannot be read")?;
        match (&plan, named, title) {
            (None, Some(id), _) => bail!("No plan has the id {}. Leave planId out for the current one.", quote(id, 60)),
            (None, _, Some(title)) => {
                bail!("No plan has the title {}. Leave it out for the current one.", quote(title, 60))
            }
            _ => {}
        }
        let Some(plan) = plan else {
            return Ok(json!({"planId": null, "summary": "There is no plan yet."}));
        };
        let mut answer = json!({"planId": plan.id, "active": plan.is_active()});
        let mut whole = serde_json::to_value(PlanJson::new(&PlanView::new(&plan, planrail_store::now())))?;
        for field in ["revision", "title", "message", "standing", "items", "unassigned"] {
            answer[field] = whole[field].take();
        }
        let others = active.iter().filter(|other| other.id != plan.id);
        answer["otherActivePlans"] = others.map(|other| json!({"planId": other.id, "title": other.title})).collect();
        drop_noise(&mut answer);
        Ok(answer)
    }

    pub fn with_store<T>(
        &mut self,
        work: impl FnOnce(&mut Planner, &Store) -> planrail_store::Result<T>,
    ) -> planrail_store::Result<T> {
        let store = self.store.take().map_or_else(Store::open_default, Ok)?;
        let outcome = work(self, &store);
        self.store = Some(store);
        outcome
    }
}

/// A model pays for every token, and has no use for nulls or for times in milliseconds.
fn drop_noise(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, value| !value.is_null() && !matches!(key.as_str(), "startedAt" | "endedAt"));
            fields.values_mut().for_each(drop_noise);
        }
        Value::Array(values) => values.iter_mut().for_each(drop_noise),
        _ => {}
    }
}

#[test]
fn an_item_in_progress_shows_the_agent_at_work_until_it_has_been_silent_for_long() {
    let mut planner = Planner { store: Store::in_memory().ok(), ..Planner::new("mcp:one".into(), None) };
    let todos = json!({"todos": [{"id": "a", "content": "Fetch", "status": "in_progress"}]});
    planner.write(Tool::TodoWrite, &todos, "mcp").unwrap();
    for (silence, standing) in [(WORD_HOLDS / 2, "running"), (WORD_HOLDS, "idle")] {
        planner.rest_if_silent(Instant::now() + silence).unwrap();
        assert_eq!(planner.read(&json!({})).unwrap()["standing"], standing);
    }
}

#[test]
fn a_plan_that_the_agent_has_left_for_another_does_not_run() {
    let mut planner = Planner { store: Store::in_memory().ok(), ..Planner::new("mcp:one".into(), None) };
    let ids = ["Fetch the prices", "Draft a post"].map(|words| {
        let todos = json!({"todos": [{"content": words, "status": "in_progress"}]});
        planner.write(Tool::TodoWrite, &todos, "mcp").unwrap()["planId"].take()
    });
    assert_eq!(ids.map(|id| planner.read(&json!({"planId": id})).unwrap()["standing"].take()), ["idle", "running"]);
}
