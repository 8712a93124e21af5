//! What is stored of a session. These are records: the rules keep their state in types of their own, and a field here
//! is never renamed or given another meaning. One that format 1 lacks has a default that suits format 1.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::clock::{Clock, Moment};
use crate::grant::Grant;
use crate::host::{Origin, Sender};
use crate::plan::{Epoch, Nudge, Reason, Route};
use crate::supervise::LedgerEntry;
use crate::{ExecutionId, ItemId, PlanId};

/// Of a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub(crate) held: Vec<PlanId>,
    pub(crate) clock: Clock,

    pub(crate) plans_created: u64,
    pub(crate) boot: String,
    pub(crate) workers: BTreeMap<ExecutionId, WorkerRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) spawns: Vec<SpawnRecord>,
    pub(crate) witness: Witness,
    /// When the run records are next read, and the milliseconds since the reading before.
    pub(crate) poll: (Moment, u64),

    pub(crate) turns: u64,
    #[serde(rename = "epoch")]
    pub(crate) context: u64,
    pub(crate) turn: Option<TurnRecord>,
    pub(crate) announces_aloud: bool,
    pub(crate) announces_nothing: bool,
    pub(crate) lacks_spawn: bool,
    pub(crate) lacks_message: bool,
    pub(crate) lends_no_seat: bool,
    pub(crate) is_unseen: bool,
    pub(crate) refused_spawns: u32,
    pub(crate) request: RequestRecord,
    pub(crate) gated: Vec<Gated>,
    /// Format 1 has `halted` in its place.
    pub(crate) epochs: Option<EpochsRecord>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) halted: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) broken_off: bool,
    pub(crate) stop_heard_at: Option<Moment>,
    /// Who gave that stop, if it was not heard in this session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stop_heard_from: Option<Sender>,
    pub(crate) woke: Option<WakeRecord>,
    pub(crate) last_wake: Option<Moment>,
    pub(crate) wake_epoch: Epoch,
    pub(crate) promise: Option<LedgerEntry>,
    #[serde(rename = "promise_push")]
    pub(crate) promise_nudge: Option<Nudge>,
    pub(crate) consultations: Allowance,

    #[serde(skip_serializing_if = "Value::is_null")]
    pub(crate) host_notes: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WorkerRecord {
    pub plan: PlanId,
    pub item_words: Option<String>,
    pub parent: Option<ExecutionId>,
    /// Format 1 has only `private`.
    #[serde(default)]
    pub launch: Option<Launch>,
    pub private: bool,
    pub boot: String,
    pub last_seen: Moment,
    pub calls_in_flight: BTreeSet<String>,
    pub last_words: Option<String>,
    pub report: Option<Report>,
    pub stall_told: bool,
    pub stop_tries: u32,
    #[serde(default)]
    pub witness: Witness,
    #[serde(default)]
    pub doubt: Option<Doubt>,
    #[serde(default)]
    pub last_pass: LastPass,
    #[serde(default)]
    pub item_changed: bool,
}

/// Who started a worker, and how the host tells the agent of its end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Launch {
    /// In a turn whose reply is posted.
    Aloud,
    /// In a turn that posts nothing.
    Private,
    /// Not at all.
    Quiet,
    /// Likewise, and planrail started it.
    Own,
}

impl Launch {
    pub fn is_announced(self) -> bool {
        matches!(self, Launch::Aloud | Launch::Private)
    }
}

/// What has been seen of the checks that one agent runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Witness {
    pub lacks_shell: bool,
    /// The latest run of each command.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub runs: BTreeMap<String, CheckRun>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CheckRun {
    /// `overtaken` once something may have changed since it began.
    Running {
        call: String,
        overtaken: bool,
    },
    Passed,
    /// It passed, and something may have changed since.
    Overtaken,
    Failed {
        output: String,
    },
    Forbidden,
}

/// Why a worker may not be what its host says.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Doubt {
    /// Its spawn returned an error, and it has given no sign.
    MayNotRun,
    /// Its record says that it timed out, and it may yet report.
    TimedOutAt(Moment),
}

/// What a worker's last pass shows of where its last words came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LastPass {
    #[default]
    Ordinary,
    /// The host gave an error.
    Erred,
    /// There are words, and the model wrote no token of them.
    Unwritten,
}

/// A worker's own word on how its item went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Report {
    pub verdict: Verdict,
    pub result: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Done,
    Failed,
    NeedsInput,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SpawnRecord {
    pub call: String,
    pub label: String,
    pub task: TaskMark,
    pub plan: PlanId,
    pub item: Option<ItemId>,
    pub epoch: Epoch,
    pub parent: Option<ExecutionId>,
    pub at: Moment,
    pub lapsed: bool,
    #[serde(default)]
    pub quiet: bool,
}

/// Enough of a spawn's task to find it again in a child's prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TaskMark {
    pub start: String,
    pub bytes: usize,
    pub digest: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TurnRecord {
    pub run: String,
    pub origin: Origin,
    /// Format 1 has none, and `origin` says what the turn may do.
    pub grants: Vec<Grant>,
    pub stage: StageRecord,
    pub last_seen: Moment,
    pub private: bool,
    pub lacks_tools: bool,
    pub route: Option<Route>,
    pub reason: Option<Reason>,
    pub plans: BTreeSet<PlanId>,
    pub calls_in_flight: BTreeSet<String>,
    pub side_calls_left: u32,
    pub worked: bool,
    pub yielded: bool,
    pub waits: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub left_work_running: bool,
    pub aborted: bool,
    pub failed: bool,
    pub may_have_killed: bool,
    pub gated: bool,
    pub made_plan: bool,
    pub reviewed: bool,
    pub sent: Option<String>,
    pub reply: Option<String>,
    pub sent_back: Option<SentBack>,
    pub judged_before: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consultation: Option<Consultation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<Job>,
}

/// The one question that a turn may put to the agent's model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Consultation {
    /// A digest of the words that it is about.
    pub words: String,
    pub state: ConsultationState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ConsultationState {
    Awaited {
        until: Moment,
    },
    /// With the verdict's name.
    Answered(String),
    Failed,
}

/// How many questions a session has put to the model in the day that ends at `renews_at`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Allowance {
    pub spent: u32,
    pub renews_at: Moment,
}

/// A turn that nobody attends. Its task stands in for a person's request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Job {
    pub task: String,
    /// The promise for which it was sent back.
    pub promise: Option<LedgerEntry>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StageRecord {
    #[default]
    Running,
    Ended {
        judge_at: Moment,
    },
    Judged,
}

/// A draft that was refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SentBack {
    pub reason: Reason,
    pub draft: String,
    /// The host began another pass. Otherwise it ignored the refusal, and delivered the draft.
    pub honoured: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RequestRecord {
    pub text: String,
    pub route: Option<Route>,
    pub asks_to_wait: bool,
    #[serde(rename = "pushed")]
    pub nudged: bool,
}

/// A plan that the confirmation gate turned back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gated {
    pub title: String,
    pub items: BTreeSet<String>,
    pub turn: u64,
    pub at: Moment,
    /// The call as it was sent, so that a title is enough to confirm it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct EpochsRecord {
    pub current: Epoch,
    pub last_stop: Epoch,
    pub last_asked: Epoch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WakeRecord {
    pub route: Option<Route>,
    pub at: Moment,
}

impl Memory {
    /// The plans to restore with it.
    pub fn held(&self) -> &[PlanId] {
        &self.held
    }
}
