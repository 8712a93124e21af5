//! 200 plans in 50 chats of one account, with one call in five failing. `--nocapture` prints the figures.

use std::time::Duration;

use futures_util::future::join_all;
use planrail_core::Timestamp;

use super::fake::Posted;
use super::rig::{Rig, advance, assert_shows, pass, route};

const PLANS: u32 = 200;
const CHATS: u32 = 50;
const STEPS: usize = 6;

/// Starts within five minutes, and takes 20 to 60 seconds a step. Returns when each change was made.
async fn live(rig: &Rig, channel: &str, number: u32) -> Vec<Timestamp> {
    let mut random = fastrand::Rng::with_seed(number.into());
    pass(random.u64(..300)).await;
    let mut plan = rig.start(&format!("Plan {number}."), route(channel, number % CHATS), STEPS);
    let mut changes = vec![rig.now()];
    while plan.is_active() {
        for _ in 0..random.u8(2..=6) {
            pass(10).await;
            rig.work(&mut plan);
        }
        advance(&mut plan, rig.now());
        rig.commit(&plan);
        changes.push(rig.now());
    }
    changes
}

/// When the chat first showed at least `done` completed steps.
fn seen_at(cards: &[&Posted], done: usize) -> Timestamp {
    let shows = |text: &str| (done..=STEPS).any(|done| text.contains(&format!("{done}/{STEPS} (")));
    cards.iter().flat_map(|card| &card.history).find(|(_, text)| shows(text)).unwrap().0
}

async fn check(channel: &str, has_key: bool) {
    let rig = Rig::new();
    rig.chats.state.borrow_mut().failure_rate = 0.2;
    let plans = rig
        .run(async {
            let plans = join_all((0..PLANS).map(|number| live(&rig, channel, number))).await;
            pass(15 * 60).await;
            plans
        })
        .await;
    assert_eq!(rig.store.due_cards().unwrap(), []);

    let messages = rig.messages();
    let (mut delays, mut final_delays) = (Vec::new(), Vec::new());
    for (number, changes) in plans.iter().enumerate() {
        let title = format!("Plan {number}.");
        let cards: Vec<&Posted> = messages.iter().filter(|card| card.text().contains(&title)).collect();
        assert_shows(cards.last().unwrap(), "6/6 (100%)");
        delays.extend(changes.iter().enumerate().map(|(done, at)| seen_at(&cards, done).since(*at)));
        final_delays.extend(delays.last().copied());
    }
    let extra = messages.len() - PLANS as usize;
    assert!(!has_key || extra == 0, "{extra} extra cards");
    let spread = |mut delays: Vec<Duration>| {
        delays.sort();
        [50, 95, 100].map(|part| format!("{:.1}", delays[(delays.len() - 1) * part / 100].as_secs_f64())).join(" / ")
    };
    let calls = rig.calls().len() as f64 / f64::from(PLANS);
    println!("| {channel} | {calls:.1} | {} | {} | {extra} |", spread(delays), spread(final_delays));
}

#[tokio::test(start_paused = true)]
async fn telegram() {
    check("telegram", false).await;
}

#[tokio::test(start_paused = true)]
async fn feishu() {
    check("feishu", true).await;
}

#[tokio::test(start_paused = true)]
async fn slack() {
    check("slack", false).await;
}

#[tokio::test(start_paused = true)]
async fn discord() {
    check("discord", true).await;
}
