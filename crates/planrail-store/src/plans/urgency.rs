//! A plan's place in a list: those that need a person, those that run, the idle, and those that have ended.

use planrail_core::SessionKey;
use planrail_core::plan::{Attendance, Execution, Phase, Plan};
use planrail_core::view::Standing;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::{Result, Transaction};

const NEEDS_PERSON: u8 = 0;
const RUNS: u8 = 1;
const IDLE: u8 = 2;
pub(crate) const ENDED: u8 = 3;

/// The urgency of an observed plan, which its executions affect only by whether any runs. Attendance is left out.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Urgencies {
    pub idle: u8,
    pub running: u8,
}

/// All that a plan's urgency depends on, but for who attends its session.
#[derive(Clone, Copy)]
pub enum Urgency {
    Open(u8),
    /// Its steps have ended, and only a subagent keeps it running.
    Lingering,
    /// No attendance changes it.
    Fixed(u8),
}

impl Urgency {
    pub fn of(plan: &Plan) -> Urgency {
        match rank(Standing::unattended(plan)) {
            rank if plan.phase == Phase::Dormant => Urgency::Fixed(rank),
            RUNS if !plan.is_active() => Urgency::Lingering,
            rank => Urgency::Open(rank),
        }
    }

    pub fn attended(self, attendance: Option<&Attendance>) -> u8 {
        let standing = match self {
            // Not `ENDED`: with its owner back, its subagent may turn out to run still.
            Urgency::Lingering if matches!(attendance, Some(Attendance::Gone(_))) => return IDLE,
            Urgency::Open(RUNS) | Urgency::Lingering => Standing::Running,
            Urgency::Open(IDLE) => Standing::Idle,
            Urgency::Open(rank) | Urgency::Fixed(rank) => return rank,
        };
        rank(standing.attended(attendance))
    }
}

impl Urgencies {
    pub fn of(list: Plan) -> Urgencies {
        let mut plan = Plan { executions: Vec::new(), ..list };
        let idle = rank(Standing::unattended(&plan));
        plan.executions.push(Execution::start("".into(), "", plan.updated_at));
        Urgencies { idle, running: rank(Standing::unattended(&plan)) }
    }

    pub fn when(self, any_runs: bool) -> Urgency {
        match (any_runs, self.idle, self.running) {
            (_, IDLE, IDLE) => Urgency::Fixed(IDLE),
            (true, ENDED, RUNS) => Urgency::Lingering,
            (true, _, rank) | (false, rank, _) => Urgency::Open(rank),
        }
    }
}

impl Transaction<'_> {
    /// After a change of attendance. Their dates stay, since nothing has happened to the plans themselves.
    pub(crate) fn restate_open_plans(&self, session: &SessionKey) -> Result<()> {
        for plan in self.open_plans(session)? {
            // Closing one is for its rules, which must still find it among the open.
            let urgency = Urgency::of(&plan).attended(plan.attendance()).min(IDLE);
            let sql = "UPDATE plans SET urgency = ?, version = (SELECT max(version) + 1 FROM plans) WHERE id = ?";
            self.execute(sql, params![urgency, plan.id.as_str()])?;
            self.execute("UPDATE cards SET changes = changes + 1 WHERE plan = ?", [plan.id.as_str()])?;
        }
        Ok(())
    }
}

fn rank(standing: Standing) -> u8 {
    match standing {
        _ if standing.needs_person() => NEEDS_PERSON,
        Standing::Running => RUNS,
        _ if standing.has_ended() => ENDED,
        _ => IDLE,
    }
}
