//! Supervision: what each turn may do, and whether the agent is nudged.
//!
//! [`Supervision`] is the state, in parts whose fields are private to their files. [`Supervisor`] holds the rules that
//! join those parts for one event, and reaches plans only through the schedule's methods.

mod agent;
mod approving;
mod briefing;
mod commands;
mod consent;
mod consulting;
mod coordinator;
mod creating;
mod drafts;
mod ends;
mod gate;
mod handover;
mod jobs;
mod judging;
mod listing;
mod meaning;
mod nudging;
mod pledge;
mod promises;
mod record;
mod repeating;
mod scheduled;
mod spawning;
mod starting;
mod stops;
mod turn;
mod turns;
mod typed;
mod wake;
mod watch;
mod writing;

use agent::Agent;
use consent::Consent;
use gate::Gate;
use pledge::Pledge;
pub use pledge::{Judge, LedgerEntry, Outcome, Promise};
pub(crate) use turn::End;
use turn::Turn;
pub(crate) use turns::Beginning;
use wake::Wakes;
use watch::{Watch, Watches};

use crate::PlanId;
use crate::grant::Rights;
use crate::host::{Context, Effect};
use crate::kept::Kept;
use crate::plan::{Language, Route};
use crate::record::Allowance;
use crate::schedule::Schedule;

#[derive(Debug)]
pub(crate) struct Supervision {
    agent: Kept<Agent>,
    /// The turn under way, or the last one.
    turn: Kept<Option<Turn>>,
    consent: Kept<Consent>,
    gate: Kept<Gate>,
    pledge: Kept<Pledge>,
    wakes: Kept<Wakes>,
    consultations: Kept<Allowance>,
    watches: Watches,
}

/// What one event or several have produced, for the store and the host.
#[derive(Debug, Default)]
pub(crate) struct Outbox {
    pub effects: Vec<Effect>,
    /// Short messages which, unlike an edit of the card, make a sound.
    pub notices: Vec<(Route, String)>,
    /// New entries of the ledger, and new outcomes of old ones.
    pub promises: Vec<Promise>,
    /// Who judged each of them.
    pub judges: Vec<Judge>,
}

impl Outbox {
    fn enter(&mut self, LedgerEntry { promise, judge }: LedgerEntry) {
        self.promises.push(promise);
        self.judges.push(judge);
    }
}

pub(crate) struct Supervisor<'a> {
    pub state: &'a mut Supervision,
    pub schedule: &'a mut Schedule,
    pub outbox: &'a mut Outbox,
    pub cx: Context<'a>,
}

impl Supervision {
    /// Where the person last wrote from.
    pub fn request_route(&self) -> Option<&Route> {
        self.consent.request().route.as_ref()
    }

    pub fn forget(&mut self, plan: &PlanId) {
        self.watches.remove(plan);
    }

    pub fn is_agent_seen(&self) -> bool {
        self.agent.is_seen()
    }

    pub fn is_between_turns(&self) -> bool {
        self.turn.as_ref().is_none_or(Turn::is_judged)
    }

    fn running_turn(&self) -> Option<&Turn> {
        self.turn.as_ref().filter(|turn| turn.is_running())
    }

    fn running_turn_mut(&mut self) -> Option<&mut Turn> {
        self.running_turn()?;
        self.turn.edit_live().as_mut()
    }

    /// Those of the turn under way. What comes outside any turn is the agent's own doing.
    fn rights(&self) -> Rights {
        self.running_turn().map_or_else(|| self.consent.agents_rights(), |turn| self.rights_of(turn))
    }

    fn rights_of(&self, turn: &Turn) -> Rights {
        self.consent.rights(turn.grants().to_vec())
    }

    /// The turn under way wrote the plan, spawned for it, or was started for it.
    fn has_taken_up(&self, plan: &PlanId) -> bool {
        self.running_turn().is_some_and(|turn| turn.has_taken_up(plan))
    }
}

impl Supervisor<'_> {
    /// What is remembered of a plan, brought up to date with it.
    fn watch(&mut self, plan: &PlanId) -> Option<&mut Watch> {
        Some(self.state.watches.edit(self.schedule.plan(plan)?, self.cx.host))
    }

    fn plan_ids(&self, wanted: impl Fn(&crate::plan::Plan) -> bool) -> Vec<PlanId> {
        self.schedule.plans().filter(|plan| wanted(plan)).map(|plan| plan.id.clone()).collect()
    }

    fn notify(&mut self, route: Option<Route>, text: String) {
        self.outbox.notices.extend(route.map(|route| (route, text)));
    }

    fn language_of_request(&self) -> Language {
        let chosen = self.cx.settings.display().language;
        chosen.unwrap_or_else(|| Language::of_text(self.state.consent.request().text.chars()))
    }

    /// What follows from the new state, whatever the event was.
    pub fn settle(&mut self) {
        let turn = self.state.running_turn();
        self.schedule.end_own_work(|plan| turn.is_some_and(|turn| turn.has_taken_up(plan)));
        self.ask_for_approvals();
        self.wind_up_jobs_plans();
        self.state.watches.follow(self.schedule, self.cx.host);
        self.offer_free_slots();
        self.drop_orphaned_promise();
    }
}
