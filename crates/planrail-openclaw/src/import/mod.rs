//! Brings in the plan files of the earlier planning plugin, and Qwen Code's todo files. It only ever reads them.

mod file;
mod find;
mod sessions;

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use planrail_core::plan::{Diff, Entry, Fact, Items, Mode, Phase, Plan};
use planrail_core::text::one_line;
use planrail_core::{PlanId, Timestamp, limits};
use planrail_store::{Store, Transaction};

pub use find::default_folders;
pub use sessions::unclaimed_session;

/// Files a transaction. A running gateway waits for the store no longer than one of these takes.
const BATCH: usize = 200;
/// Large plans end a transaction sooner, so that few of them are in memory at once.
const BATCH_BYTES: usize = 1 << 20;

/// What became of each file.
#[derive(Debug, Default)]
pub struct Report {
    pub imported: usize,
    /// The file had changed since it was imported, and the stored plan had not.
    pub updated: usize,
    /// Imported before, or an older copy of another file.
    pub known: usize,
    pub empty: usize,
    pub failures: Vec<Failure>,
}

#[derive(Debug)]
pub struct Failure {
    pub path: PathBuf,
    pub cause: String,
}

/// Imports every plan file in or under `places`, and goes on past a bad one. `progress` gets files done and files found.
pub fn import(
    store: &Store,
    places: &[impl AsRef<Path>],
    mut progress: impl FnMut(usize, usize),
) -> planrail_store::Result<Report> {
    let (mut files, failures) = find::plan_files(places);
    let mut report = Report { failures, ..Report::default() };
    let mut keys = sessions::Keys::default();
    // Where both layouts hold a plan, the first one's file is the older, whatever its times say.
    files.sort_by_key(|path| find::has_first_layout(path));
    let mut in_later_layout: HashSet<PlanId> = HashSet::new();
    let (mut plans, mut bytes) = (Vec::new(), 0);
    for (path, done) in files.iter().zip(1_usize..) {
        let held = plans.len();
        match file::read(path, &mut keys) {
            Err(error) => report.failures.push(Failure { path: path.clone(), cause: format!("{error:#}") }),
            Ok(None) => report.empty += 1,
            Ok(Some(plan)) if !find::has_first_layout(path) => {
                in_later_layout.insert(plan.id.clone());
                plans.push(plan);
            }
            Ok(Some(plan)) if in_later_layout.contains(&plan.id) => report.known += 1,
            Ok(Some(plan)) => plans.push(plan),
        }
        bytes += plans[held..].iter().map(|plan| limits::plan_bytes(&plan.items)).sum::<usize>();
        if done.is_multiple_of(BATCH) || done == files.len() || bytes >= BATCH_BYTES {
            let now = planrail_store::now();
            store.write(|write| plans.drain(..).try_for_each(|plan| save(write, plan, now, &mut report)))?;
            bytes = 0;
            progress(done, files.len());
        }
    }
    Ok(report)
}

fn save(write: &Transaction<'_>, mut plan: Plan, now: Timestamp, report: &mut Report) -> planrail_store::Result<()> {
    let stored = write.plan(&plan.id)?;
    let diff = Diff::between(stored.as_ref().map_or(&Items::default(), |stored| &stored.items), &plan.items);
    match stored {
        None => report.imported += 1,
        Some(stored) if is_untouched(&stored) && plan.updated_at > stored.updated_at && !diff.is_empty() => {
            (plan.session, plan.created_at, plan.revision) = (stored.session, stored.created_at, stored.revision + 1);
            report.updated += 1;
        }
        Some(_) => {
            report.known += 1;
            return Ok(());
        }
    }
    write.save_plan(&plan)?;
    // Dated today, so that an old plan is kept for a whole retention period after its import.
    write.record(&Entry { plan: plan.id, at: now, fact: Fact::Revised { revision: plan.revision, diff } })
}

/// Once its session has taken a plan up, the store knows better than the file.
fn is_untouched(plan: &Plan) -> bool {
    plan.mode == Mode::Observed || plan.phase == Phase::Dormant
}

impl Report {
    /// No plan file was found.
    pub fn is_blank(&self) -> bool {
        self.imported + self.updated + self.known + self.empty + self.failures.len() == 0
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Imported {} plan{}", self.imported, if self.imported == 1 { "" } else { "s" })?;
        let others = [
            (self.updated, "updated"),
            (self.known, "already there"),
            (self.empty, "empty"),
            (self.failures.len(), "could not be read"),
        ];
        others.iter().filter(|(count, _)| *count > 0).try_for_each(|(count, what)| write!(f, "; {count} {what}"))?;
        write!(f, ".")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", one_line(&self.path.to_string_lossy()), one_line(&self.cause))
    }
}
