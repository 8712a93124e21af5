//! Closing links whose file has been replaced, without waiting for their next use.
//!
//! When a backup is copied over the file, an old connection gets in the way of new ones. In its own process they would
//! share its index of the old log, and in others they could not get the lock that puts the backup in WAL mode.

use std::path::Path;
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::Duration;

use super::watch::Watch;
use super::{Slot, lock};
use crate::{Error, Result};

/// Well within the time that another process waits for a lock.
const LOOK_EVERY: Duration = Duration::from_secs(2);

/// Every link of this process that has a file.
static LINKS: Mutex<Vec<(Weak<Watch>, Weak<Slot>)>> = Mutex::new(Vec::new());

pub fn look_after(watch: &Arc<Watch>, slot: &Arc<Slot>) {
    static LOOKOUT: Once = Once::new();
    lock(&LINKS).push((Arc::downgrade(watch), Arc::downgrade(slot)));
    LOOKOUT.call_once(|| {
        std::thread::spawn(|| {
            loop {
                std::thread::sleep(LOOK_EVERY);
                // One that is in use is closed in a later round.
                let _ = close(|_| true);
            }
        });
    });
}

/// Closes the outdated links to the paths that are `meant`. It is an error if one is in use.
pub fn close(meant: impl Fn(&Path) -> bool) -> Result<()> {
    let links = {
        let mut links = lock(&LINKS);
        links.retain(|(watch, _)| watch.strong_count() > 0);
        links.clone()
    };
    let mut outcome = Ok(());
    for (watch, slot) in links {
        let is_outdated = |watch: &Arc<Watch>| meant(&watch.path) && !watch.is_current();
        let Some(path) = watch.upgrade().filter(is_outdated).map(|watch| watch.path.clone()) else { continue };
        if let Some(Ok(mut idle)) = slot.upgrade().as_deref().map(Slot::try_lock) {
            idle.take_if(|link| !link.is_current());
        }
        if watch.strong_count() > 0 {
            outcome = Err(Error::Locked(path));
        }
    }
    outcome
}
