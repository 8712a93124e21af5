//! The phone's courier at work: it follows the store while the outbox is emptied, until there is nothing left to do.

use std::sync::Arc;
use std::time::Duration;

use planrail_store::{Result, Store};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::{Phone, lookout};
use crate::courier::{Error, Orders, run};
use crate::desk::Desk;
use crate::http::World;
use crate::network::Network;

const ROUND: Duration = Duration::from_millis(500);
const SWEEP_EVERY: Duration = Duration::from_secs(2);
/// The next courier knows nothing of this one's last calls, so it must not begin within the same second.
const LINGER: Duration = Duration::from_secs(1);
/// A store that fails for this long is not merely busy.
const STORE_PATIENCE: Duration = Duration::from_secs(60);
/// Time for the answers to calls in flight. Without one, a card might be sent twice.
const LAST_ANSWERS: Duration = Duration::from_secs(30);

/// What the courier's process says before each round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// A process lives that may change a plan at any moment.
    Stay,
    LeaveIfIdle,
    Leave,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// Nothing is due, and no agent lives whose plan is open.
    Idle,
    Ordered,
    /// The service refused the token. The next courier may have a better one.
    Refused,
}

/// Blocks until the end. Only one process at a time may do this for a store.
pub fn serve(store: &Store, phone: Arc<Phone>, order: impl FnMut() -> Order) -> std::result::Result<End, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let end = runtime.block_on(make_rounds(store, &Network::default(), phone, order));
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    Ok(end?)
}

pub(crate) async fn make_rounds(
    store: &Store,
    world: &impl World,
    phone: Arc<Phone>,
    order: impl FnMut() -> Order,
) -> Result<End> {
    let (orders, inbox) =
        watch::channel(Orders { config: phone.config(), desk: Desk::Phone(phone.clone()), grace: None });
    let follow = async {
        let end = follow(store, world, &phone, order, || orders.send_modify(|_| {})).await;
        orders.send_modify(|orders| orders.grace = Some(LAST_ANSWERS));
        end
    };
    // What an earlier courier left may be out of date, so the store is looked at before anything is sent.
    tokio::join!(biased; follow, run(store, world, inbox)).0
}

async fn follow(
    store: &Store,
    world: &impl World,
    phone: &Phone,
    mut order: impl FnMut() -> Order,
    nudge: impl Fn(),
) -> Result<End> {
    let refused_before = phone.ledger(store)?.refused_at();
    let (mut swept, mut busy, mut working) = (None::<Instant>, Instant::now(), Instant::now());
    loop {
        let order = order();
        let mut round = || -> Result<Option<End>> {
            if order == Order::Leave {
                return Ok(Some(End::Ordered));
            }
            if swept.is_none_or(|at| at.elapsed() >= SWEEP_EVERY) {
                store.sweep(world.now())?;
                swept = Some(Instant::now());
            }
            let has_news = lookout::look(store, phone, world.now())?;
            if has_news {
                nudge();
            }
            if phone.ledger(store)?.refused_at() != refused_before {
                return Ok(Some(End::Refused));
            }
            if has_news || order == Order::Stay || has_work(store)? {
                busy = Instant::now();
            }
            (busy.elapsed() > LINGER).then(|| lookout::tidy_up(store).map(|()| End::Idle)).transpose()
        };
        match round() {
            Ok(Some(end)) => return Ok(end),
            Ok(None) => working = Instant::now(),
            Err(error) if working.elapsed() >= STORE_PATIENCE => return Err(error),
            Err(error) => tracing::warn!(%error, "the phone's cards are held up"),
        }
        sleep(ROUND).await;
    }
}

/// An agent that is killed says nothing, so the courier must be there to find out.
fn has_work(store: &Store) -> Result<bool> {
    Ok(!store.due_phone_cards()?.is_empty()
        || !store.phone_notices_after(0)?.is_empty()
        || store.has_attended_phone_card()?)
}
