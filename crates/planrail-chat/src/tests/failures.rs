//! Each documented failure, and the reaction to it.

use std::time::Duration;

use futures_util::FutureExt;
use planrail_core::plan::{Plan, Route};
use serde_json::{Value, json};

use super::fake::{Fault, Verb};
use super::rig::{CHANNELS, Rig, assert_shows, pass, route};

fn refusal(channel: &str, status: u16, code: u32, words: &str) -> Fault {
    let body = match channel {
        "telegram" => json!({"ok": false, "error_code": status, "description": words}),
        "feishu" => json!({"code": code, "msg": words}),
        "slack" => json!({"ok": false, "error": words}),
        _ => json!({"code": code, "message": words, "retry_after": 2.5}),
    };
    Fault::Answer(status, body)
}

/// Posts a three-step plan's card. The calls for its next change meet `faults`.
async fn meet(rig: &Rig, channel: &str, faults: &[Fault]) -> Plan {
    let mut plan = rig.start("Fix it", route(channel, 2), 3);
    pass(5).await;
    faults.iter().for_each(|fault| rig.fail(fault.clone()));
    rig.advance(&mut plan);
    pass(30).await;
    plan
}

async fn finish(rig: &Rig, plan: &mut Plan) {
    while plan.is_active() {
        rig.advance(plan);
    }
    pass(10).await;
}

#[tokio::test(start_paused = true)]
async fn during_a_wait_nothing_goes_to_that_chat_even_after_a_restart() {
    let rig = Rig::new();
    let topic = |topic: u32| Route { thread: Some(topic.to_string()), ..route("telegram", 2) };
    let mut plans = [7, 8, 9].map(|n| rig.start(&format!("Topic {n}"), topic(n), 1));
    let mut elsewhere = rig.start("Elsewhere", route("telegram", 1), 1);
    let calls_to_the_chat = || rig.calls().iter().filter(|call| call.chat == "-1002").count();
    let before = rig
        .run(async {
            pass(10).await;
            rig.chats.state.borrow_mut().faults.push_back(("-1002".into(), Fault::Wait(Duration::from_secs(50))));
            rig.advance(&mut plans[0]);
            pass(3).await;
            let before = calls_to_the_chat();
            rig.start("New", topic(7), 1);
            rig.notify(&topic(8), "Decide");
            pass(20).await;
            before
        })
        .await;
    pass(2).await;
    rig.run(async {
        plans.iter_mut().chain([&mut elsewhere]).for_each(|plan| rig.advance(plan));
        pass(20).await;
        assert_eq!(calls_to_the_chat(), before);
        assert_eq!(rig.messages().iter().filter(|card| card.text().contains("100%")).count(), 1);
        pass(20).await;
    })
    .await;
    let messages = rig.messages();
    assert_eq!(messages.len(), 6);
    messages[..4].iter().for_each(|card| assert_shows(card, "100%"));
}

#[tokio::test(start_paused = true)]
async fn a_wait_keeps_its_length_when_the_clock_is_set() {
    for (skew, restarts) in [(-3_600_000, false), (3_600_000, false), (-3_600_000, true)] {
        let rig = Rig::new();
        rig.fail(Fault::Wait(Duration::from_secs(50)));
        rig.start("Fix it", route("telegram", 1), 1);
        let set_the_clock = async {
            pass(5).await;
            rig.chats.state.borrow_mut().skew = skew;
        };
        let wait = async {
            pass(40).await;
            assert_eq!(rig.calls().len(), 1, "set by {skew} ms");
            pass(15).await;
            assert_eq!(rig.messages().len(), 1, "set by {skew} ms");
        };
        if restarts {
            rig.run(set_the_clock).await;
            rig.run(wait).await;
        } else {
            rig.run(set_the_clock.then(|()| wait)).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn passing_failures_delay_the_card_and_leave_no_trace() {
    for channel in CHANNELS {
        let rig = Rig::new();
        let wait = Fault::Wait(Duration::from_secs(7));
        let faults = [Fault::Unreachable, Fault::Answer(502, Value::Null), wait, Fault::AnswerLost];
        rig.run(meet(&rig, channel, &faults)).await;
        assert_shows(&rig.only_message(), "1/3");
        assert_eq!(rig.troubles(channel), "");
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_is_tried_a_bounded_number_of_times_and_then_left_until_the_next_change() {
    let rig = Rig::new();
    (0..150).for_each(|_| rig.fail(Fault::Unreachable));
    let mut plan = rig.start("Fix it", route("telegram", 1), 1);
    rig.run(async {
        pass(70).await;
        for _ in 0..160 {
            tokio::time::advance(Duration::from_secs(15 * 60)).await;
            pass(3).await;
        }
        assert_eq!((rig.calls().len(), rig.messages().len()), (150, 0));
        assert!(rig.troubles("telegram").starts_with("connection refused Check the network"));
        finish(&rig, &mut plan).await;
    })
    .await;
    assert_shows(&rig.only_message(), "100%");
}

#[tokio::test(start_paused = true)]
async fn a_lost_send_makes_one_card_where_the_service_has_a_key() {
    for (channel, messages) in [("feishu", 1), ("discord", 1), ("telegram", 2), ("slack", 2)] {
        let rig = Rig::new();
        rig.fail(Fault::AnswerLost);
        let mut plan = rig.start("Fix it", route(channel, 1), 1);
        rig.run(tokio::time::sleep(Duration::from_millis(900))).await;
        pass(2).await;
        rig.run(finish(&rig, &mut plan)).await;
        assert_eq!(rig.messages().len(), messages, "{channel}");
        assert_shows(&rig.messages()[messages - 1], "100%");
    }
}

#[tokio::test(start_paused = true)]
async fn lost_sends_cannot_flood_a_chat_or_cost_the_final_state() {
    let rig = Rig::new();
    (0..4).for_each(|_| rig.fail(Fault::AnswerLost));
    rig.run(async {
        let mut plan = meet(&rig, "telegram", &[]).await;
        assert_eq!(rig.messages().len(), 3);
        finish(&rig, &mut plan).await;
    })
    .await;
    assert_shows(&rig.messages()[4], "100%");
}

#[tokio::test(start_paused = true)]
async fn a_deleted_card_is_replaced_once_and_then_on_request() {
    for channel in CHANNELS {
        let rig = Rig::new();
        let delete = || rig.chats.state.borrow_mut().messages.iter_mut().for_each(|card| card.is_deleted = true);
        rig.run(async {
            let mut plan = meet(&rig, channel, &[]).await;
            delete();
            rig.work(&mut plan);
            pass(20).await;
            assert_shows(&rig.only_message(), "1/3");
            delete();
            finish(&rig, &mut plan).await;
            assert!(rig.messages().is_empty(), "{channel}");
            rig.repost(&plan);
            pass(5).await;
        })
        .await;
        assert_shows(&rig.only_message(), "100%");
    }
}

#[tokio::test(start_paused = true)]
async fn a_card_too_old_to_edit_is_replaced() {
    let rig = Rig::new();
    let mut plan = rig.run(meet(&rig, "feishu", &[])).await;
    pass(15 * 24 * 60 * 60).await;
    rig.run(finish(&rig, &mut plan)).await;
    assert_shows(&rig.messages()[1], "100%");
}

#[tokio::test(start_paused = true)]
async fn cards_follow_a_group_that_migrated() {
    let rig = Rig::new();
    let moved = json!({"ok": false, "error_code": 400, "parameters": {"migrate_to_chat_id": -1009}});
    let mut plan = rig.run(meet(&rig, "telegram", &[Fault::Answer(400, moved)])).await;
    pass(5).await;
    rig.start("Another", route("telegram", 2), 1);
    rig.run(finish(&rig, &mut plan)).await;
    let messages = rig.messages();
    assert_eq!(messages.iter().map(|card| card.sent.chat.as_str()).collect::<Vec<_>>(), ["-1002", "-1009", "-1009"]);
    assert_shows(&messages[1], "100%");
}

#[tokio::test(start_paused = true)]
async fn a_removed_bot_gives_up_and_tells_the_doctor() {
    let cases = [
        ("telegram", 403, 0, "Forbidden: bot was kicked from the supergroup chat"),
        ("telegram", 400, 0, "Bad Request: message thread not found"),
        ("feishu", 400, 230002, "The bot can not be outside the group"),
        ("slack", 200, 0, "channel_not_found"),
        ("discord", 403, 50001, "Missing Access"),
    ];
    for (channel, status, code, words) in cases {
        let rig = Rig::new();
        let mut plan = rig.run(meet(&rig, channel, &[refusal(channel, status, code, words)])).await;
        let calls = rig.calls().len();
        rig.run(finish(&rig, &mut plan)).await;
        assert_eq!(rig.calls().len(), calls, "{words}");
        assert!(rig.troubles(channel).contains(&format!("{words} Let the bot write")), "{words}");
        rig.repost(&plan);
        rig.run(pass(5)).await;
        assert_shows(&rig.only_message(), "100%");
        assert_eq!(rig.troubles(channel), "");
    }
}

#[tokio::test(start_paused = true)]
async fn refused_credentials_hold_the_cards_until_they_change() {
    for (channel, key) in CHANNELS.into_iter().zip(["botToken", "appSecret", "botToken", "token"]) {
        let rig = Rig::new();
        rig.configure(|channels| channels[channel][key] = "1:revoked".into());
        rig.run(async {
            meet(&rig, channel, &[]).await;
            assert!(rig.troubles(channel).contains("credentials"), "{channel}");
            rig.configure(|_| {});
            pass(2).await;
        })
        .await;
        assert_shows(&rig.only_message(), "1/3");
    }
}

#[tokio::test(start_paused = true)]
async fn a_rejected_card_falls_back_to_plain_text_and_its_receipt_tries_again() {
    let cases = [
        ("telegram", 400, 0, "Bad Request: can't parse entities"),
        ("feishu", 400, 230099, "Failed to create card content"),
        ("slack", 200, 0, "invalid_blocks"),
        ("discord", 400, 50035, "Invalid Form Body"),
    ];
    for (channel, status, code, words) in cases {
        let rig = Rig::new();
        let rejected = refusal(channel, status, code, words);
        let is_rich =
            || ["<s>", "~~", "strike"].iter().any(|mark| rig.only_message().content.to_string().contains(mark));
        rig.run(async {
            let mut plan = meet(&rig, channel, &[rejected.clone(), rejected]).await;
            assert_shows(&rig.only_message(), "● Step 1");
            assert_shows(&rig.only_message(), &format!("/plan pause {}", plan.id));
            assert!(!is_rich(), "{channel}");
            finish(&rig, &mut plan).await;
            assert!(is_rich(), "{channel}");
        })
        .await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_card_rejected_in_every_form_is_given_up() {
    let rig = Rig::new();
    rig.run(meet(&rig, "slack", &vec![refusal("slack", 200, 0, "invalid_blocks"); 9])).await;
    assert_eq!(rig.count(Verb::Edit), 4);
    assert!(rig.troubles("slack").starts_with("invalid_blocks"));
}

#[tokio::test(start_paused = true)]
async fn a_content_filter_leaves_the_counts() {
    for (channel, code) in [("feishu", 230022), ("feishu", 230028), ("discord", 200000)] {
        let rig = Rig::new();
        rig.run(meet(&rig, channel, &[refusal(channel, 400, code, "blocked")])).await;
        let card = rig.only_message();
        assert_shows(&card, "1 completed");
        assert!(!["Fix it", "Step"].iter().any(|words| card.content.to_string().contains(words)), "{}", card.content);
    }
}

#[tokio::test(start_paused = true)]
async fn a_spent_quota_or_an_old_message_stops_the_ticks_and_keeps_the_changes() {
    for (channel, code) in [("feishu", 99991403), ("discord", 30046)] {
        let rig = Rig::new();
        rig.run(async {
            let mut plan = meet(&rig, channel, &[refusal(channel, 429, code, "no more")]).await;
            assert_shows(&rig.only_message(), "1/3");
            let calls = rig.calls().len();
            rig.work(&mut plan);
            pass(120).await;
            assert_eq!(rig.calls().len(), calls, "{channel}");
            finish(&rig, &mut plan).await;
        })
        .await;
        assert_shows(&rig.only_message(), "100%");
    }
}

#[tokio::test(start_paused = true)]
async fn a_chat_that_refuses_the_thread_gets_the_card_without_it() {
    for code in [230071, 230011] {
        let rig = Rig::new();
        rig.fail(refusal("feishu", 400, code, "not in a thread"));
        rig.start("Fix it", Route { thread: Some("om_in_oc_2".into()), ..route("feishu", 2) }, 1);
        rig.run(pass(3)).await;
        let card = rig.only_message().sent;
        assert_eq!((card.chat.as_str(), card.thread), ("oc_2", None));
    }
}

#[tokio::test(start_paused = true)]
async fn all_waiters_share_one_token_and_one_renewal() {
    let rig = Rig::new();
    let mut plans: Vec<_> = (0..10).map(|chat| rig.start(&format!("Plan {chat}"), route("feishu", chat), 2)).collect();
    let tokens = || rig.chats.state.borrow().tokens.len();
    rig.run(async {
        pass(5).await;
        assert_eq!(tokens(), 1);
        rig.chats.state.borrow_mut().tokens[0].0 = "revoked".into();
        plans.iter_mut().for_each(|plan| rig.advance(plan));
        pass(2).await;
        assert_eq!(tokens(), 2);
        rig.messages().iter().for_each(|card| assert_shows(card, "1/2"));
        rig.chats.state.borrow_mut().skew += 7_000_000;
        plans.iter_mut().for_each(|plan| rig.advance(plan));
        pass(2).await;
        assert_eq!(tokens(), 3, "renewed before it expires");
    })
    .await;
}
