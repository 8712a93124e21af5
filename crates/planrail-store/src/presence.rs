//! Who works on a session, where, and whether they still live.
//!
//! - **A host** calls [`Transaction::attend`] whenever it may have news, and [`Transaction::leave`] at a clean end. It
//!   copies nothing into plans: those that the session has, and those that it makes later, get it from the store.
//! - **A reader** calls [`Store::sweep`] before it reads, which notices the owners that died without leaving.
//! - **A plan** that is read has `project()`, `attendance()` and `resume_command()`, and its view does the rest:
//!   Interrupted with stopped clocks, Running while the agent works, or waiting while it asks.
//! - **The steering rules** must not go by it. Hand them a plan through `Plan::without_attendance`.
//!
//! A change gives the session's open plans a new version and urgency, and makes their cards due. A session that nobody
//! ever attended has no attendance, and its plans stand as they were saved.

use std::path::{Path, PathBuf};

use planrail_core::plan::{Attendance, Doing};
use planrail_core::text::brief;
use planrail_core::{PlanId, SessionKey, Timestamp};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use crate::plans::project_key;
use crate::{Json, Process, Result, Store, Transaction, json, name};

const ASKING_CHARS: usize = 300;
/// Sessions a transaction, so that no other writer waits long.
const TAKEN_OVER_AT_ONCE: usize = 500;
const ATTENDED: &str = "SELECT session, presences.seen_at, owners.id, owners.doc, presences.doc
                        FROM presences CROSS JOIN owners ON owners.id = owner";

#[derive(Clone, Debug, PartialEq)]
pub struct Presence {
    /// The session is over when this ends. For a hook it is the agent, and not the hook's own process.
    pub process: Process,
    /// The program, for people to read, as in `Plan::source`.
    pub source: String,
    /// The folder that the work is in. With `None`, plans keep the one that they have.
    pub project: Option<PathBuf>,
    pub doing: Doing,
    /// The plan that its work is on. The session's others rest meanwhile. With `None`, the work is on them all.
    pub in_hand: Option<PlanId>,
    /// A command line that takes the session up again, quoted for a shell. It is shown once the process has gone.
    pub resume: Option<String>,
}

/// A session that waits for a permission or an answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AskingSession {
    pub session: SessionKey,
    pub source: String,
    pub project: Option<PathBuf>,
    /// What it asks for. `Language::asking` makes a sentence of it.
    pub words: String,
    pub since: Timestamp,
}

/// The stored format: a new field needs a default.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    source: String,
    project: Option<String>,
    doing: Doing,
    in_hand: Option<PlanId>,
    resume: Option<String>,
}

impl Presence {
    /// Resting, with no project and no command to resume.
    pub fn new(process: Process, source: &str) -> Presence {
        Presence {
            process,
            source: source.to_owned(),
            project: None,
            doing: Doing::Resting,
            in_hand: None,
            resume: None,
        }
    }

    fn record(&self) -> Record {
        Record {
            source: self.source.clone(),
            project: self.project.as_ref().map(|folder| folder.to_string_lossy().into_owned()),
            doing: match &self.doing {
                Doing::Asking(words) => Doing::Asking(brief(words, ASKING_CHARS)),
                doing => doing.clone(),
            },
            in_hand: self.in_hand.clone(),
            resume: self.resume.clone(),
        }
    }
}

impl Record {
    fn doing_for(&self, plan: &PlanId) -> Doing {
        match (&self.doing, &self.in_hand) {
            (Doing::Working, Some(other)) if other != plan => Doing::Resting,
            (doing, _) => doing.clone(),
        }
    }
}

impl Store {
    /// `None` once its process has left, or a sweep has found it dead.
    pub fn presence(&self, session: &SessionKey) -> Result<Option<Presence>> {
        Ok(self.attended("WHERE session = ?", [session.as_str()])?.pop().map(|(_, _, presence)| presence))
    }

    /// Whether [`Transaction::attend`] would change nothing, which spares its caller the write lock.
    pub fn is_attended_so(&self, session: &SessionKey, presence: &Presence) -> Result<bool> {
        let sql = "SELECT doc FROM presences WHERE session = ? AND owner = ?";
        Ok(self.row(sql, [session.as_str(), &presence.process.key()], |row| json(row, 0))? == Some(presence.record()))
    }

    /// Those that it attends and has not left. The one that changed last is first.
    pub fn sessions_of(&self, process: &Process) -> Result<Vec<SessionKey>> {
        let sql = "SELECT session FROM presences WHERE owner = ? ORDER BY seen_at DESC";
        self.rows(sql, [process.key()], |row| name(row, 0))
    }

    /// The sessions that wait for a permission or an answer and have no open plan to say so, the longest wait first.
    /// With `project`, only those in that folder or below it.
    pub fn sessions_that_ask(&self, project: Option<&Path>) -> Result<Vec<AskingSession>> {
        let selection = "WHERE asks AND NOT EXISTS (
                             SELECT 1 FROM plans INDEXED BY open_plans WHERE plans.session = presences.session AND urgency < 3
                         ) ORDER BY presences.seen_at";
        let within = project.map(project_key);
        let asking = self.attended(selection, [])?.into_iter().filter_map(|(session, since, presence)| {
            let Presence { source, project, doing: Doing::Asking(words), .. } = presence else { return None };
            let project = project.map(|folder| PathBuf::from(project_key(&folder)));
            let is_within = |within| project.as_ref().is_some_and(|folder| folder.starts_with(within));
            within.as_ref().is_none_or(is_within).then_some(AskingSession { session, source, project, words, since })
        });
        Ok(asking.collect())
    }

    /// For a host that owns all the sessions whose key begins with `prefix`, as it starts. It attends those that have an
    /// open plan, and what earlier processes said of the others is forgotten. Those that it attends already are left alone.
    pub fn take_over(&self, prefix: &str, presence: &Presence, now: Timestamp) -> Result<()> {
        let sql = "SELECT session, max(is_open) FROM (
                       SELECT session, 1 AS is_open FROM plans INDEXED BY open_plans
                       WHERE urgency < 3 AND session > ?1 AND session < ?1 || char(127)
                       UNION ALL SELECT session, 0 FROM presences WHERE session > ?1 AND session < ?1 || char(127)
                   ) AS found WHERE NOT EXISTS (SELECT 1 FROM presences WHERE session = found.session AND owner = ?2)
                   GROUP BY session";
        let sessions: Vec<(SessionKey, bool)> =
            self.rows(sql, [prefix, &presence.process.key()], |row| Ok((name(row, 0)?, row.get(1)?)))?;
        sessions.chunks(TAKEN_OVER_AT_ONCE).try_for_each(|batch| {
            self.write(|write| {
                batch.iter().try_for_each(|(session, has_open_plan)| match has_open_plan {
                    true => write.attend(session, presence, now),
                    false => write.execute("DELETE FROM presences WHERE session = ?", [session.as_str()]).map(drop),
                })
            })
        })
    }

    /// Of one of a session's plans, with the command that resumes the session.
    pub(crate) fn attendance(
        &self,
        session: &SessionKey,
        plan: &PlanId,
    ) -> Result<Option<(Attendance, Option<String>)>> {
        let sql = "SELECT owner, seen_at, doc FROM presences WHERE session = ?";
        let read = |row: &Row| Ok((row.get::<_, Option<String>>(0)?, Timestamp(row.get(1)?), json::<Record>(row, 2)?));
        let Some((owner, seen_at, record)) = self.row(sql, [session.as_str()], read)? else { return Ok(None) };
        let attendance = match owner {
            None => Attendance::Gone(seen_at),
            Some(owner) if self.is_known_dead(&owner) => Attendance::Gone(self.last_sign_of_life(session, &owner)?),
            Some(_) => Attendance::Present(record.doing_for(plan)),
        };
        Ok(Some((attendance, record.resume)))
    }

    fn attended(
        &self,
        selection: &str,
        params: impl rusqlite::Params,
    ) -> Result<Vec<(SessionKey, Timestamp, Presence)>> {
        let rows = self.rows(&format!("{ATTENDED} {selection}"), params, |row| {
            let Record { source, project, doing, in_hand, resume } = json(row, 4)?;
            let project = project.map(Into::into);
            let presence = Presence { process: json(row, 3)?, source, project, doing, in_hand, resume };
            let is_alive = !self.is_known_dead(&row.get::<_, String>(2)?);
            Ok(is_alive.then_some((name(row, 0)?, Timestamp(row.get(1)?), presence)))
        })?;
        Ok(rows.into_iter().flatten().collect())
    }
}

impl Transaction<'_> {
    /// Says that a process works on the session, in the place of any other. It writes nothing if that is known.
    pub fn attend(&self, session: &SessionKey, presence: &Presence, now: Timestamp) -> Result<()> {
        if self.is_attended_so(session, presence)? {
            return Ok(());
        }
        let (owner, record) = (presence.process.key(), presence.record());
        let sql = "INSERT INTO owners (id, seen_at, doc) VALUES (?1, ?2, ?3)
                   ON CONFLICT (id) DO UPDATE SET doc = ?3 WHERE doc != ?3";
        self.execute(sql, params![owner, now.0, Json(&presence.process)])?;
        let project = presence.project.as_deref().map(project_key);
        let sql = "UPDATE plans SET project = ?2 WHERE session = ?1 AND ?2 IS NOT NULL
                   AND NOT EXISTS (SELECT 1 FROM presences WHERE session = ?1 AND project = ?2)
                   AND (project IS NULL OR urgency < 3)";
        self.execute(sql, params![session.as_str(), project])?;
        let sql = "INSERT INTO presences (session, owner, project, asks, seen_at, doc) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                   ON CONFLICT (session) DO UPDATE
                   SET owner = ?2, project = coalesce(?3, project), asks = ?4, seen_at = ?5, doc = ?6";
        let asks = matches!(record.doing, Doing::Asking(_));
        self.execute(sql, params![session.as_str(), owner, project, asks, now.0, Json(record)])?;
        self.forget_idle_owners()?;
        self.restate_open_plans(session)
    }

    /// Says that nobody works on the session any more, which interrupts its unfinished plans. It goes whoever attends:
    /// where another process may have taken the session over, look at [`Store::presence`] first.
    pub fn leave(&self, session: &SessionKey, now: Timestamp) -> Result<()> {
        let sql = "UPDATE presences SET owner = NULL, asks = 0, seen_at = ? WHERE session = ? AND owner IS NOT NULL";
        match self.execute(sql, params![now.0, session.as_str()])? {
            0 => Ok(()),
            _ => self.forget_idle_owners().and_then(|()| self.restate_open_plans(session)),
        }
    }

    /// So that a sweep looks only at processes that attend something.
    fn forget_idle_owners(&self) -> Result<()> {
        self.execute("DELETE FROM owners WHERE NOT EXISTS (SELECT 1 FROM presences WHERE owner = owners.id)", [])
            .map(drop)
    }

    /// Forgets up to `limit` sessions that were left before `cutoff`, and have no plan.
    pub(crate) fn prune_presences(&self, cutoff: Timestamp, limit: u32) -> Result<usize> {
        let sql = "DELETE FROM presences WHERE session IN (
                       SELECT session FROM presences WHERE owner IS NULL AND seen_at < ?
                       AND NOT EXISTS (SELECT 1 FROM plans WHERE plans.session = presences.session) LIMIT ?)";
        self.execute(sql, params![cutoff.0, limit])
    }
}
