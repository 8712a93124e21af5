//! The main agent's turns: who begins them, and how they end.

use planrail_classify::asks_for_work;
use planrail_core::host::{Event, Means, Origin, Reply, Usage};
use planrail_core::hosts::terminal::Reach;
use planrail_core::observed::{Questioned, question_in};
use planrail_core::text::{brief, clip, first_line, gist};
use planrail_store::Result;

use super::Tracker;
use crate::dialect::Transcript;
use crate::hook::{Answer, End, Hook, Stop};
use crate::notes::{Asking, Stage, Turn};

const TITLE_CHARS: usize = 80;
/// A shorter prompt, such as "yes" or "go on", says too little to be a title.
const SUBJECT_BYTES: usize = 24;
const REQUEST_CHARS: usize = 1_000;

impl Tracker<'_> {
    pub(super) fn prompt(&mut self, hook: &Hook, text: &str) -> Option<Answer> {
        let sent_back = self.notes.work.turn.as_ref().and_then(|turn| turn.sent_back.as_ref());
        if sent_back.is_some_and(|(words, _)| *words == mark(text)) {
            return self.prompted(&[]);
        }
        if self.notes.timers.contains(&mark(text)) && self.notes.work.turn.is_none() {
            self.notes.run += 1;
            self.notes.work.turn = Some(Turn::default());
            return Answer::context([self.begin_pass(Origin::Heartbeat, text)]);
        }
        if !self.dialect.takes_words_in_turn() || self.notes.was_broken_off() {
            self.break_off();
        }
        self.note_request(text);
        if self.notes.work.turn.is_some() {
            self.go_on();
            self.tell(None, Event::PersonWrote { sender: None, text: text.to_owned() });
        } else {
            self.notes.run += 1;
        }
        self.notes.work.turn =
            Some(Turn { transcript: hook.transcript.as_deref().map(Transcript::from_now), ..Turn::default() });
        self.settle_calls(None);
        Answer::context([self.begin_pass(Origin::Person, text)])
    }

    /// It is the last turn going on, with the rights and the budgets that it had.
    pub(super) fn prompted(&mut self, ends: &[End]) -> Option<Answer> {
        ends.iter().for_each(|end| self.end_subagent(end));
        self.go_on();
        Answer::context([self.ask(None, Event::NewsAsked)])
    }

    /// No hook told of the session's first prompt, as when planrail was installed in the middle of that turn.
    pub(super) fn join_first_turn(&mut self) {
        if self.notes.run == 0 && self.visit.session.plans().next().is_none() {
            self.notes.run += 1;
            self.notes.work.turn.get_or_insert_default();
            self.begin_pass(Origin::Person, "");
        }
    }

    pub(super) fn go_on(&mut self) {
        self.notes.work.turn.get_or_insert_default();
        self.tell(None, Event::TurnGoesOn { run: self.run() });
    }

    pub(super) fn stopping(&mut self, stop: &Stop) -> Option<Answer> {
        if self.notes.was_broken_off() {
            self.break_off();
            return None;
        }
        self.go_on();
        self.settle_calls(None);
        self.lose_awaited_subagents();
        self.notice_untold_ends();
        stop.background.iter().for_each(|tasks| self.follow_background(tasks));
        self.notes.timers = stop.timers.iter().map(|prompt| mark(prompt)).collect();
        let turn = self.notes.work.turn.take().unwrap_or_default();
        if stop.in_plan_mode || turn.has_entered_plan_mode || turn.may_be_refused {
            self.tell(None, Event::TurnAborted { run: self.run() });
            return None;
        }
        let goes_on = stop.background.iter().flatten().any(|task| task.state.is_live())
            || !stop.timers.is_empty()
            || !self.notes.work.subagents.is_empty()
            || (turn.has_command_in_background && !self.dialect.lists_commands());
        if goes_on {
            self.tell(None, Event::WorkGoesOn);
        } else {
            self.reach(Reach::SendsBack);
        }
        let earlier = turn.sent_back.as_ref().filter(|_| self.dialect.repeats_replies()).map(|(_, length)| *length);
        let reply = stop.reply.get(earlier.unwrap_or(0)..).unwrap_or(stop.reply);
        let Some(reason) = self.judge(reply, stop.tokens) else {
            self.note_question(reply, &turn);
            return None;
        };
        self.notes.work.turn = Some(Turn { sent_back: Some((mark(&reason), stop.reply.len())), ..turn });
        Some(Answer::SendBack(reason))
    }

    /// Returns what to send the agent back with, if the rules want that.
    fn judge(&mut self, reply: &str, tokens: Option<u64>) -> Option<String> {
        let verdict = self.tell(None, Event::Draft { run: self.run(), text: reply.to_owned() });
        self.tell(None, Event::Output { run: self.run(), text: reply.to_owned(), usage: tokens.map(Usage::of) });
        if let Reply::Refusal(reason) = verdict {
            self.tell(None, Event::PassBegan { run: self.run() });
            return Some(reason);
        }
        self.tell(None, Event::TurnEnded { run: self.run(), failed: false });
        self.carry_out_effects();
        self.is_wanted.then(|| {
            self.notes.run += 1;
            self.begin_pass(Origin::Wake, "")
        })
    }

    fn begin_pass(&mut self, origin: Origin, prompt: &str) -> String {
        let (run, prompt) = (self.run(), prompt.to_owned());
        self.ask(None, Event::TurnBegan { run, origin, sender: None, prompt, route: None, means: Means::ALL })
    }

    /// What is in the background goes on.
    pub fn break_off(&mut self) {
        if self.notes.work.turn.take().is_some() {
            self.notes.questioned = Questioned::default();
            self.tell(None, Event::Interrupted);
            self.notes.run += 1;
            self.settle_calls(None);
            self.lose_awaited_subagents();
        }
    }

    /// For what no hook tells of.
    pub fn look(mut self) -> Result<bool> {
        if self.notes.was_broken_off() {
            self.break_off();
        }
        self.notice_untold_ends();
        self.tell(None, Event::Tick);
        self.end()
    }

    fn lose_awaited_subagents(&mut self) {
        self.forget_spawns(None);
        self.lose_subagents(|subagent| subagent.by.is_none() && subagent.stage != Stage::InBackground);
    }

    fn note_request(&mut self, text: &str) {
        let line = first_line(text).unwrap_or_default();
        if self.notes.subject.is_empty()
            || line.len() >= SUBJECT_BYTES
            || (self.notes.todos.iter().all(|todo| todo["status"] == "completed") && asks_for_work(line))
        {
            self.notes.subject = title_of(line);
        }
        self.notes.request = clip(text, REQUEST_CHARS).into_owned();
    }

    /// A plan says for itself that it waits. A session with none has only its presence to say so.
    fn note_question(&mut self, reply: &str, turn: &Turn) {
        let (has_plan, notes) = (self.visit.session.plans().any(|plan| plan.is_active()), &mut self.notes);
        let question = question_in(&notes.request, reply);
        match question {
            Some(_) if !turn.has_planned => notes.questioned.add(&title_of(&notes.request)),
            _ => notes.questioned = Questioned::default(),
        }
        if let Some(question) = question.filter(|_| !has_plan) {
            notes.work.asking.push(Asking { by: None, tool: None, words: brief(question, 300) });
        }
    }
}

fn title_of(prompt: &str) -> String {
    brief(first_line(prompt).unwrap_or_default(), TITLE_CHARS).trim_end_matches(['.', '。', ':', '：']).to_owned()
}

/// Enough to know words again when they come back as a prompt.
fn mark(text: &str) -> String {
    clip(&gist(&clip(text, REQUEST_CHARS)), 200).into_owned()
}
