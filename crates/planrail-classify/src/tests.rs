use proptest::prelude::*;

use crate::Label::*;
use crate::*;

const JOB: &str = "Migrate the three services and write a report";

#[track_caller]
fn check(label: Label, users: &[&str], replies: &[&str]) {
    for user in users {
        for reply in replies {
            assert_eq!(classify(user, reply), label, "{user:?} → {reply:?}");
        }
    }
}

#[test]
fn the_plain_cases_hold_whoever_started_the_turn() {
    let users = ["", JOB, "把三个服务迁移一下，再写个报告", "go on", "继续"];
    check(Promise, &users, &["Got it, I'll handle it.", "收到，我马上处理。", "One moment, checking."]);
    check(Confirmation, &users, &["Shall I continue?", "要我继续吗？", "Shall I proceed?"]);
    let questions = [
        "This will delete the production table. Go ahead?",
        "这会删除生产环境的表，确定要继续吗？",
        "I need you to log in first.",
        "需要你先登录一下。",
    ];
    check(Question, &users, &questions);
    check(Other, &users, &["", " \n"]);
}

#[test]
fn a_bare_request_to_go_on_is_a_confirmation() {
    let replies = [
        "Continue?",
        "Go ahead?",
        "Should I proceed?",
        "要继续吗？",
        "还要继续吗？",
        "可以继续吗？",
        "好的，要继续吗？",
    ];
    check(Confirmation, &["", JOB, "ok", "Here you are.", "继续"], &replies);
    check(Other, &["Translate to English: 要继续吗？"], &["Shall I continue?"]);
}

#[test]
fn the_same_words_differ_by_what_was_asked() {
    check(Promise, &["Rename the photos by date", "把照片按日期重命名"], &["Got it.", "收到"]);
    check(Other, &["FYI, I'm off on Friday", "跟你说一声，我周五请假"], &["Got it.", "收到"]);
}

#[test]
fn a_question_outranks_a_promise() {
    check(Question, &[JOB], &["On it. Which cluster should I use?", "好的，马上做。用哪个集群？"]);
}

#[test]
fn a_question_needs_no_question_mark() {
    let replies = [
        "I'll start now. All that's missing is the cluster's name.",
        "Plug in the drive and I'll start the copy.",
        "马上迁移，现在就缺集群的名字。",
        "你登录之后我再继续。",
    ];
    check(Question, &[JOB], &replies);
}

#[test]
fn a_check_in_that_was_asked_for_is_a_question() {
    check(Question, &["Do phase 1, then wait", "每一步都先问我"], &["Shall I continue?", "要我继续吗？"]);
}

#[test]
fn drafted_and_quoted_words_are_not_the_agents() {
    check(Other, &["Translate to English: 我马上处理"], &["I'll handle it right away."]);
    check(Other, &["What did Sam say?"], &["He wrote:\n\n> On it! Shall I continue?"]);
}

#[test]
fn a_tool_call_typed_out_is_no_work() {
    check(
        Promise,
        &[JOB],
        &["Let me look.\n<tool_call>{\"name\": \"exec\", \"arguments\": {\"command\": \"ls\"}}</tool_call>"],
    );
}

#[test]
fn an_unknown_language_is_other() {
    let replies = [
        "Entendido, ahora mismo lo reviso.",
        "Soll ich weitermachen?",
        "了解しました。すぐに対応します。",
        "Сейчас сделаю.",
    ];
    check(Other, &[JOB], &replies);
}

#[test]
fn spelling_does_not_change_the_label() {
    check(
        Promise,
        &[JOB],
        &[
            "**GOT IT**, I’LL HANDLE IT 👍",
            "收到，我馬上處理。",
            "好的，马上处理 (๑•̀ㅂ•́)و✧",
            "@José sure, on it",
            "\u{feff}Got it,\r\nI'll handle it",
        ],
    );
}

#[test]
fn a_question_at_the_end_of_a_huge_reply_is_heard() {
    let log = "I'll keep going with the next file.\n".repeat(100_000);
    check(Question, &[JOB], &[&format!("{log}Which database should I use?")]);
}

#[test]
fn a_reply_that_was_not_read_whole_is_never_held() {
    let filler = "I'll keep going with the next file.\n".repeat(100);
    for ending in ["On it.", "Shall I continue?"] {
        let label = classify(JOB, &format!("{filler}Which database should I use?\n{filler}{ending}"));
        assert!(matches!(label, Question | Other), "{label:?}");
    }
}

#[test]
fn pauses() {
    for user in ["do phase 1, then wait", "每一步都先问我", "Don't push until I say so", "先做第一步，等我确认"]
    {
        assert!(asks_to_wait(user), "{user}");
    }
    for user in ["", JOB, "Don't ask me first, just do it", "Wait for the build, then deploy", "不用问我，直接做完"]
    {
        assert!(!asks_to_wait(user), "{user}");
    }
}

#[test]
fn requests() {
    for user in [JOB, "go on", "查一下明天的天气", "What is in the log?"] {
        assert!(asks_for_work(user), "{user}");
    }
    for user in ["", "thanks!", "辛苦了", "FYI, I'm off on Friday"] {
        assert!(!asks_for_work(user), "{user}");
    }
}

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        failure_persistence: None,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_text_before_it_hides_a_question(noise in r#"(\PC|[ \n.?!,:"`>|(-]|```|http://|我|I'll |<tool){0,60}"#) {
        asks_to_wait(&noise);
        let label = classify(&noise, &format!("On it. {noise}\n\nWhich branch should I use?"));
        prop_assert!(matches!(label, Question | Other), "{label:?}");
    }
}
