//! Everything that planrail writes into a prompt. Titles, items and results go in through [`quote`], as data.

mod brief;
mod directive;
mod record;

use super::pushes::Reason;
use super::{Origin, Session};
use crate::plan::{Phase, StopReason};
use crate::text::{list, quote};

/// For every agent, on every turn. It never changes, so it belongs where the provider caches the prompt.
pub const RULES: &str = "<follow_through>
Act in this turn: nothing happens after it ends. Work for later needs a plan, a subagent or a scheduled job. \
Report results, not intentions. If you cannot do something, say so.
</follow_through>";

const PLAN_AVAILABLE: &str = "<plan_available>
If this will take several steps or minutes, or needs subagents, call plan_write first so that the person sees \
progress. Otherwise just answer.
</plan_available>";

const NOTHING_TO_DO: &str = "<orchestration_directive>
The person has had every result, and no plan needs anything. Reply NO_REPLY.
</orchestration_directive>";

/// Further plans are only named, so that the prompt stays bounded.
const PLANS_IN_FULL: usize = 10;
/// The host goes on announcing the ends of a stopped plan's workers for some time.
const STOP_ECHO: std::time::Duration = std::time::Duration::from_secs(60 * 60);

/// What a push tells the agent, beyond how its plans stand.
pub(super) fn push(reason: Reason) -> &'static str {
    match reason {
        Reason::EmptyPromise => {
            "You said that you would do this, but nothing is running or scheduled. Do it now with your tools, and give \
             the result. If you cannot, say why. Do not promise again."
        }
        Reason::NeedlessQuestion => {
            "The person has already asked for this plan, so do not ask whether to go on. Start the next item now. If you \
             truly need something from them, say what in plan_write's waitingFor."
        }
        Reason::Abandoned => {
            "Your last turn ended with open items and nothing running. Go on now, or mark what is done, or cancel what \
             will not be done. If you need the person, say what for in plan_write's waitingFor. If they already have \
             your answer, do not repeat it: update the plan and reply NO_REPLY."
        }
        Reason::Restart => "The gateway restarted. Go on from how the plan stands.",
        Reason::WorkerEnded | Reason::WorkerStalled | Reason::Command | Reason::ResultOwed => "",
    }
}

impl Session {
    pub(super) fn coordinator_prompt(&mut self) -> String {
        let Some(turn) = self.turn().cloned() else { return String::new() };
        let mut open: Vec<usize> = (0..self.plans.len())
            .rev()
            .filter(|index| self.plans[*index].is_active() || self.plans[*index].owes_result())
            .collect();
        open.sort_by_key(|index| !turn.plans.contains(&self.plans[*index].id));
        let others = open.split_off(open.len().min(PLANS_IN_FULL));

        let mut parts = self.stopped_plans(turn.origin);
        let echoes_stop = !parts.is_empty() && turn.origin != Origin::Person;
        for index in &open {
            parts.push(self.plan_record(*index));
            if !turn.origin.is_scheduled() || self.plans[*index].notes.unattended {
                parts.push(self.directive(*index, &turn));
            }
        }
        if !others.is_empty() {
            parts.push(format!(
                "Also open: {}.",
                list(others.iter().map(|index| quote(&self.plans[*index].title, 60)), 20)
            ));
        }
        let pushed = turn.reason.filter(|_| turn.origin == Origin::Wake).map_or("", push);
        let for_plans = matches!(turn.origin, Origin::Wake | Origin::Announce);
        if turn.origin == Origin::Wake && (!open.is_empty() || !pushed.is_empty()) {
            let request = (turn.reason == Some(Reason::EmptyPromise))
                .then(|| format!("\nThe person had asked: {}", quote(&self.memory.request.text, 1_000)));
            parts.push(format!(
                "<planrail_wake>\nThis is no routine heartbeat: planrail woke you for work that the person is waiting \
                 for.{}{pushed}{}\n</planrail_wake>",
                if pushed.is_empty() { "" } else { "\n" },
                request.unwrap_or_default()
            ));
        } else if open.is_empty()
            && !echoes_stop
            && (turn.origin == Origin::Wake || turn.private)
            && !self.plans.is_empty()
        {
            parts.push(NOTHING_TO_DO.to_owned());
        } else if open.is_empty() && !echoes_stop && !for_plans {
            parts.push(PLAN_AVAILABLE.to_owned());
        }
        parts.join("\n")
    }

    fn stopped_plans(&mut self, origin: Origin) -> Vec<String> {
        let mut parts = Vec::new();
        for held in self.plans.iter_mut().rev() {
            let Phase::Stopped { reason } = held.phase else { continue };
            let echo = !matches!(origin, Origin::Person) && self.now.since(held.updated_at) < STOP_ECHO;
            if (!held.is_closed() || echo) && parts.len() < PLANS_IN_FULL {
                let by = if reason == StopReason::Agent { "You" } else { "The person" };
                let (title, items) = (quote(&held.title, 200), record::items(held));
                parts.push(if origin == Origin::Person {
                    held.note().unseen.clear();
                    held.note().news.clear();
                    format!(
                        "<plan_stopped>\n{by} stopped plan {title}. Leave it, unless they now ask for it: then set the \
                         items to do back to pending with plan_write.\n{items}\n</plan_stopped>"
                    )
                } else {
                    format!(
                        "<plan_stopped>\n{by} stopped plan {title}. Do not resume it, spawn for it or pass on its \
                         workers' results. If this turn is about that plan, reply NO_REPLY.\n</plan_stopped>"
                    )
                });
            }
        }
        parts
    }
}
