//! Cards and notices for plans that came from no chat.

use std::sync::Arc;
use std::time::Duration;

use planrail_core::plan::{Doing, Item, Phase, Plan, Status};
use planrail_store::{Presence, Process};
use serde_json::json;

use super::fake::{Fault, Verb};
use super::rig::{CHANNELS, Rig, advance, assert_shows, pass, plan_of, route};
use crate::phone::{Bot, Chat, End, Order, Phone, Wishes, is_behind, make_rounds};

const DELAY: u64 = 10;

impl Rig {
    /// As if the config had been written just now.
    fn phone_in(&self, service: &str, chat: &str, token: &str) -> Arc<Phone> {
        let (since, notice_delay) = (self.now(), Duration::from_secs(DELAY));
        let wishes = Wishes { since, display: Default::default(), notice_delay, feishu_monthly_ticks: 1_000 };
        let bot = Bot { app_id: Some("cli_1".into()), ..Bot::default() };
        Arc::new(Phone::new(Chat::new(service, chat, None).unwrap(), &bot, token, wishes).unwrap())
    }

    fn phone(&self, service: &str) -> Arc<Phone> {
        match service {
            "telegram" => self.phone_in(service, "7", "1:good"),
            "feishu" => self.phone_in(service, "oc_7", "good"),
            "slack" => self.phone_in(service, "U7", "good"),
            _ => self.phone_in(service, "user:7", "good"),
        }
    }

    /// Runs the phone's courier for as long as `script` takes, then ends it as `kill -9` would.
    async fn beside<T>(&self, phone: &Arc<Phone>, script: impl Future<Output = T>) -> T {
        let result = tokio::select! {
            biased;
            result = script => result,
            end = make_rounds(&self.store, &self.chats, phone.clone(), || Order::Stay) => panic!("it ended: {end:?}"),
        };
        assert_eq!(self.chats.state.borrow().offences, [""; 0]);
        result
    }

    async fn until_it_ends(&self, phone: &Arc<Phone>) -> End {
        let rounds = make_rounds(&self.store, &self.chats, phone.clone(), || Order::LeaveIfIdle);
        tokio::time::timeout(Duration::from_secs(600), rounds).await.expect("it ends by itself").unwrap()
    }

    /// A terminal agent's plan of two steps, whose first runs.
    fn begin(&self, title: &str) -> Plan {
        let items = (1..=2).map(|n| Item::new(format!("t{n}"), format!("Step {n}"), Status::Pending));
        let (session, source) = (format!("hook:{title}").into(), "claude-code".into());
        let mut plan = Plan { session, source, ..plan_of(title, items.collect(), self.now()) };
        self.attend(&plan, Doing::Working);
        self.step(&mut plan, 1);
        plan
    }

    fn step(&self, plan: &mut Plan, steps: usize) {
        (0..steps).for_each(|_| advance(plan, self.now()));
        self.store.write(|write| write.save_plan(plan)).unwrap();
    }

    fn attend(&self, plan: &Plan, doing: Doing) {
        let project = Some("/work/my_shop".into());
        let presence = Presence { project, doing, ..Presence::new(Process::current(), "claude-code") };
        self.store.write(|write| write.attend(&plan.session, &presence, self.now())).unwrap();
    }

    fn leave(&self, plan: &Plan) {
        self.store.write(|write| write.leave(&plan.session, self.now())).unwrap();
    }

    fn notices(&self) -> Vec<String> {
        let texts = self.messages().into_iter().map(|message| message.text().to_owned());
        texts.filter(|text| text.starts_with(['✅', '⏹', '🔔'])).collect()
    }

    fn cards(&self) -> usize {
        self.messages().len() - self.notices().len()
    }
}

#[tokio::test(start_paused = true)]
async fn a_plan_gets_one_live_card_and_one_notice_of_its_end_in_each_service() {
    for service in CHANNELS {
        let rig = Rig::new();
        let phone = rig.phone(service);
        let mut plan = rig.begin("Fix it");
        rig.beside(&phone, async {
            pass(2).await;
            assert_shows(&rig.only_message(), "my_shop · claude-code");
            rig.work(&mut plan);
            pass(5).await;
            assert_shows(&rig.only_message(), "Reading a file · 1 step");
        })
        .await;
        rig.step(&mut plan, 2);
        assert!(is_behind(&rig.store).unwrap());
        assert_eq!(rig.until_it_ends(&phone).await, End::Idle);
        assert!(!is_behind(&rig.store).unwrap());
        assert_shows(&rig.messages()[0], "2/2 (100%)");

        // A late save, such as of its tokens, is no second end.
        rig.step(&mut plan, 0);
        rig.until_it_ends(&phone).await;
        assert_eq!(rig.notices(), ["✅ Fix it\nCompleted · 2/2 (100%)\nmy_shop · claude-code"], "{service}");
        assert_eq!(rig.cards(), 1);
        assert_eq!(rig.store.plan(&plan.id).unwrap().unwrap().route, None);
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_notice_makes_a_sound() {
    let rig = Rig::new();
    let phone = rig.phone("telegram");
    rig.step(&mut rig.begin("Fix it"), 2);
    rig.until_it_ends(&phone).await;
    let is_silent = Vec::from_iter(rig.messages().iter().map(|it| it.sent.content["disable_notification"] == true));
    assert_eq!(is_silent, [true, false]);
}

#[tokio::test(start_paused = true)]
async fn nothing_offers_a_button_a_command_or_a_word_in_the_chat() {
    let phases = [Phase::Open, Phase::Proposed, Phase::Paused, Phase::Stalled, Phase::Interrupted];
    for (service, phase) in CHANNELS.into_iter().flat_map(|service| phases.clone().map(|phase| (service, phase))) {
        let rig = Rig::new();
        let phone = rig.phone(service);
        let mut plan = Plan { phase: phase.clone(), ..rig.begin("Fix it") };
        plan.items.set_status("t1", Status::Failed, rig.now());
        let mut items = plan.items.to_vec();
        items[1].blocked_by = vec!["t1".into()];
        plan.revise(planrail_core::plan::Items::new(items).unwrap(), rig.now());
        rig.attend(&plan, Doing::Resting);
        rig.step(&mut plan, 0);
        rig.beside(&phone, pass(2 * DELAY)).await;
        assert_eq!((rig.cards(), rig.notices().len()), (1, usize::from(phase != Phase::Paused)), "{phase:?}");
        for message in rig.messages() {
            let sent = message.content.to_string().to_lowercase();
            let offers = ["button", "callback", "/plan", "write to", "retry", "you start", "use "];
            assert_eq!(offers.into_iter().find(|offer| sent.contains(offer)), None, "{}", message.text());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_prompt_that_is_answered_soon_has_no_notice_and_any_other_has_one_through_restarts() {
    let rig = Rig::new();
    let (phone, plan) = (rig.phone("telegram"), rig.begin("Fix it"));
    let ask = || rig.attend(&plan, Doing::Asking("Run `npm test`".into()));
    rig.beside(&phone, async {
        // Each follows the last so closely that the session always seems to ask.
        for _ in 0..5 {
            ask();
            pass(DELAY / 2).await;
            assert_shows(&rig.only_message(), "Waiting for you");
            rig.attend(&plan, Doing::Working);
        }
        pass(2 * DELAY).await;
        ask();
        pass(DELAY / 2).await;
    })
    .await;
    assert_eq!(rig.notices(), [""; 0]);
    for _ in 0..2 {
        rig.beside(&phone, pass(2 * DELAY)).await;
        rig.step(&mut plan.clone(), 0);
    }
    assert_eq!(rig.notices(), ["🔔 Fix it\nWaiting for you: Run `npm test`\nmy_shop · claude-code"]);
    rig.attend(&plan, Doing::Working);
    ask();
    rig.beside(&phone, pass(2 * DELAY)).await;
    assert_eq!(rig.notices().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_notice_is_not_sent_once_its_occasion_has_passed() {
    let rig = Rig::new();
    let (phone, plan) = (rig.phone("telegram"), rig.begin("Fix it"));
    rig.attend(&plan, Doing::Asking(String::new()));
    rig.beside(&phone, pass(2)).await;
    pass(2 * DELAY).await;
    rig.attend(&plan, Doing::Working);
    rig.beside(&phone, pass(2 * DELAY)).await;
    assert_eq!(rig.notices(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_question_is_told_once_although_its_agent_leaves_and_comes_back() {
    let rig = Rig::new();
    let phone = rig.phone("telegram");
    let mut plan = Plan { phase: Phase::Waiting { question: "Which port?".into() }, ..rig.begin("Fix it") };
    rig.step(&mut plan, 0);
    rig.beside(&phone, async {
        pass(2 * DELAY).await;
        rig.attend(&plan, Doing::Asking(String::new()));
        pass(2 * DELAY).await;
        rig.leave(&plan);
        pass(2 * DELAY).await;
        rig.attend(&plan, Doing::Resting);
        pass(2 * DELAY).await;
    })
    .await;
    let [question, interruption] = rig.notices().try_into().unwrap();
    assert!(question.contains("Which port?") && interruption.contains("Interrupted"), "{question}\n{interruption}");
}

#[tokio::test(start_paused = true)]
async fn the_courier_stays_while_an_open_plans_agent_lives_and_ends_after_the_last_word() {
    let rig = Rig::new();
    let (phone, plan) = (rig.phone("slack"), rig.begin("Fix it"));
    rig.attend(&plan, Doing::Resting);
    let (end, ()) = tokio::join!(rig.until_it_ends(&phone), async {
        pass(120).await;
        rig.leave(&plan);
    });
    assert_eq!((end, rig.notices().len()), (End::Idle, 1));
    assert_shows(&rig.messages()[0], "Interrupted");
}

#[tokio::test(start_paused = true)]
async fn turning_it_on_posts_no_old_plan_even_when_its_agent_is_found_gone() {
    let rig = Rig::new();
    rig.step(&mut rig.begin("Finished"), 2);
    let (left, mut going) = (rig.begin("Left"), rig.begin("Going"));
    pass(60).await;
    let phone = rig.phone("telegram");
    rig.beside(&phone, async {
        pass(2).await;
        rig.leave(&left);
        pass(2 * DELAY).await;
        assert_eq!(rig.calls().len(), 0);
        rig.work(&mut going);
        pass(2).await;
    })
    .await;
    assert_shows(&rig.only_message(), "Going");

    // While it is off, one plan ends, and another comes and goes.
    rig.step(&mut going, 2);
    rig.step(&mut rig.begin("Unseen"), 2);
    pass(60).await;
    rig.until_it_ends(&rig.phone("telegram")).await;
    assert_shows(&rig.only_message(), "2/2");
}

#[tokio::test(start_paused = true)]
async fn a_new_chat_gets_only_the_plans_that_go_on() {
    let rig = Rig::new();
    let first = rig.phone("telegram");
    let (left, _going) = (rig.begin("Left"), rig.begin("Going"));
    rig.beside(&first, pass(5)).await;
    rig.leave(&left);
    pass(5).await;
    rig.beside(&rig.phone("discord"), pass(2 * DELAY)).await;
    let [_, _, moved] = rig.messages().try_into().unwrap();
    assert_shows(&moved, "Going");
    assert_eq!(moved.sent.chat, "97");
}

#[tokio::test(start_paused = true)]
async fn a_plan_is_seen_although_the_one_before_it_was_removed() {
    let rig = Rig::new();
    let phone = rig.phone("telegram");
    let mut removed = rig.begin("Removed");
    (0..2).for_each(|_| rig.step(&mut removed, 1));
    rig.until_it_ends(&phone).await;
    rig.store.write(|write| write.remove_plan(&removed.id)).unwrap();
    rig.step(&mut rig.begin("Next"), 2);
    rig.until_it_ends(&phone).await;
    assert_eq!((rig.cards(), rig.notices().len()), (2, 2));
}

#[tokio::test(start_paused = true)]
async fn the_final_card_outlasts_a_service_that_is_down() {
    let rig = Rig::new();
    let phone = rig.phone("telegram");
    (0..12).for_each(|_| rig.fail(Fault::Unreachable));
    rig.step(&mut rig.begin("Fix it"), 2);
    rig.until_it_ends(&phone).await;
    assert_eq!((rig.cards(), rig.notices().len()), (1, 1));
    assert_eq!(phone.ledger(&rig.store).unwrap().troubles().count(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_refused_token_makes_way_for_a_courier_with_a_better_one() {
    let rig = Rig::new();
    let (bad, good) = (rig.phone_in("telegram", "7", "1:bad"), rig.phone("telegram"));
    rig.step(&mut rig.begin("Fix it"), 2);
    assert_eq!(rig.until_it_ends(&bad).await, End::Refused);
    assert!(bad.ledger(&rig.store).unwrap().troubles().any(|trouble| trouble.fix.starts_with("Correct the token")));
    assert_eq!(rig.until_it_ends(&good).await, End::Idle);
    assert_eq!((rig.cards(), rig.notices().len()), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn a_chat_that_bars_the_bot_is_tried_once_for_each_change() {
    let rig = Rig::new();
    let (phone, mut plan) = (rig.phone("telegram"), rig.begin("Fix it"));
    rig.fail(Fault::Answer(403, json!({"ok": false, "error_code": 403, "description": "Forbidden"})));
    rig.beside(&phone, async {
        for _ in 0..10 {
            rig.work(&mut plan);
            pass(3).await;
        }
        assert_eq!(rig.count(Verb::Send), 1);
        assert!(phone.ledger(&rig.store).unwrap().troubles().any(|trouble| trouble.fix.contains("config.toml")));
        rig.step(&mut plan, 1);
        pass(3).await;
    })
    .await;
    assert_shows(&rig.only_message(), "1/2");
}

#[tokio::test(start_paused = true)]
async fn a_gateways_courier_and_the_phones_leave_each_others_cards_alone() {
    let rig = Rig::new();
    let (phone, chat) = (rig.phone("telegram"), route("telegram", 1));
    let (mut ours, mut theirs) = (rig.begin("Terminal"), rig.start("Gateway", chat.clone(), 2));
    rig.notify(&chat, "From the gateway");
    // The phone's card and notice are left due, and so are the gateway's.
    rig.step(&mut ours, 2);
    rig.fail(Fault::Unreachable);
    rig.beside(&phone, tokio::time::sleep(Duration::from_millis(500))).await;
    rig.run(pass(2 * DELAY)).await;
    assert_eq!(Vec::from_iter(rig.messages().iter().map(|it| it.sent.chat.clone())), ["1", "1"]);
    rig.advance(&mut theirs);
    rig.beside(&phone, rig.run(pass(2 * DELAY))).await;
    let [card, _, own, end] = rig.messages().try_into().unwrap();
    assert!(
        card.text().contains("Gateway") && card.text().contains("1/2") && card.content.to_string().contains("Pause")
    );
    assert!([own, end].iter().all(|message| message.sent.chat == "7" && message.text().contains("Terminal")));
}

#[tokio::test(start_paused = true)]
async fn a_wait_that_one_courier_is_told_holds_the_other_too() {
    for phone_is_told in [true, false] {
        let rig = Rig::new();
        let phone = rig.phone("telegram");
        let start = |of_phone| {
            drop(if of_phone { rig.begin("Terminal") } else { rig.start("Gateway", route("telegram", 7), 2) })
        };
        rig.fail(Fault::Wait(Duration::from_secs(30)));
        let script = async {
            start(phone_is_told);
            pass(3).await;
            start(!phone_is_told);
            pass(25).await;
        };
        rig.beside(&phone, rig.run(script)).await;
        assert_eq!(rig.calls().len(), 1);
    }
}
