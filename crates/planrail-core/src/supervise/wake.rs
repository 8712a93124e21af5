//! The last wake that was asked of the host, so that its turn is known when it comes.

use crate::clock::{Moment, Now};
use crate::host::Timing;
use crate::plan::{Epoch, Route};
use crate::record::{Memory, WakeRecord};

#[derive(Debug)]
pub(super) enum Wakes {
    None,
    Awaited {
        wake: Wake,
        route: Option<Route>,
    },
    /// A turn has begun for it. Each of its tries can still bring another.
    Begun(Wake),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Wake {
    pub at: Moment,
    /// That of the request which it serves.
    pub epoch: Epoch,
}

/// Whose a wake's turn is.
pub(super) enum Claim {
    Ours {
        epoch: Epoch,
        route: Option<Route>,
    },
    /// Another try of ours, or another plugin's.
    Doubtful {
        epoch: Epoch,
    },
    Foreign,
}

impl Wakes {
    /// The host would merge a second wake into one that is still awaited, on one route.
    pub fn free_at(&self, timing: &Timing) -> Option<Moment> {
        if let Wakes::Awaited { wake, .. } = self { Some(wake.at + timing.wake) } else { None }
    }

    pub fn claim(&mut self, now: Now, timing: &Timing) -> Claim {
        let claim = match &*self {
            Wakes::Awaited { wake, .. } | Wakes::Begun(wake) if now.since(wake.at) >= timing.latest_wake => {
                Claim::Foreign
            }
            Wakes::Awaited { wake, route } => Claim::Ours { epoch: wake.epoch, route: route.clone() },
            Wakes::Begun(wake) => Claim::Doubtful { epoch: wake.epoch },
            Wakes::None => Claim::Foreign,
        };
        self.stop_waiting();
        claim
    }

    pub fn stop_waiting(&mut self) {
        if let Wakes::Awaited { wake, .. } = *self {
            *self = Wakes::Begun(wake);
        }
    }

    pub fn restore(memory: &Memory) -> Self {
        let wake = |at| Wake { at, epoch: memory.wake_epoch };
        match (&memory.woke, memory.last_wake) {
            (Some(WakeRecord { route, at }), _) => Wakes::Awaited { wake: wake(*at), route: route.clone() },
            (None, Some(at)) => Wakes::Begun(wake(at)),
            (None, None) => Wakes::None,
        }
    }

    pub fn write(&self, memory: &mut Memory) {
        if let Wakes::Awaited { wake, .. } | Wakes::Begun(wake) = self {
            (memory.last_wake, memory.wake_epoch) = (Some(wake.at), wake.epoch);
        }
        if let Wakes::Awaited { wake, route } = self {
            memory.woke = Some(WakeRecord { route: route.clone(), at: wake.at });
        }
    }
}
