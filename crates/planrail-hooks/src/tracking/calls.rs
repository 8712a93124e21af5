//! Tool calls, the checks among them, and the person's leave to make them.

use std::path::Path;

use planrail_core::host::{self, CheckOutcome, Event, Reply, ToolKind};
use planrail_core::hosts::terminal;
use planrail_core::text::brief;
use planrail_core::view::Language;
use planrail_store::Result;
use serde_json::Value;

use super::Tracker;
use crate::dialect::Transcript;
use crate::hook::{Answer, Call, Command, Hook, Outcome, Role};
use crate::notes::{Asking, Check};
use crate::tickets::Ticket;

/// planrail's commands that let something go on.
const CONSENTS: [&str; 6] = ["approve", "resume", "retry", "redo", "skip", "keep"];

impl Tracker<'_> {
    pub(super) fn calling(&mut self, hook: &Hook, call: &Call) -> Result<Option<Answer>> {
        self.recall(hook);
        let Some(by) = self.caller_of(hook, call) else { return Ok(None) };
        let by = by.as_deref();
        self.settle_calls(by);
        if by.is_none() {
            self.join_first_turn();
            self.notes.work.turn.get_or_insert_default();
        }
        let check = match &call.role {
            Role::Spawns { label, kind } => return Ok(self.spawning(by, &call.id, label, *kind)),
            Role::Runs(command) if self.speaks_for_person(command) => {
                return Ok(Some(Answer::Deny(terminal::NOT_THE_AGENTS_COMMAND.to_owned())));
            }
            Role::Runs(command) => self.check_in(by, command, hook.folder.as_deref()),
            _ => None,
        };
        let tool = tool_of(call, check.clone());
        let asks = tool.kind == ToolKind::Asks;
        if let Reply::Refusal(reason) =
            self.tell(by, Event::ToolCalled { run: self.run(), call: call.id.clone(), tool })
        {
            return Ok(Some(Answer::Deny(reason)));
        }
        let (work, by) = (&mut self.notes.work, by.map(str::to_owned));
        match (&call.role, check, &self.process) {
            (Role::Plans(tool), _, Some(process)) => {
                Ticket::new((self.key.clone(), by), &call.id, (*tool, call.input), process.clone(), self.now)
                    .leave(self.store)?;
            }
            (_, Some(command), _) => {
                let transcript = hook.transcript.as_deref().map(Transcript::from_now);
                work.checks.push(Check { call: call.id.clone(), by, command, transcript, needed_leave: false });
            }

            _ if asks => {
                work.asking.push(Asking { by, tool: Some(call.name.to_owned()), words: question_in(call.input) })
            }
            _ => {}
        }
        Ok(None)
    }

    pub(super) fn returned(&mut self, hook: &Hook, call: &Call, outcome: &Outcome) -> Result<Option<Answer>> {
        let Some(by) = self.caller_of(hook, call) else { return Ok(None) };
        let by = by.as_deref();
        if by.is_none() {
            self.join_first_turn();
        }
        self.notes
            .work
            .asking
            .retain(|it| it.tool.as_deref().is_some_and(|tool| it.by.as_deref() != by || tool != call.name));
        // The return of a call that was broken off can come after the end of its turn.
        let is_heard = by.is_some() || self.notes.work.turn.is_some();
        if by.is_none() && is_heard {
            self.go_on();
            self.notice_untold_ends();
            let does_work = !matches!(call.role, Role::Plans(_) | Role::Lists);
            self.notes.work.turn.iter_mut().for_each(|turn| turn.may_be_refused &= !does_work);
        }
        match &call.role {
            Role::Spawns { .. } => self.spawn_returned(&call.id, outcome),
            _ => self.call_returned(by, call, outcome),
        }
        let remarks = match (&call.role, outcome) {
            (Role::Plans(_), _) => Ticket::withdraw(self.store, &self.key, &call.id).map(|()| String::new())?,
            (Role::Lists, Outcome::Response(response)) => self.list_changed(by, call, response),
            _ => String::new(),
        };
        Ok(match by {
            Some(id) => Answer::context([self.brief_once(id)]),
            None if is_heard => Answer::context([remarks, self.ask(None, Event::NewsAsked)]),
            None => None,
        })
    }

    fn call_returned(&mut self, by: Option<&str>, call: &Call, outcome: &Outcome) {
        let known = self.notes.work.checks.iter_mut().find(|check| check.call == call.id);
        let check = known.map(|check| {
            check.needed_leave = false;
            check.command.clone()
        });
        if let Some(outcome) = check.as_ref().and_then(|_| self.dialect.exit(outcome)) {
            self.end_check(by, &call.id, outcome);
        }
        let (tool, succeeded) = (tool_of(call, check), matches!(outcome, Outcome::Response(_)));
        let is_answer = by.is_none() && tool.kind == ToolKind::Asks;
        self.tell(by, Event::ToolReturned { call: call.id.clone(), tool, succeeded });
        match (&call.role, outcome, &mut self.notes.work.turn) {
            (Role::Runs(Command { in_background: true, .. }), Outcome::Response(_), Some(turn)) => {
                turn.has_command_in_background = true
            }
            // Gemini CLI's stop does not say which mode it is in.
            (_, Outcome::Response(_), Some(turn)) if call.name.ends_with("_plan_mode") => {
                turn.has_entered_plan_mode = call.name == "enter_plan_mode";
            }
            (_, Outcome::Response(response), _) if is_answer => {
                let answers = self.dialect.answers(response);
                answers.into_iter().for_each(|text| _ = self.tell(None, Event::PersonWrote { sender: None, text }));
            }
            _ => {}
        }
    }

    pub(super) fn needs_leave(&mut self, hook: &Hook, tool: Option<&str>) {
        let (work, by) = (&mut self.notes.work, hook.subagent.map(str::to_owned));
        work.checks.iter_mut().filter(|check| check.by == by).for_each(|check| check.needed_leave = true);
        work.turn.iter_mut().for_each(|turn| turn.may_be_refused |= by.is_none());
        if work.asking.iter().all(|asking| asking.by != by) {
            let language = Language::of_text(self.notes.request.chars());
            let words = tool
                .map(|tool| brief(tool, 60))
                .map(|tool| language.pick(format!("allow {tool}?"), format!("允许 {tool} 吗？")));
            work.asking.push(Asking { by, tool: tool.map(str::to_owned), words: words.unwrap_or_default() });
        }
    }

    /// An agent that does anything else waits no longer. No hook tells of a call that the person did not allow.
    pub(super) fn settle_calls(&mut self, by: Option<&str>) {
        self.notes.work.asking.retain(|asking| asking.by.as_deref() != by);
        let project = self.notes.project.as_deref().unwrap_or(Path::new(""));
        let ended = self.notes.work.checks.iter().filter(|check| check.by.as_deref() == by).filter_map(|check| {
            let untold = check.transcript.as_ref().and_then(|it| self.dialect.untold_exit(it, &check.call, project));
            Some((check.call.clone(), untold.or(check.needed_leave.then_some(CheckOutcome::Forbidden))?))
        });
        ended.collect::<Vec<_>>().into_iter().for_each(|(call, outcome)| self.end_check(by, &call, outcome));
    }

    fn end_check(&mut self, by: Option<&str>, call: &str, outcome: CheckOutcome) {
        self.notes.work.checks.retain(|check| check.call != call);
        self.tell(by, Event::CheckEnded { call: call.to_owned(), outcome });
    }

    /// This stops an agent that means well and finds the command. It is no wall against one that hides it.
    fn speaks_for_person(&self, command: &Command) -> bool {
        let consents = |part: &str| match shlex::split(part).unwrap_or_default().as_slice() {
            [program, verb, ..] => {
                Path::new(program).file_stem().is_some_and(|it| it == "planrail") && CONSENTS.contains(&&**verb)
            }
            _ => false,
        };
        // What follows `<<` is a document.
        let mut parts = command.line.split("<<").next().unwrap_or_default().split([';', '|', '&', '\n']);
        self.notes.steers && self.visit.session.plans().next().is_some() && parts.any(consents)
    }

    /// The check that a command runs: that very one, in the project's folder, and to its end.
    fn check_in(&mut self, by: Option<&str>, command: &Command, shell_folder: Option<&Path>) -> Option<String> {
        let project = self.notes.project.clone().unwrap_or_default();
        // A subagent may have a copy of the project to itself.
        let home = shell_folder.filter(|_| by.is_some()).unwrap_or(&project);
        let (cd, line) = match command.line.trim().split_once("&&").map(|(first, rest)| (shlex::split(first), rest)) {
            Some((Some(words), rest)) if words.len() == 2 && words[0] == "cd" && Path::new(&words[1]) == home => {
                (true, rest)
            }
            _ => (false, command.line),
        };
        let is_at_home = shell_folder.unwrap_or(home).join(command.folder.unwrap_or_default()) == home;
        let Reply::Checks(checks) = self.tell(by, Event::ChecksAsked) else { return None };
        let is_it = |check: &String| (is_at_home && check == command.line.trim()) || (cd && check == line.trim());
        checks.into_iter().find(is_it).filter(|_| !command.in_background)
    }
}

fn tool_of(call: &Call, check: Option<String>) -> host::Tool {
    let mut tool = terminal::tool(call.name.to_owned());
    tool.check = check;
    if matches!(call.role, Role::Plans(_) | Role::Lists) {
        tool.kind = ToolKind::Plans;
    }
    tool
}

fn question_in(input: &Value) -> String {
    brief(input["questions"][0]["question"].as_str().unwrap_or_default(), 300)
}
