//! How often cards move, and in what order.

use std::time::Duration;

use planrail_core::Timestamp;
use planrail_core::plan::{Plan, Refresh};

use super::fake::{EPOCH, Verb};
use super::rig::{CHANNELS, Rig, assert_shows, pass, route};
use crate::Ledger;

fn start(rig: &Rig, channel: &str, chat: u32, steps: usize, refresh: Refresh) -> Plan {
    let mut plan = rig.start(&format!("Plan in {chat}"), route(channel, chat), steps);
    plan.display.refresh = refresh;
    rig.commit(&plan);
    plan
}

fn calls_between(rig: &Rig, from: u64, to: u64) -> usize {
    let at = |seconds| -> Timestamp { EPOCH + Duration::from_secs(seconds) };
    rig.calls().iter().filter(|call| (at(from)..at(to)).contains(&call.at)).count()
}

/// The calls for six steps of 100 seconds with a tool call every 5 seconds, Feishu's token included.
async fn ten_minute_plan(channel: &str, chat: u32, refresh: Refresh) -> usize {
    let rig = Rig::new();
    let mut plan = start(&rig, channel, chat, 6, refresh);
    rig.run(async {
        for beat in 1..=120 {
            pass(5).await;
            if beat % 20 == 0 { rig.advance(&mut plan) } else { rig.work(&mut plan) }
        }
        pass(10).await;
    })
    .await;
    assert_shows(&rig.only_message(), "100%");
    rig.calls().len() + rig.chats.state.borrow().tokens.len()
}

#[tokio::test(start_paused = true)]
async fn the_cost_of_a_ten_minute_plan() {
    println!("| calls | auto | auto, in a group | every-second | changes |");
    for channel in CHANNELS {
        let auto = ten_minute_plan(channel, 1, Refresh::Auto).await;
        let group = ten_minute_plan(channel, 2, Refresh::Auto).await;
        let fastest = ten_minute_plan(channel, 1, Refresh::EverySecond).await;
        let changes = ten_minute_plan(channel, 1, Refresh::Changes).await;
        println!("| {channel} | {auto} | {group} | {fastest} | {changes} |");
        assert!(changes < auto && auto <= fastest);
        assert_eq!(changes, if channel == "feishu" { 8 } else { 7 });
        assert!(channel != "feishu" || auto.max(group) <= 120);
    }
}

#[tokio::test(start_paused = true)]
async fn a_live_line_starts_at_one_a_second_and_slows_with_age() {
    let rig = Rig::new();
    start(&rig, "telegram", 1, 1, Refresh::Auto);
    rig.run(pass(660)).await;
    assert!(calls_between(&rig, 0, 10) >= 9);
    assert_eq!(calls_between(&rig, 300, 360), 6);
}

#[tokio::test(start_paused = true)]
async fn ticks_neither_freeze_nor_take_the_agent_s_share() {
    for (channel, chat, most_a_minute, longest_gap) in [("telegram", 1, 36, 4), ("telegram", 2, 11, 12)] {
        let rig = Rig::new();
        let mut plan = start(&rig, channel, chat, 1, Refresh::EverySecond);
        rig.run(async {
            for _ in 0..300 {
                pass(1).await;
                rig.work(&mut plan);
            }
        })
        .await;
        assert!((0..240).all(|from| calls_between(&rig, from, from + 60) <= most_a_minute));
        let gap = rig.calls().windows(2).map(|pair| pair[1].at.since(pair[0].at)).max().unwrap();
        assert!(gap <= Duration::from_secs(longest_gap), "{gap:?} in chat {chat}");
    }
}

#[tokio::test(start_paused = true)]
async fn where_the_client_runs_the_clock_an_unchanged_card_is_not_sent() {
    for channel in ["slack", "discord"] {
        let rig = Rig::new();
        let plan = start(&rig, channel, 1, 1, Refresh::EverySecond);
        rig.run(async {
            pass(60).await;
            rig.commit(&plan);
            pass(60).await;
        })
        .await;
        assert_eq!(rig.calls().len(), 1);
        assert!(!rig.store.is_card_due(&plan.id).unwrap());
    }
}

#[tokio::test(start_paused = true)]
async fn a_live_line_that_appears_with_no_mark_is_picked_up() {
    let rig = Rig::new();
    let mut plan = rig.start("Fix it", route("telegram", 1), 1);
    plan.items.record_mut("t1").unwrap().own_work = None;
    rig.commit(&plan);
    rig.run(async {
        pass(5).await;
        assert_eq!(rig.calls().len(), 1);
        rig.work(&mut plan);
        pass(2).await;
    })
    .await;
    assert_shows(&rig.only_message(), "1 step");
}

#[tokio::test(start_paused = true)]
async fn a_final_state_goes_before_a_change_and_a_change_before_a_tick() {
    let rig = Rig::new();
    let [_, mut changed, mut ended] =
        [("Ticks", 2), ("Changes", 2), ("Ends", 1)].map(|(title, steps)| rig.start(title, route("telegram", 1), steps));
    rig.run(pass(10)).await;
    pass(2).await;
    let since = rig.now();
    rig.advance(&mut changed);
    rig.advance(&mut ended);
    rig.run(pass(5)).await;
    let mut cards = rig.messages();
    cards.sort_by_key(|card| card.history.iter().map(|(at, _)| *at).find(|at| *at > since).unwrap());
    cards.iter().zip(["Ends", "Changes", "Ticks"]).for_each(|(card, title)| assert_shows(card, title));
}

#[tokio::test(start_paused = true)]
async fn a_busy_chat_does_not_starve_a_quiet_one() {
    let rig = Rig::new();
    let mut busy: Vec<_> = (0..20).map(|n| rig.start(&format!("Busy {n}"), route("slack", n % 4), 1)).collect();
    let mut quiet = rig.start("Quiet", route("slack", 9), 2);
    rig.run(async {
        for second in 0..130 {
            for plan in &mut busy {
                plan.message = Some(second.to_string());
                rig.commit(plan);
            }
            if second == 100 {
                rig.advance(&mut quiet);
            }
            pass(1).await;
        }
    })
    .await;
    let asked = EPOCH + Duration::from_secs(100);
    assert!(rig.calls().iter().filter(|call| call.at > asked).take(2).any(|call| call.chat == "D9"));
}

#[tokio::test(start_paused = true)]
async fn the_monthly_budget_holds_across_restarts_and_renews_on_the_first() {
    let rig = Rig::new();
    rig.orders.send_modify(|orders| orders.config.feishu_monthly_ticks = 10);
    let mut plan = start(&rig, "feishu", 1, 2, Refresh::EverySecond);
    rig.run(pass(5)).await;
    rig.run(async {
        pass(60).await;
        assert_eq!(rig.count(Verb::Edit), 10);
        rig.advance(&mut plan);
        pass(60).await;
    })
    .await;
    assert_eq!(rig.count(Verb::Edit), 11);
    assert!(!rig.only_message().text().contains("\n0s"), "a clock that will not move is left out");
    pass(17 * 24 * 60 * 60).await;
    start(&rig, "feishu", 3, 1, Refresh::EverySecond);
    rig.run(pass(60)).await;
    assert_eq!(Ledger::load(&rig.store, "feishu", "default").unwrap().ticks_this_month(rig.now()), 10);
}

#[tokio::test(start_paused = true)]
async fn a_clock_set_back_does_not_hold_the_card() {
    let rig = Rig::new();
    let mut plan = start(&rig, "telegram", 1, 1, Refresh::Auto);
    rig.run(async {
        pass(5).await;
        rig.chats.state.borrow_mut().skew = -3_600_000;
        rig.advance(&mut plan);
        pass(5).await;
    })
    .await;
    assert_shows(&rig.only_message(), "100%");
}

#[tokio::test(start_paused = true)]
async fn a_rush_of_changes_in_a_group_does_not_hold_back_the_final_state() {
    let rig = Rig::new();
    let mut plan = start(&rig, "telegram", 2, 30, Refresh::Auto);
    rig.run(async {
        while plan.is_active() {
            pass(1).await;
            rig.advance(&mut plan);
        }
        pass(2).await;
    })
    .await;
    assert_shows(&rig.only_message(), "100%");
}
