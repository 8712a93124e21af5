//! What a plan knows of whoever works on it. The store fills it in with each read. It is never saved with the plan.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Plan;
use crate::Timestamp;

/// What a session's agent is doing, as far as its host can tell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doing {
    /// A turn is under way.
    Working,
    /// It is between turns, or its host does not say.
    #[default]
    Resting,
    /// It waits for a permission or an answer. The text says in a few words for what, and may be empty.
    Asking(String),
}

/// Whether a process works on a plan's session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attendance {
    Present(Doing),
    /// It left or died. The time is its last sign of life.
    Gone(Timestamp),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Whereabouts {
    project: Option<PathBuf>,
    attendance: Option<Attendance>,
    resume: Option<String>,
}

/// A plan is the same plan whoever attends it.
impl PartialEq for Whereabouts {
    fn eq(&self, _: &Whereabouts) -> bool {
        true
    }
}

impl Plan {
    /// The folder that the work is in.
    pub fn project(&self) -> Option<&Path> {
        self.provenance.whereabouts.project.as_deref()
    }

    /// `None` if no process has ever said that it works on the plan's session.
    pub fn attendance(&self) -> Option<&Attendance> {
        self.provenance.whereabouts.attendance.as_ref()
    }

    /// The command line that takes up its session again, for people to copy. planrail never runs it.
    pub fn resume_command(&self) -> Option<&str> {
        self.provenance.whereabouts.resume.as_deref()
    }

    pub fn set_project(&mut self, project: Option<PathBuf>) {
        self.provenance.whereabouts.project = project;
    }

    pub fn set_attendance(&mut self, attendance: Attendance, resume: Option<String>) {
        let whereabouts = &mut self.provenance.whereabouts;
        (whereabouts.attendance, whereabouts.resume) = (Some(attendance), resume);
    }

    /// As the steering rules must hold it. They go by events, and keep a plan for longer than its attendance is true.
    pub fn without_attendance(mut self) -> Plan {
        self.provenance.whereabouts.attendance = None;
        self
    }

    /// The last sign of life of an owner that has left or died.
    pub fn deserted_at(&self) -> Option<Timestamp> {
        match self.attendance()? {
            Attendance::Gone(at) => Some(self.updated_at.max(*at)),
            Attendance::Present(_) => None,
        }
    }
}
