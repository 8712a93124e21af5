//! The real adapter, engine and store, as a process that can die.

use planrail_core::SessionKey;
use planrail_core::steer::Session;
use planrail_engine::{Engine, Now};
use planrail_openclaw::sidecar::{Config, Gateway};
use planrail_store::Store;

pub const STORE: &str = "a store in memory does not fail";

/// It has one of the two.
pub struct Sidecar {
    gateway: Option<Gateway>,
    store: Option<Store>,
    /// By the engines that reloads have replaced since the start.
    earlier_commits: u64,
}

impl Sidecar {
    pub fn new(store: Store) -> Sidecar {
        Sidecar { gateway: None, store: Some(store), earlier_commits: 0 }
    }

    pub fn start(&mut self, configuration: &str, now: Now) {
        let config = Config::from_line(configuration.as_bytes()).expect("the configuration is sound");
        self.gateway = Some(Gateway::start(self.take_store(), config, now).expect(STORE));
        self.earlier_commits = 0;
    }

    /// Whatever was not stored is lost.
    pub fn die(&mut self) {
        self.store = Some(self.take_store());
    }

    /// As a host that starts a process for each event would.
    pub fn reload(&mut self, now: Now) {
        self.gateway().engine.flush(now).expect(STORE);
        self.earlier_commits = self.commits();
        let config = self.gateway().engine.host().clone();
        self.gateway = Some(Engine::resume(self.take_store(), config, now).expect(STORE).into());
    }

    pub fn is_up(&self) -> bool {
        self.gateway.is_some()
    }

    pub fn gateway(&mut self) -> &mut Gateway {
        self.gateway.as_mut().expect("the sidecar is up")
    }

    /// Since its start.
    pub fn commits(&self) -> u64 {
        self.earlier_commits + self.gateway.as_ref().map_or(0, |gateway| gateway.engine.commits())
    }

    /// In milliseconds of the steady clock.
    pub fn next_timer(&self) -> Option<i64> {
        Some(self.gateway.as_ref()?.engine.next_timer()?.as_millis() as i64)
    }

    pub fn loaded(&self, key: &SessionKey) -> Option<&Session> {
        self.gateway.as_ref()?.engine.loaded(key)
    }

    pub fn store(&self) -> &Store {
        self.gateway.as_ref().map(|gateway| gateway.engine.store()).or(self.store.as_ref()).expect("it has a store")
    }

    pub fn into_store(mut self) -> Store {
        self.take_store()
    }

    fn take_store(&mut self) -> Store {
        self.gateway.take().map(|gateway| gateway.engine.into_store()).or(self.store.take()).expect("it has a store")
    }
}
