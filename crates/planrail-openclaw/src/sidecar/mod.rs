//! The process that the shim keeps: JSON Lines in on standard input, answers and effects out on standard output.
//!
//! A message is handled on the thread that read it. A second thread serves the deadlines, under the same lock.

mod address;
mod config;
pub(crate) mod dispatch;
mod gateway;
mod keys;
mod presence;
mod repeating;
mod slash;
#[cfg(test)]
mod tests;
mod waking;
mod wire;

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
#[doc(hidden)]
pub use config::Config;
#[cfg(test)]
pub(crate) use config::{Own, Shared};
#[doc(hidden)]
pub use gateway::Gateway;
use planrail_chat::Courier;
use planrail_core::limits::MESSAGE_BYTES;
use planrail_engine::Now;
use wire::{Body, Message};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// How long the sidecar of a gateway that has just died may take to leave.
const HANDOVER: Duration = Duration::from_secs(10);
/// Each call makes the courier read every card that is due. Its own poll finds the last change of a burst.
const CALL_COURIER_EVERY: Duration = Duration::from_millis(20);
const LAST_CARDS: Duration = Duration::from_secs(2);

/// The gateway's adapter, with its clocks and the two ways out: the pipe and the courier.
struct Sidecar {
    gateway: Gateway,
    courier: Courier,
    started: Instant,
    courier_called: Option<Instant>,
}

/// Serves the shim until it closes the pipe.
pub fn run() -> Result<()> {
    // A panic on any thread ends the process, so that the shim starts a sound one.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("{panic}");
        std::process::exit(101);
    }));
    let mut input = io::stdin().lock();
    let mut line = Vec::new();
    input.read_until(b'\n', &mut line)?;
    let Ok(Message { body: Body::Configure(config), .. }) = serde_json::from_slice(&line) else {
        bail!("the sidecar is started by the OpenClaw plugin. Run `planrail install openclaw`.");
    };
    ensure!(
        config.version == VERSION,
        "the plugin is version {} and its binary is {VERSION}. Run `planrail install openclaw` again.",
        config.version
    );
    let home = planrail_store::home()?;
    let store = planrail_store::Store::open(&home)?;
    let _ownership = own_sessions(&home)?;
    let sidecar = Mutex::new(Some(Sidecar::start(store, &home, Config::read(*config)?)?));
    planrail_store::prune_daily();

    let deadline_moved = Condvar::new();
    std::thread::scope(|scope| {
        scope.spawn(|| serve_deadlines(&sidecar, &deadline_moved));
        let served = serve_messages(&mut input, &sidecar, &deadline_moved);
        let ended = lock(&sidecar).take();
        deadline_moved.notify_one();
        ended.into_iter().for_each(Sidecar::shut_down);
        served
    })
}

fn serve_messages(input: &mut impl BufRead, sidecar: &Mutex<Option<Sidecar>>, deadline_moved: &Condvar) -> Result<()> {
    let mut line = Vec::new();
    loop {
        line.clear();
        line.shrink_to(1 << 16);
        if input.take(MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() > MESSAGE_BYTES && line.last() != Some(&b'\n') {
            input.skip_until(b'\n')?;
        }
        let message = wire::read(&line);
        if let Some(sidecar) = &mut *lock(sidecar) {
            let before = sidecar.gateway.engine.next_tick();
            sidecar.gateway.receive(message, now(sidecar.started));
            sidecar.send();
            if sidecar.gateway.engine.next_tick() < before {
                deadline_moved.notify_one();
            }
        }
    }
}

fn serve_deadlines(shared: &Mutex<Option<Sidecar>>, deadline_moved: &Condvar) {
    let mut guard = lock(shared);
    while let Some(sidecar) = &mut *guard {
        // Even with work left over, the lock is let go for long enough that a waiting message gets it.
        let wait = sidecar.gateway.tick(now(sidecar.started)).max(Duration::from_millis(1));
        sidecar.send();
        guard = deadline_moved.wait_timeout(guard, wait).unwrap_or_else(PoisonError::into_inner).0;
    }
}

impl Sidecar {
    fn start(store: planrail_store::Store, home: &Path, config: Config) -> Result<Sidecar> {
        let (started, chat) = (Instant::now(), config.courier());
        let gateway = Gateway::start(store, config, now(started))?;
        Ok(Sidecar { gateway, courier: Courier::spawn(home, chat)?, started, courier_called: None })
    }

    fn send(&mut self) {
        self.gateway.take_chat_config().into_iter().for_each(|config| self.courier.configure(config));
        if self.gateway.engine.take_mail() && self.courier_called.is_none_or(|at| at.elapsed() >= CALL_COURIER_EVERY) {
            self.courier_called = Some(Instant::now());
            self.courier.nudge();
        }
        // A closed pipe means that the gateway has gone, which the reading side is about to see.
        let _ = io::stdout().write_all(&self.gateway.take_lines());
    }

    fn shut_down(mut self) {
        if let Err(cause) = self.gateway.engine.flush(now(self.started)) {
            tracing::warn!("{cause}");
        }
        self.gateway.pipe_closed(now(self.started));
        self.courier.shutdown(LAST_CARDS);
    }
}

fn now(started: Instant) -> Now {
    Now { wall: planrail_store::now(), steady: started.elapsed() }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Session keys are unique only within a gateway, so a store serves one at a time.
fn own_sessions(home: &Path) -> Result<File> {
    let path = home.join("sidecar.lock");
    let file = File::create(&path).with_context(|| format!("{} cannot be written", path.display()))?;
    let deadline = Instant::now() + HANDOVER;
    while matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
        let home = home.display();
        ensure!(
            Instant::now() < deadline,
            "another gateway keeps its plans in {home}. Give this one its own `home` setting."
        );
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(file)
}
