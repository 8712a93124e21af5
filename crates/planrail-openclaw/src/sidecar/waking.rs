//! How a session is woken, and for whom.

use planrail_core::SessionKey;
use planrail_core::plan::Route;
use planrail_engine::{Engine, Host};
use serde::Serialize;

use super::config::Config;

pub struct Waking<'a> {
    pub direct: Direct,
    /// The routes of all whose work that turn could take up.
    pub requesters: Vec<&'a Route>,
}

/// When the shim runs the turn itself. A heartbeat waits until no other chat or job is busy, but spawns in it are surer.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Direct {
    Never,
    AfterHeartbeat,
    AtOnce,
}

impl<'a> Waking<'a> {
    pub fn of(engine: &'a Engine<Config>, session: &SessionKey) -> Self {
        let plans = || engine.loaded(session).into_iter().flat_map(|session| session.plans());
        let direct = match engine.host().description(session).abilities.starts_workers {
            false => Direct::Never,
            true if plans().next().is_some() && plans().all(|plan| plan.needs_no_spawn()) => Direct::AtOnce,
            true => Direct::AfterHeartbeat,
        };
        Waking { direct, requesters: engine.loaded(session).into_iter().flat_map(|it| it.routes_of_plans()).collect() }
    }
}
