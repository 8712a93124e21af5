//! One card a plan, in the right place, through restarts.

use std::time::Duration;

use planrail_core::plan::{Phase, Route};
use serde_json::json;

use super::fake::{Fault, Verb};
use super::rig::{CHANNELS, Rig, assert_shows, pass, route};
use crate::courier::run;

#[tokio::test(start_paused = true)]
async fn one_card_goes_from_the_first_step_to_the_receipt_through_a_restart() {
    for (channel, chat) in CHANNELS.into_iter().flat_map(|channel| [(channel, 1), (channel, 2)]) {
        let rig = Rig::new();
        let mut plan = rig.start("Fix it", route(channel, chat), 2);
        rig.run(pass(5)).await;
        assert_shows(&rig.only_message(), "Thinking");
        pass(5).await;
        rig.work(&mut plan);
        rig.run(async {
            pass(5).await;
            assert_shows(&rig.only_message(), "Reading a file · 1 step");
            rig.advance(&mut plan);
            rig.advance(&mut plan);
            pass(5).await;
        })
        .await;
        assert_shows(&rig.only_message(), "2/2 (100%)");
        assert_shows(&rig.only_message(), "Took 15s");
        assert!(!rig.store.is_card_due(&plan.id).unwrap());
        let calls = rig.calls().len();
        rig.run(pass(60)).await;
        assert_eq!(rig.calls().len(), calls, "{channel}: a finished card is left alone");
    }
}

#[tokio::test(start_paused = true)]
async fn a_card_goes_where_the_request_came_from() {
    // The channel, then the route's `to`, `chat`, `thread` and `request`, then the chat and thread that get the card.
    let cases = [
        ["telegram", "telegram:1001", "", "", "", "1001", ""],
        ["telegram", "telegram:1001", "", "1001:8", "", "1001", "8"],
        ["telegram", "telegram:-1005:topic:7", "-1005", "7", "", "-1005", "7"],
        ["telegram", "telegram:group:-1005", "", "7", "", "-1005", "7"],
        ["telegram", "telegram:-1005:topic:1", "", "1", "", "-1005", ""],
        ["feishu", "user:ou_1", "", "", "om_in_oc_1", "ou_1", ""],
        ["feishu", "chat:oc_2", "oc_2", "", "om_in_oc_2", "oc_2", ""],
        ["feishu", "chat:oc_2", "oc_2", "", "card-action-1", "oc_2", ""],
        ["feishu", "chat:oc_2", "oc_2", "om_in_oc_2", "", "oc_2", "om_in_oc_2"],
        ["feishu", "chat:oc_2", "oc_2", "omt_5", "om_in_oc_2", "oc_2", "om_in_oc_2"],
        ["feishu", "chat:oc_threaded", "", "", "om_in_oc_threaded", "oc_threaded", "om_in_oc_threaded"],
        ["slack", "user:U1", "", "", "", "D1", ""],
        ["slack", "team:T1:channel:C2", "", "1700.000200", "", "C2", "1700.000200"],
        ["discord", "user:1", "", "", "", "91", ""],
        ["discord", "channel:2", "2", "77", "", "77", ""],
    ];
    for [channel, to, chat, thread, request, wanted_chat, wanted_thread] in cases {
        let rig = Rig::new();
        rig.configure(|channels| channels["feishu"]["groups"] = json!({"oc_threaded": {"replyInThread": "enabled"}}));
        let some = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        let [chat, thread, request] = [chat, thread, request].map(some);
        let route = Route { channel: channel.into(), to: to.into(), chat, thread, request, ..Route::default() };
        let mut plan = rig.start("Fix it", route, 1);
        rig.run(async {
            pass(2).await;
            rig.advance(&mut plan);
            pass(2).await;
        })
        .await;
        let card = rig.only_message();
        assert_eq!((card.sent.chat.as_str(), &card.sent.thread), (wanted_chat, &some(wanted_thread)), "{to}");
        assert_shows(&card, "100%");
    }
}

#[tokio::test(start_paused = true)]
async fn a_card_waits_for_its_own_account() {
    let rig = Rig::new();
    rig.configure(|channels| channels["telegram"]["accounts"] = json!({"other": {"botToken": "2:good"}}));
    rig.start("Fix it", Route { account: Some("ops".into()), ..route("telegram", 1) }, 1);
    rig.run(async {
        pass(10).await;
        assert!(rig.calls().is_empty());
        assert_eq!(crate::Ledger::load(&rig.store, "telegram", "ops").unwrap().troubles().count(), 1);
        rig.configure(|channels| channels["telegram"]["accounts"] = json!({"Ops": {"botToken": "3:good"}}));
        pass(1).await;
    })
    .await;
    assert_eq!(rig.only_message().sent.bot, "3");
}

#[tokio::test(start_paused = true)]
async fn another_bot_never_edits_the_first_one_s_message() {
    let rig = Rig::new();
    rig.start("Fix it", route("telegram", 1), 1);
    rig.run(async {
        pass(3).await;
        rig.configure(|channels| channels["telegram"]["botToken"] = "2:good".into());
        pass(5).await;
    })
    .await;
    assert_eq!(rig.messages().iter().map(|card| card.sent.bot.as_str()).collect::<Vec<_>>(), ["1", "2"]);
}

#[tokio::test(start_paused = true)]
async fn some_plans_have_no_card() {
    let rig = Rig::new();
    let mut yesterday_s = rig.start("Ended unseen", route("telegram", 1), 1);
    rig.advance(&mut yesterday_s);
    pass(25 * 60 * 60).await;
    let mut imported = rig.start("Imported", route("telegram", 1), 1);
    imported.phase = Phase::Dormant;
    rig.commit(&imported);
    rig.start("Elsewhere", Route { channel: "irc".into(), ..route("telegram", 1) }, 1);
    rig.start("Nowhere", Route { to: "channel:../../users".into(), chat: None, ..route("discord", 2) }, 1);
    rig.run(pass(10)).await;
    assert!(rig.calls().is_empty());
    assert!(rig.store.due_cards().unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_repost_moves_the_card_down() {
    for channel in CHANNELS {
        let rig = Rig::new();
        let mut plan = rig.start("Fix it", route(channel, 1), 1);
        rig.run(async {
            pass(3).await;
            rig.repost(&plan);
            rig.repost(&plan);
            pass(5).await;
            rig.advance(&mut plan);
            pass(3).await;
        })
        .await;
        assert_eq!(rig.only_message().id, "2", "{channel}");
        assert_shows(&rig.only_message(), "100%");
    }
}

#[tokio::test(start_paused = true)]
async fn an_old_card_that_cannot_be_deleted_points_to_the_new_one() {
    let rig = Rig::new();
    let plan = rig.start("Fix it", route("telegram", 1), 1);
    rig.run(async {
        pass(3).await;
        rig.repost(&plan);
        while rig.count(Verb::Send) < 2 {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        rig.fail(Fault::Answer(400, json!({"ok": false, "description": "Bad Request: message can't be deleted"})));
        pass(5).await;
    })
    .await;
    assert_eq!(rig.messages()[0].text(), "🗂 This plan's card has moved down.");
    assert_eq!(rig.troubles("telegram"), "");
}

#[tokio::test(start_paused = true)]
async fn a_notice_follows_its_card_once_and_stays_text() {
    for channel in CHANNELS {
        let rig = Rig::new();
        rig.notify(&route(channel, 2), "Decide: @everyone <at user_id=\"all\"></at> <!channel> [a](https://b.example)");
        rig.start("Fix it", route(channel, 2), 1);
        rig.run(pass(5)).await;
        pass(5).await;
        rig.run(pass(5)).await;
        let [card, notice] = rig.messages().try_into().unwrap();
        assert_shows(&card, "Fix it");
        assert!(notice.text().starts_with("Decide: @everyone") && !notice.text().contains('⟦'), "{}", notice.text());
    }
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_sends_what_is_due_and_waits_no_longer_than_its_grace() {
    let rig = Rig::new();
    rig.start("Sent", route("telegram", 1), 1);
    rig.chats.state.borrow_mut().faults.push_back(("3".into(), Fault::Wait(Duration::from_secs(50))));
    let held = rig.start("Held", route("telegram", 3), 1);
    rig.orders.send_modify(|orders| orders.grace = Some(Duration::from_secs(2)));
    let started = rig.now();
    run(&rig.store, &rig.chats, rig.orders.subscribe()).await;
    assert!(rig.now().since(started) < Duration::from_secs(1));
    assert_shows(&rig.only_message(), "Sent");
    assert_eq!(rig.store.due_cards().unwrap(), [(held.id, 1)]);
}

#[tokio::test(start_paused = true)]
async fn a_removed_plan_stops_ticking() {
    let rig = Rig::new();
    let plan = rig.start("Fix it", route("telegram", 1), 1);
    rig.run(async {
        pass(3).await;
        rig.store.write(|write| write.remove_plan(&plan.id)).unwrap();
        pass(1).await;
        let calls = rig.calls().len();
        pass(30).await;
        assert_eq!(rig.calls().len(), calls);
    })
    .await;
}

#[cfg(unix)]
#[tokio::test(start_paused = true)]
async fn a_store_that_was_removed_is_followed_from_its_first_row() {
    let home = tempfile::TempDir::new().unwrap();
    let rig = Rig { store: planrail_store::Store::open(home.path()).unwrap(), ..Rig::new() };
    rig.notify(&route("telegram", 1), "Before");
    rig.run(async {
        pass(5).await;
        std::fs::remove_file(rig.store.path()).unwrap();
        // It gets the number that the first had.
        rig.notify(&route("telegram", 1), "After");
        pass(5).await;
    })
    .await;
    assert_eq!(Vec::from_iter(rig.messages().iter().map(|message| message.text())), ["Before", "After"]);
}
