//! Which of a session's plans the page needs. However many there are, it reads only the current one and the one that
//! is open in the dialog.

use planrail_acp::client::Client;
use planrail_core::plan::{Phase, Plan};
use planrail_store::{Heading, Result};

use crate::pages::Canvas;

const EARLIER_PLANS: usize = 5;

pub struct Plans {
    pub current: Option<Plan>,
    /// The latest first.
    pub earlier: Vec<Heading>,
}

pub fn read(canvas: &Canvas<'_>, client: &Client) -> Result<Plans> {
    let watched = client.watch();
    let keys = {
        let dialogue = watched.borrow();
        Vec::from_iter(dialogue.session_keys().zip(dialogue.hook_keys()).flat_map(<[_; 2]>::from))
    };
    let mut headings = Vec::new();
    for key in keys.iter().rev() {
        if headings.len() <= EARLIER_PLANS {
            let store = canvas.site.store();
            // The hooks follow some agents through a change of id.
            let root = store.root_of(key)?;
            headings.extend(store.headings(root.as_ref().unwrap_or(key), EARLIER_PLANS as u32 + 1)?);
        }
    }
    let written_last = client.current_plan().map(|id| canvas.plan(&id)).transpose()?.flatten();
    let current = match (written_last, headings.iter().max_by_key(|heading| heading.recency)) {
        (None, Some(latest)) => canvas.plan(&latest.id)?,
        (written_last, _) => written_last,
    };
    let current = current.filter(|plan| plan.phase != Phase::Cleared);
    headings.retain(|heading| current.as_ref().is_none_or(|plan| plan.id != heading.id));
    headings.truncate(EARLIER_PLANS);
    Ok(Plans { current, earlier: headings })
}
