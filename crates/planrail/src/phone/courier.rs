//! The courier's process: one at a time, with the config as it is now.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use planrail_chat::phone::{self, End, Order, Phone};
use planrail_store::Store;

use super::desk::{Desk, Party};
use super::launch::{self, Launcher, Stage};
use super::{Problem, config};

/// An editor can leave the config empty or missing for a moment as it saves.
const ROUNDS_TO_BELIEVE: u32 = 2;

pub fn carry(stage: Option<Stage>) -> Result<()> {
    let desk = &Desk::find()?;
    let failure =
        |text: String| Problem::new(text, "Run `planrail courier` in a terminal to see whether it still fails.");
    match stage {
        Some(Stage::Launcher) => {
            Launcher::new().start_detached(desk).err().into_iter().for_each(|it| desk.note(Party::Courier, Some(it)));
            return Ok(());
        }
        Some(Stage::Detached) => launch::leave_session(),
        None if desk.has_courier() => bail!("a courier runs already"),
        None => drop(present(desk)?.ok_or_else(|| anyhow!("{} has no [phone] that is on", desk.config().display()))?),
    }
    let outcome = std::panic::catch_unwind(|| serve(desk)).unwrap_or_else(|_| Err(anyhow!("it crashed")));
    outcome.inspect_err(|error| desk.note(Party::Courier, Some(failure(format!("{error:#}")))))
}

fn serve(desk: &Desk) -> Result<()> {
    while let Ok(Some(phone)) = present(desk) {
        let Some(lock) = desk.take_over()? else { break };
        let store = Store::open(&desk.home)?;
        desk.note(Party::Courier, None);
        let mut doubts = 0;
        let end = phone::serve(&store, phone.clone(), || {
            doubts = if present(desk).is_ok_and(|now| now.as_ref() == Some(&phone)) { 0 } else { doubts + 1 };
            match doubts {
                ROUNDS_TO_BELIEVE.. => Order::Leave,
                0 if !desk.has_company() => Order::LeaveIfIdle,
                _ => Order::Stay,
            }
        })?;
        // Whoever came while the lock was held has left its work to this process. So the last look comes after this.
        drop(lock);
        let goes_on = match end {
            End::Idle => desk.has_company() || phone::is_behind(&store)?,
            End::Ordered => true,
            End::Refused => false,
        };
        if !goes_on {
            break;
        }
    }
    Ok(())
}

fn present(desk: &Desk) -> Result<Option<Arc<Phone>>> {
    let phone = config::read(desk).and_then(|config| config.map(|config| config.phone()).transpose());
    phone.map_err(|Problem { text, fix }| anyhow!("{text}. {fix}"))
}
