//! What a worker's end comes to: its run's record, its report, its check and its last words, weighed together.

use super::checks::Unproven;
use super::report;
use super::workers::Evidence;
use crate::host::RunState;
use crate::plan::ExecutionStatus::{self, Cancelled, Completed, Failed};
use crate::plan::{Execution, Language, Proof, Remark};
use crate::record::{Doubt, LastPass, Verdict};
use crate::text::gist;

pub(super) struct End {
    pub status: ExecutionStatus,
    pub remark: Option<Remark>,
    pub result: Option<String>,
    pub proof: Option<Proof>,
}

/// A worker whose run is over.
pub(super) struct Run<'a> {
    pub execution: &'a Execution,
    pub evidence: &'a Evidence,
    pub check: Option<&'a str>,
    pub state: RunState,
    /// The host's error, or its summary of the result.
    pub detail: Option<&'a str>,
    pub language: Language,
}

impl End {
    fn new(status: ExecutionStatus, remark: Option<Remark>, result: Option<String>) -> End {
        End { status, remark, result, proof: None }
    }

    pub fn interrupted_at_no_cost() -> End {
        End::new(Cancelled, Some(Remark::Interrupted), None)
    }
}

impl Run<'_> {
    pub fn end(&self) -> End {
        let claimed = self.as_claimed();
        match (claimed.status, self.check.map(|check| self.evidence.witness.proof(check))) {
            (Completed, _) if self.evidence.item_changed => End::new(Cancelled, None, claimed.result),
            (Completed, Some(Ok(Proof::Passed))) => End { remark: None, proof: Some(Proof::Passed), ..claimed },
            (Completed, Some(Ok(proof))) => End { proof: Some(proof), ..claimed },
            (Completed, Some(Err(unproven))) => {
                let said = claimed.result.map(|words| format!("{}{words}", self.language.pick(" It said: ", "它说：")));
                End::new(Failed, None, report::keep(&(self.why_not(unproven).to_owned() + &said.unwrap_or_default())))
            }
            _ => claimed,
        }
    }

    /// A worker's report stands, whatever then became of its process.
    fn as_claimed(&self) -> End {
        let Evidence { report, last_words, doubt, .. } = self.evidence;
        let detail = self.detail.and_then(report::keep);
        let failed = |cause: &str| End::new(Failed, None, Some(detail.clone().unwrap_or_else(|| cause.to_owned())));
        match (self.state, report) {
            (_, Some(report)) => {
                let result = report.result.clone().or(last_words.clone());
                match report.verdict {
                    Verdict::Done => End::new(Completed, None, result),
                    Verdict::Failed => End::new(Failed, None, result),
                    Verdict::NeedsInput => End::new(Cancelled, Some(Remark::NeedsInput), result),
                }
            }
            (RunState::Succeeded, None) => match last_words.clone().or(detail.clone()) {
                words if self.was_cut_off(words.as_deref()) => End::new(Failed, None, words),
                words => End::new(Completed, Some(Remark::Assumed), words),
            },
            (RunState::Failed, None) if *doubt == Some(Doubt::MayNotRun) => failed("It never started."),
            (RunState::TimedOut, None) => failed("The run timed out."),
            (RunState::Killed, None) => failed("The run was killed."),
            (RunState::Lost, None) => End::new(Failed, Some(Remark::Interrupted), None),
            (RunState::Failed | RunState::Queued | RunState::Running, None) => failed("The run ended with an error."),
        }
    }

    /// Some providers send a notice of a limit as if the model had said it, and the run then ends cleanly.
    fn was_cut_off(&self, words: Option<&str>) -> bool {
        let did_nothing = self.execution.pulse.steps == 0;
        match self.evidence.last_pass {
            // With no words of its own, the error may be that of a pass whose retry went unseen.
            LastPass::Erred => self.evidence.last_words.is_some(),
            // A provider that counts no tokens at all shows nothing by that.
            LastPass::Unwritten => did_nothing || self.execution.tokens.is_some_and(|tokens| tokens > 0),
            LastPass::Ordinary => did_nothing && words.is_some_and(sounds_like_a_limit),
        }
    }

    fn why_not(&self, unproven: Unproven) -> &'static str {
        let (en, zh) = match unproven {
            Unproven::NotRun => ("It did not run its check.", "没有运行检查。"),
            Unproven::Running => ("It did not wait for its check.", "没有等检查结束。"),
            Unproven::Overtaken => ("It went on working after its check.", "检查之后又做了改动。"),
            Unproven::Failed => ("Its check failed.", "检查未通过。"),
        };
        self.language.pick(en, zh)
    }
}

/// The last resort, for a worker that did nothing else: a short notice that names a resource and its end.
fn sounds_like_a_limit(text: &str) -> bool {
    const RESOURCES: &[&str] = &[
        "limit", "quota", "credit", "balance", "capacity", "usage", "requests", "token", "额度", "上限", "限额",
        "配额", "余额", "请求",
    ];
    const ENDS: &[&str] = &[
        "hit",
        "reach",
        "exceed",
        "exhaust",
        "outof",
        "insufficient",
        "toolow",
        "toomany",
        "usedup",
        "reset",
        "tryagain",
        "已",
        "不足",
        "过多",
        "频繁",
        "超",
    ];
    const OVERLOADS: &[&str] = &["overloaded", "highdemand", "atcapacity", "ratelimited", "繁忙", "过载"];
    let has = |signs: &[&str]| signs.iter().any(|sign| gist(text).contains(sign));
    text.len() < 400 && (has(OVERLOADS) || (has(RESOURCES) && has(ENDS)))
}
