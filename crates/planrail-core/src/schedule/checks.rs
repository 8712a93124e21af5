//! Witnessing checks. planrail runs none: it sees whoever does an item run the command, and how that ends.

use super::Schedule;
use super::workers::Worker;
use crate::host::{CheckOutcome, Tool};
use crate::kept::Kept;
use crate::plan::{Phase, Plan, Proof, Status};
use crate::record::{CheckRun, Witness};
use crate::{ExecutionId, ItemId};

const OUTPUT_CHARS: usize = 1_500;
/// Of the main agent's runs, which no worker's end clears away.
const RUNS_KEPT: usize = 64;

/// Why an item with a check is not done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unproven {
    NotRun,
    Running,
    Overtaken,
    Failed,
}

impl Witness {
    pub(super) fn proof(&self, check: &str) -> Result<Proof, Unproven> {
        match self.runs.get(check) {
            Some(CheckRun::Passed) => Ok(Proof::Passed),
            Some(CheckRun::Forbidden) => Ok(Proof::NoShell),
            None if self.lacks_shell => Ok(Proof::NoShell),
            None => Err(Unproven::NotRun),
            Some(CheckRun::Running { overtaken: false, .. }) => Err(Unproven::Running),
            Some(CheckRun::Running { .. } | CheckRun::Overtaken) => Err(Unproven::Overtaken),
            Some(CheckRun::Failed { .. }) => Err(Unproven::Failed),
        }
    }

    pub(super) fn output(&self, check: &str) -> Option<&str> {
        if let CheckRun::Failed { output } = self.runs.get(check)? { Some(output) } else { None }
    }

    fn vouches(&self) -> bool {
        self.runs.values().any(|run| matches!(run, CheckRun::Passed | CheckRun::Running { overtaken: false, .. }))
    }

    fn overtake(&mut self) {
        for run in self.runs.values_mut() {
            match run {
                CheckRun::Passed => *run = CheckRun::Overtaken,
                CheckRun::Running { overtaken, .. } => *overtaken = true,
                _ => {}
            }
        }
    }
}

/// Where `agent` is `None`, it is the main agent.
impl Schedule {
    /// A worker's is its item's. The main agent and a delegate can complete any item that may move.
    pub fn checks_of(&self, agent: Option<&ExecutionId>) -> Vec<String> {
        let of_plan = |plan: &Plan| {
            // A plan that has ended on a failure can still be put right.
            let is_active = plan.is_active();
            let is_to_do = |id: &ItemId| is_active || plan.items.get(id).is_some_and(|it| it.status == Status::Failed);
            let checks = plan.notes.items.iter().filter(|(item, _)| is_to_do(item) && !plan.needs_approval(item));
            checks.filter_map(|(_, notes)| notes.check.clone()).collect::<Vec<_>>()
        };
        let may_move = |plan: &&Plan| !plan.is_stopped() && !matches!(plan.phase, Phase::Proposed | Phase::Paused);
        match agent {
            Some(worker) if !self.is_delegate(worker) => self.check_of(worker).map(str::to_owned).into_iter().collect(),
            _ => self.plans().map(|plan| &**plan).filter(may_move).flat_map(of_plan).collect(),
        }
    }

    pub(super) fn check_of(&self, worker: &ExecutionId) -> Option<&str> {
        let plan = self.plan_of(worker)?;
        plan.check(plan.execution(worker)?.item.as_ref()?)
    }

    pub fn shell_known(&mut self, agent: Option<&ExecutionId>, has_shell: bool) {
        if self.witness_of(agent).is_some_and(|witness| witness.lacks_shell == has_shell) {
            self.edit_witness(agent).into_iter().for_each(|witness| witness.lacks_shell = !has_shell);
        }
    }

    pub fn witness_call(&mut self, agent: Option<&ExecutionId>, call: &str, tool: &Tool) {
        match &tool.check {
            Some(check) => {
                let Some(witness) = self.edit_witness(agent) else { return };
                if witness.runs.len() >= RUNS_KEPT {
                    witness.runs.retain(|_, run| matches!(run, CheckRun::Passed | CheckRun::Running { .. }));
                }
                witness.runs.insert(check.clone(), CheckRun::Running { call: call.to_owned(), overtaken: false });
            }
            None => self.witness_return(agent, tool),
        }
    }

    /// A call that ran beside a check can have made its change after it.
    pub fn witness_return(&mut self, agent: Option<&ExecutionId>, tool: &Tool) {
        if tool.check.is_none() && tool.kind.does_work() {
            self.witness_change(agent);
        }
    }

    /// What a subagent does also undoes the pass of the worker above it, and the main agent's of the same check.
    pub fn witness_change(&mut self, agent: Option<&ExecutionId>) {
        let root =
            agent.map(|id| self.plan_of(id).and_then(|plan| plan.root_of(id)).map_or(id, |root| &root.id).clone());
        if self.witness_of(root.as_ref()).is_some_and(Witness::vouches) {
            self.edit_witness(root.as_ref()).into_iter().for_each(Witness::overtake);
        }
        if let Some(root) = root.filter(|_| self.witness.vouches()) {
            match self.check_of(&root).map(str::to_owned) {
                Some(check) => _ = self.witness.edit().runs.remove(&check),
                None if self.is_delegate(&root) => self.witness.edit().overtake(),
                None => {}
            }
        }
    }

    pub fn check_ended(&mut self, agent: Option<&ExecutionId>, ended: &str, outcome: CheckOutcome) {
        let runs = self.edit_witness(agent).into_iter().flat_map(|witness| witness.runs.values_mut());
        for run in runs.filter(|run| matches!(run, CheckRun::Running { call, .. } if call == ended)) {
            *run = match &outcome {
                CheckOutcome::Passed if matches!(run, CheckRun::Running { overtaken: true, .. }) => CheckRun::Overtaken,
                CheckOutcome::Passed => CheckRun::Passed,
                CheckOutcome::Failed(output) => CheckRun::Failed { output: tail(output.trim()).to_owned() },
                CheckOutcome::Forbidden => CheckRun::Forbidden,
            };
        }
    }

    /// Whatever happened between two turns was not seen.
    pub fn forget_own_passes(&mut self) {
        if self.witness.runs.values().any(|run| !matches!(run, CheckRun::Running { .. })) {
            self.witness.edit().runs.retain(|_, run| matches!(run, CheckRun::Running { .. }));
        }
    }

    /// Events may have been lost, and a change among them. A worker whose report was taken had nothing left to do.
    pub(super) fn doubt_passes(&mut self) {
        let is_exposed =
            |worker: &Worker| worker.evidence().is_some_and(|it| it.report.is_none() && it.witness.vouches());
        let exposed = self.workers.iter().filter(|(_, worker)| is_exposed(worker)).map(|(id, _)| Some(id.clone()));
        for agent in exposed.chain(self.witness.vouches().then_some(None)).collect::<Vec<_>>() {
            self.edit_witness(agent.as_ref()).into_iter().for_each(Witness::overtake);
        }
    }

    pub(super) fn witness_of(&self, agent: Option<&ExecutionId>) -> Option<&Witness> {
        match agent {
            Some(id) => Some(&self.workers.get(id)?.evidence()?.witness),
            None => Some(&self.witness),
        }
    }

    fn edit_witness(&mut self, agent: Option<&ExecutionId>) -> Option<&mut Witness> {
        match agent {
            Some(id) => Some(&mut self.workers.edit().get_mut(id)?.evidence_mut()?.witness),
            None => Some(Kept::edit(&mut self.witness)),
        }
    }
}

fn tail(output: &str) -> &str {
    output.char_indices().nth_back(OUTPUT_CHARS - 1).map_or(output, |(at, _)| &output[at..])
}
