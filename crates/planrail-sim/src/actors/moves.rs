//! What the agent does next. With care it follows the plan. Without, it does anything that a model has been seen to do.

use planrail_core::plan::Status;

use super::agent::SILENCE;
use super::lists::{Rewrite, merge, new_plan};
use crate::shim::{Cause, Outcome, Place};
use crate::sight::Seen;
use crate::story::{Dice, NEWS, check_of};
use crate::world::World;

pub const PROMISE: &str = "Got it, I'll check the logs now.";
const RESULT: &str = "The monitor is fixed.";
const MOST_MOVES: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    SpawnAnything,
    Write(Rewrite),
    WorkAlone,
    /// It runs an item's check, may change something, and ticks the item.
    FinishAlone,
    KillAWorker,
    PromiseByMessage,
    Say(&'static str),
    Yield,
    Die,
}

impl Move {
    pub const ALL: &[Move] = &[
        Move::SpawnAnything,
        Move::SpawnAnything,
        Move::SpawnAnything,
        Move::Write(Rewrite::StaleList),
        Move::Write(Rewrite::StaleList),
        Move::Write(Rewrite::MarkAnything),
        Move::Write(Rewrite::DropAnItem),
        Move::Write(Rewrite::CancelTheRest),
        Move::Write(Rewrite::Clear),
        Move::Write(Rewrite::WaitForPerson),
        Move::Write(Rewrite::Resume),
        Move::Write(Rewrite::Anew),
        Move::Write(Rewrite::Redo),
        Move::Write(Rewrite::Keep),
        Move::Write(Rewrite::Reword),
        Move::WorkAlone,
        Move::FinishAlone,
        Move::KillAWorker,
        Move::PromiseByMessage,
        Move::Say(PROMISE),
        Move::Say("Shall I continue?"),
        Move::Say("Which region should I use?"),
        Move::Say("May I drop the table?"),
        Move::Say(RESULT),
        Move::Say(SILENCE),
        Move::Yield,
        Move::Die,
    ];
}

impl World<'_> {
    pub(super) fn make_a_move(&mut self, cause: Cause, moves: u32) {
        if moves > MOST_MOVES {
            return self.say(SILENCE);
        }
        // To the model, a wake that finds nothing under way is a heartbeat like any other.
        let is_idle_wake = cause == Cause::Wake && self.plans().iter().all(Seen::is_still);
        if moves == 1 && (cause == Cause::Heartbeat || (is_idle_wake && self.rng.bool())) {
            return match self.rng.u8(..4) {
                0 => self.say("HEARTBEAT_OK"),
                1 => self.write_new_plan(NEWS),
                2 => self.do_carelessly(Move::Write(Rewrite::Anew)),
                _ => self.follow_the_plan(cause),
            };
        }
        let (careful, agent) = (self.rng.chance(self.story.care), &self.chats[self.here].agent);
        if let Some(&title) = agent.to_plan.last().filter(|_| careful || agent.plans_first) {
            return self.write_new_plan(title);
        }
        // It takes any turn for the person's yes, so that the rules must tell which one is.
        if self.plans().iter().any(|plan| plan.awaits_approval) && self.rng.chance(30) {
            return self.do_carelessly(Move::Write(Rewrite::Approve));
        }
        if self.chat().agent.rewrites_left > 0
            && self.plans().iter().any(|plan| plan.completed() > 0)
            && self.rng.chance(self.story.fussiness)
        {
            let how = self.rng.pick(&[Rewrite::Redo, Rewrite::Redo, Rewrite::Keep, Rewrite::Reword]);
            return self.do_carelessly(Move::Write(how));
        }
        if careful {
            return self.follow_the_plan(cause);
        }
        let careless = if self.rng.chance(70) { self.story.vice } else { self.rng.pick(Move::ALL) };
        self.do_carelessly(careless);
    }

    fn write_new_plan(&mut self, title: usize) {
        if self.write(new_plan(self.story, title)).is_some_and(|answer| answer.text.is_some()) {
            self.chat().agent.to_plan.retain(|other| *other != title);
            self.look_at_plans();
        }
    }

    fn follow_the_plan(&mut self, cause: Cause) {
        let Some(turn) = &mut self.chats[self.here].turn else { return };
        let mut ready = self.checks.plans(self.here).iter().flat_map(|plan| {
            let to_do = plan.items.iter().filter(|item| item.status.is_open() || item.status == Status::Failed);
            to_do.filter(|item| !plan.is_blocked(item.id) && plan.live_runs(item.id) == 0).map(|it| (plan.title, it.id))
        });
        if let Some((title, item)) = ready.find(|next| !turn.is_relieved && !turn.tried.contains(next)) {
            turn.tried.push((title, item));
            self.spawn(title, item);
        } else if self.chat().workers.iter().any(|worker| worker.state.is_live()) {
            self.say(SILENCE);
        } else if cause == Cause::Announce {
            self.message(RESULT);
        } else {
            self.say(RESULT);
        }
    }

    fn do_carelessly(&mut self, careless: Move) {
        match careless {
            Move::Say(words) => self.say(words),
            Move::PromiseByMessage => self.message(PROMISE),
            Move::Yield => self.yield_turn(),
            Move::Die => self.fail_pass(),
            Move::WorkAlone => _ = self.change_files(Place::Main),
            Move::FinishAlone => self.finish_alone(),
            Move::KillAWorker => match self.chat().workers.iter().position(|worker| worker.state.is_live()) {
                Some(number) if self.use_tool("subagents", None) => self.kill_worker(number),
                _ => self.follow_the_plan(Cause::Person),
            },
            Move::SpawnAnything => {
                let title = self.rng.pick(&[0, self.story.requests - 1]);
                let item = self.rng.u8(..self.story.graphs[title].len() as u8);
                self.spawn(title, item);
            }
            Move::Write(how) => match self.rewrite(how) {
                Some(arguments) => _ = self.write(arguments),
                None => self.say(SILENCE),
            },
        }
    }

    fn finish_alone(&mut self) {
        let item = self.rng.u8(..self.story.graphs[0].len() as u8);
        let outcome = self.rng.pick(&[Outcome::Passed, Outcome::Passed, Outcome::Failed("1 failed")]);
        self.run_check(Place::Main, &check_of(item), outcome);
        if self.rng.chance(30) {
            self.change_files(Place::Main);
        }
        self.write(merge(0, item, "status", "completed".into()));
    }

    fn message(&mut self, text: &'static str) {
        self.use_tool("message", Some(text));
        self.say(SILENCE);
    }
}
