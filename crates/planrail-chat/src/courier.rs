//! The thread that carries the outbox to the chats.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::thread::JoinHandle;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use planrail_store::Store;
use tokio::sync::watch;
use tokio::time::sleep;

use crate::Accounts;
use crate::client::Client;
use crate::clock::Clock;
use crate::desk::Desk;
use crate::http::World;
use crate::network::Network;
use crate::outbox::Outbox;

/// A nudge is only a hint: other processes and live metrics give none.
const POLL: Duration = Duration::from_secs(1);
const LOCK_FILE: &str = "courier.lock";
const LOCK_POLL: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub accounts: Accounts,
    /// How many live-line edits each Feishu account may make in a month.
    pub feishu_monthly_ticks: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] planrail_store::Error),
    #[error("the card courier could not start: {0}")]
    Start(#[from] std::io::Error),
}

/// Dropping it stops the courier at once.
pub struct Courier {
    orders: watch::Sender<Orders>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
pub(crate) struct Orders {
    pub config: Config,
    /// Read once, at the start.
    pub desk: Desk,
    /// Stop once nothing is due, or after this long.
    pub grace: Option<Duration>,
}

impl Courier {
    /// Starts on its own thread. While another courier serves the store in `home`, this one waits its turn.
    pub fn spawn(home: &Path, config: Config) -> Result<Courier, Error> {
        let store = Store::open(home)?;
        let lock = File::options().create(true).append(true).read(true).open(home.join(LOCK_FILE))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (orders, mut inbox) = watch::channel(Orders { config, desk: Desk::Gateway, grace: None });
        let thread = std::thread::Builder::new().name("courier".into()).spawn(move || {
            runtime.block_on(async {
                while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
                    if inbox.has_changed().is_err() || inbox.borrow_and_update().grace.is_some() {
                        return;
                    }
                    sleep(LOCK_POLL).await;
                }
                run(&store, &Network::default(), inbox).await;
            });
            // A name lookup that hangs must not hold up the exit.
            runtime.shutdown_background();
        })?;
        Ok(Courier { orders, thread })
    }

    pub fn configure(&self, config: Config) {
        self.orders.send_modify(|orders| orders.config = config);
    }

    /// Says that the outbox has something new.
    pub fn nudge(&self) {
        self.orders.send_modify(|_| {});
    }

    /// Blocks while what is due goes out, for `grace` at most. The rest stays in the outbox for the next start.
    pub fn shutdown(self, grace: Duration) {
        self.orders.send_modify(|orders| orders.grace = Some(grace));
        if self.thread.join().is_err() {
            tracing::error!("the card courier had crashed");
        }
    }
}

pub(crate) async fn run(store: &Store, world: &impl World, mut orders: watch::Receiver<Orders>) {
    let client = &Client::new(world);
    let desk = &orders.borrow().desk.clone();
    let mut outbox = Outbox::new(store, desk);
    let mut flights = FuturesUnordered::new();
    let mut poll = tokio::time::interval(POLL);
    poll.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut deadline = None;
    let mut should_read = true;
    let mut clock = Clock::new(world.now());
    let mut answered = None;
    loop {
        let now = world.now();
        if let Some(jump) = clock.jump_to(now) {
            outbox.follow(jump);
            deadline.iter_mut().for_each(|end| jump.carry(end));
        }
        if outbox.is_outdated() {
            (outbox, answered, should_read) = (Outbox::new(store, desk), None, true);
            flights.clear();
        }
        if let Some((errand, reply)) = answered.take() {
            outbox.settle(&errand, reply, now);
        }
        if std::mem::take(&mut should_read) {
            let (config, grace) = {
                let orders = orders.borrow_and_update();
                (orders.config.clone(), orders.grace)
            };
            deadline = deadline.or(grace.map(|grace| now + grace));
            outbox.read(config, now);
        }
        // The phone's courier is stopped when its chat is no longer wanted, so it only waits for answers.
        let is_dismissed = deadline.is_some() && desk.is_phone();
        let (errands, wake) = if is_dismissed { Default::default() } else { outbox.take(now, deadline.is_none()) };
        flights.extend(errands.into_iter().map(|errand| async move {
            let reply = client.call(errand.service, &errand.account, &errand.call).await;
            (errand, reply)
        }));
        if deadline.is_some_and(|end| end <= now || (flights.is_empty() && wake.is_none_or(|wake| wake >= end))) {
            return;
        }
        tokio::select! {
            biased;
            Some(answer) = flights.next() => answered = Some(answer),
            changed = orders.changed() => match changed {
                Ok(()) => should_read = true,
                Err(_) => return,
            },
            _ = poll.tick() => should_read = true,
            () = sleep(wake.into_iter().chain(deadline).min().map_or(2 * POLL, |at| at.since(now))) => {}
        }
    }
}
