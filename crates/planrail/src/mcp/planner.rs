//! One client's plans. Each call reads them from the store anew, because a proxy adds subagents to the same plans.

use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result, anyhow};
use planrail_core::export::PlanJson;
use planrail_core::observed::Origin;
use planrail_core::observed::tools::{self, Tool};
use planrail_core::plan::{Entry, Mode, Plan};
use planrail_core::text::{gist, quote};
use planrail_core::view::PlanView;
use planrail_core::{PlanId, SessionKey};
use planrail_store::Store;
use serde_json::{Value, json};

/// A call reads this many of the session's plans at most, so that it costs no more in a long session than in a short.
const REMEMBERED: usize = 32;

pub struct Planner {
    session: SessionKey,
    /// Opened at the first call and again after a fault, so that a store which is out of order is only a tool error.
    store: Option<Store>,
    /// Kept by id, because a proxy moves a plan to the ACP session that it sees it in.
    known: Vec<PlanId>,
    written_last: Option<PlanId>,
}

impl Planner {
    pub fn new(session: SessionKey) -> Planner {
        Planner { session, store: None, known: Vec::new(), written_last: None }
    }

    /// `source` names the client, for people.
    pub fn write(&mut self, tool: Tool, arguments: &Value, source: &str) -> Result<Value> {
        let outcome = self.with_store(|planner, store| {
            store.write(|store| {
                let (plans, now) = (planner.plans(store)?, planrail_store::now());
                let plans = Vec::from_iter(&plans);
                let id = PlanId::derive(&[&planner.session, &RandomState::new().hash_one(now.0).to_string()]);
                let blank = |title: &str| Plan::new(id, planner.session.clone(), Mode::Observed, source, title, now);
                let outcome = tool.call(arguments, &plans, blank, now);
                if let Ok(Some(written)) = &outcome
                    && !plans.contains(&&written.plan)
                {
                    store.save_plan(&written.plan)?;
                    for fact in written.facts.iter().cloned() {
                        store.record(&Entry { plan: written.plan.id.clone(), at: now, fact })?;
                    }
                }
                Ok(outcome.map_err(|refusal| match tools::current(&plans) {
                    Some(plan) => anyhow!("{refusal}\nplanId: {}", plan.id),
                    None => refusal.into(),
                }))
            })
        });
        let Some(tools::Written { plan, summary, .. }) = outcome.context("The plan was not saved")?? else {
            return Ok(json!({"planId": null, "summary": tools::NOTHING_TO_CLEAR}));
        };
        if !self.known.contains(&plan.id) {
            self.known.push(plan.id.clone());
        }
        self.written_last = Some(plan.id.clone());
        // The first two fields are the receipt that a proxy looks for.
        Ok(json!({"planId": plan.id, "revision": plan.revision, "summary": summary}))
    }

    pub fn read(&mut self, arguments: &Value) -> Result<Value> {
        let named = ["planId", "plan_id", "id"].into_iter().find_map(|key| arguments[key].as_str());
        let named = named.map(str::trim).filter(|id| !id.is_empty());
        let plans = self.with_store(|planner, store| planner.plans(store)).context("The plan cannot be read")?;
        let plan = match named {
            None => match arguments["title"].as_str().filter(|title| !title.trim().is_empty()) {
                None => tools::current(&Vec::from_iter(&plans)).cloned(),
                Some(title) => {
                    let titled = plans.iter().filter(|plan| gist(&plan.title) == gist(title));
                    let unknown =
                        || format!("No plan has the title {}. Leave it out for the current one.", quote(title, 60));
                    Some(titled.max_by_key(|plan| plan.created_at).cloned().with_context(unknown)?)
                }
            },
            Some(id) => {
                // What the person's chats and other agents' own lists hold is not for this client.
                let stored = self.with_store(|_, store| store.plan(&id.into()))?.filter(is_from_tools);
                let unknown = || format!("No plan has the id {}. Leave planId out for the current one.", quote(id, 60));
                Some(stored.with_context(unknown)?)
            }
        };
        let Some(plan) = plan else {
            return Ok(json!({"planId": null, "summary": "There is no plan yet."}));
        };
        let mut answer = json!({"planId": plan.id, "active": plan.is_active()});
        let mut whole = serde_json::to_value(PlanJson::new(&PlanView::new(&plan, planrail_store::now())))?;
        for field in ["revision", "title", "message", "standing", "items", "unassigned"] {
            answer[field] = whole[field].take();
        }
        let others = plans.iter().filter(|other| other.is_active() && other.id != plan.id);
        answer["otherActivePlans"] = others.map(|other| json!({"planId": other.id, "title": other.title})).collect();
        drop_noise(&mut answer);
        Ok(answer)
    }

    fn with_store<T>(
        &mut self,
        work: impl FnOnce(&mut Planner, &Store) -> planrail_store::Result<T>,
    ) -> planrail_store::Result<T> {
        let store = self.store.take().map_or_else(Store::open_default, Ok)?;
        let value = work(self, &store)?;
        self.store = Some(store);
        Ok(value)
    }

    /// In the order of their last change, but for the one that this client wrote last, which ends the list.
    fn plans(&mut self, store: &Store) -> planrail_store::Result<Vec<Plan>> {
        let mut ids = store.latest_of_session(&self.session, REMEMBERED as u32)?;
        ids.retain(|id| !self.known.contains(id));
        let stored = self.known.iter().chain(ids.iter().rev()).filter_map(|id| store.plan(id).transpose());
        let mut plans = stored.collect::<planrail_store::Result<Vec<_>>>()?;
        plans.retain(is_from_tools);
        plans.sort_by_key(|plan| (Some(&plan.id) == self.written_last.as_ref(), plan.updated_at));
        plans.drain(..plans.len().saturating_sub(REMEMBERED));
        self.known = plans.iter().map(|plan| plan.id.clone()).collect();
        Ok(plans)
    }
}

fn is_from_tools(plan: &Plan) -> bool {
    plan.provenance.origin == Origin::Tools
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
