//! A schedule's story, for a person to read.

use std::fmt::{Arguments, Write};

use planrail_core::text::brief;

use super::World;
use crate::shim::{Hook, Line, Place};
use crate::sight::Seen;

const WORDS_SHOWN: usize = 160;

impl World<'_> {
    pub fn note(&mut self, line: Arguments<'_>) {
        if let Some(trace) = &mut self.trace {
            let _ = writeln!(trace, "{:>10.3} {line}", self.steady as f64 / 1000.0);
        }
    }

    pub(super) fn note_event(&mut self, place: Place, hook: &Hook) {
        if self.trace.is_some() {
            let chat = self.here;
            self.note(format_args!("chat {chat}, {place:?}: {}", describe(hook)));
        }
    }

    pub(super) fn all_plans(&self) -> Vec<Seen> {
        (0..self.chats.len()).flat_map(|chat| self.checks.plans(chat)).cloned().collect()
    }

    pub(super) fn note_outcome(&mut self, answer: &Line, effects: &[Line], before: &[Seen]) {
        for (kind, words) in [("answer", &answer.text), ("refusal", &answer.refusal), ("error", &answer.error)] {
            words.iter().for_each(|words| self.note(format_args!("    {kind}: {}", brief(words, WORDS_SHOWN))));
        }
        for (effect, line) in effects.iter().filter_map(|line| Some((line.effect?, line))) {
            self.note(format_args!(
                "    {effect:?} {}",
                if line.child.is_empty() { &line.session } else { &line.child }
            ));
        }
        for plan in self.all_plans().iter().filter(|plan| !before.contains(plan)) {
            self.note(format_args!("    => {plan}"));
        }
    }
}

fn describe(hook: &Hook) -> String {
    match hook {
        Hook::Prompt { run, sender: Some(sender), prompt, .. } => format!("run {run} begins for {sender:?}: {prompt}"),
        Hook::Prompt { run, cause, prompt, .. } if prompt.is_empty() => format!("run {run} begins: {cause:?}"),
        Hook::Prompt { prompt, .. } => format!("begins: {prompt}"),
        Hook::Write { arguments, .. } => format!("writes {arguments}"),
        Hook::Report { arguments } => format!("reports {arguments}"),
        Hook::BeforeTool { call, .. } => format!("call {}: {} {}", call.id, call.name, call.label),
        Hook::AfterTool { call, child, sent, .. } => {
            format!("call {} returns {}", call.id, child.as_deref().or(*sent).unwrap_or_default())
        }
        Hook::Runs(runs) => format!("records {:?}", runs.iter().map(|run| run.status).collect::<Vec<_>>()),
        other => format!("{other:?}"),
    }
}
