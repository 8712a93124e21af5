//! What people have asked for and stopped, from which every grant comes.

use crate::clock::Moment;
use crate::grant::{Grant, Holder, Rights};
use crate::host::Sender;
use crate::plan::{Epoch, Route};
use crate::record::{EpochsRecord, Memory, RequestRecord};

#[derive(Debug, Default)]
pub(super) struct Consent {
    current: Epoch,
    /// The epoch that the last stop of the whole session began.
    last_stop: Epoch,
    /// The epoch in which a person last wrote or gave a command.
    last_asked: Epoch,
    request: Request,
    heard: Option<HeardStop>,
    /// A turn was interrupted, and no person has written or given a command since.
    broken_off: bool,
}

/// What a person last wrote.
#[derive(Clone, Debug, Default)]
pub(super) struct Request {
    pub text: String,
    pub route: Option<Route>,
    pub asks_to_wait: bool,
}

/// A stop that no turn has followed. It may yet explain a kill.
#[derive(Clone, Debug)]
pub(super) struct HeardStop {
    pub at: Moment,
    /// Who gave it, if it was not heard in this session.
    pub elsewhere_from: Option<Sender>,
}

impl Consent {
    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn heard(&self) -> Option<&HeardStop> {
        self.heard.as_ref()
    }

    pub fn rights(&self, grants: Vec<Grant>) -> Rights {
        Rights { grants, last_stop: self.last_stop }
    }

    /// The agent acts on what was last asked, so after a stop it has nothing to act on until somebody asks again.
    pub fn grant(&self, holder: Holder) -> Grant {
        Grant { epoch: if holder == Holder::Agent { self.last_asked } else { self.current }, holder }
    }

    pub fn agents_rights(&self) -> Rights {
        self.rights(vec![self.grant(Holder::Agent)])
    }

    pub fn person_wrote(&mut self, request: Request) {
        // The host starts no turn for a stop that it obeys, so a kill from here on has another cause.
        (self.last_asked, self.request, self.heard) = (self.current, request, None);
        self.broken_off = false;
    }

    pub fn person_commanded(&mut self) {
        (self.last_asked, self.broken_off) = (self.current, false);
    }

    pub fn break_off(&mut self) {
        self.broken_off = true;
    }

    pub fn is_broken_off(&self) -> bool {
        self.broken_off
    }

    /// Whether a person's message would be the first since a stop or an interruption.
    pub fn awaits_request(&self) -> bool {
        self.last_asked < self.current || self.broken_off
    }

    /// Begins the epoch for a stop, a hold or a request for approval.
    pub fn next_epoch(&mut self) -> Epoch {
        self.current = self.current.next();
        self.current
    }

    /// The stop that began this epoch is of the whole session.
    pub fn stop_session(&mut self) {
        self.last_stop = self.current;
    }

    pub fn hear(&mut self, stop: HeardStop) {
        self.heard = Some(stop);
    }

    pub fn forget_request(&mut self) {
        self.request = Request::default();
    }

    /// A plan from another session may have been stopped in an epoch that this one has not reached.
    pub fn catch_up(&mut self, epoch: Epoch) {
        self.current = self.current.max(epoch);
    }

    pub fn restore(memory: &Memory) -> Self {
        let stopped = if memory.halted { Epoch::default().next() } else { Epoch::default() };
        let format_1 = EpochsRecord { current: stopped, last_stop: stopped, last_asked: Epoch::default() };
        let EpochsRecord { current, last_stop, last_asked } = memory.epochs.unwrap_or(format_1);
        let RequestRecord { text, route, asks_to_wait, .. } = memory.request.clone();
        let heard = memory.stop_heard_at.map(|at| HeardStop { at, elsewhere_from: memory.stop_heard_from.clone() });
        let request = Request { text, route, asks_to_wait };
        Consent { current, last_stop, last_asked, request, heard, broken_off: memory.broken_off }
    }

    pub fn write(&self, memory: &mut Memory) {
        let Consent { current, last_stop, last_asked, .. } = *self;
        let Request { text, route, asks_to_wait } = self.request.clone();
        memory.epochs = Some(EpochsRecord { current, last_stop, last_asked });
        memory.request = RequestRecord { text, route, asks_to_wait, nudged: memory.request.nudged };
        memory.broken_off = self.broken_off;
        memory.stop_heard_at = self.heard.as_ref().map(|heard| heard.at);
        memory.stop_heard_from = self.heard.as_ref().and_then(|heard| heard.elsewhere_from.clone());
    }
}
