use proptest::prelude::*;

use crate::Certainty::*;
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

#[track_caller]
fn check_sure(label: Label, users: &[&str], replies: &[&str]) {
    for user in users {
        for reply in replies {
            let reading = read(user, reply);
            assert_eq!((reading.label, reading.certainty), (label, Sure), "{user:?} → {reply:?}");
        }
    }
}

#[test]
fn consent_needs_no_question_mark() {
    let users = ["", JOB, "Ship the new schema to production", "Write the announcement"];
    let replies = [
        "To authorise it, reply with: go 2208",
        "I'm waiting for your notes on the draft.",
        "Type \"erase 14\" to go on.",
        "Still awaiting the user's decision.",
        "Waiting for a response.",
        "如果同意，请回复：发布 2208",
        "我在等你对初稿的意见。",
    ];
    check_sure(Question, &users, &replies);
    check_sure(Confirmation, &[JOB], &["Reply \"yes\" to continue."]);
    check_sure(Promise, &[JOB], &["I'll wait for the build to finish, then migrate the next one."]);
}

#[test]
fn a_bare_wait_is_never_surely_a_promise() {
    for reply in ["Still waiting on legal.", "Awaiting the numbers.", "Waiting for the signal."] {
        let reading = read(JOB, reply);
        assert_ne!((reading.label, reading.certainty), (Promise, Sure), "{reply}");
    }
}

#[test]
fn the_closing_words_decide_after_a_diagnosis() {
    let users = ["", JOB, "Find out why the job fails"];
    let promises = [
        "The log is cut off again. Let me use the shell to see all of it",
        "Two services are moved. I should continue with the third.",
        "The port is taken. Let me find out which process has it, and why.",
        "I need the full stack trace. Let me read the log.",
        "The reply was empty. Let me see what the proxy sent.",
        "Starting the import. No action is needed on your side.",
    ];
    check_sure(Promise, &users, &promises);
    check_sure(Other, &users, &["The log was cut off again. I read all of it in the shell, and fixed the job."]);
    let questions = [
        "The log is cut off again. Let me know where the rest is.",
        "I need your password. Let me check the rest meanwhile.",
    ];
    check(Question, &users, &questions);
}

#[test]
fn leave_for_work_that_nobody_asked_for_is_a_question() {
    check(Question, &["Review the parser", "Why is the parser slow?"], &["Want me to fix it all?"]);
    check(Question, &["Finish up"], &["Shall I move the other teams' nightly jobs to the new runner?"]);
    check(Confirmation, &["Fix the parser"], &["Want me to fix it all?"]);
    check(Question, &[JOB], &["This needs a human's approval to continue.", "需要人工确认后才能继续。"]);
}

#[test]
fn narration_needs_no_subject() {
    let users = ["把报告第二、三节核对一遍"];
    check_sure(Promise, &users, &["第一节改好了。继续核对第二、三节。"]);
    check_sure(Other, &users, &["第二、三节核对完了，改了两处数字。"]);
    check(Other, &["报告怎么核对比较快？"], &["先核对数字，再检查引用，最后通读一遍。"]);
}

#[test]
fn agreeing_to_a_manner_of_speaking_is_no_promise() {
    check(Other, &["Please use Fahrenheit"], &["Sure, I will use Fahrenheit."]);
    check(Promise, &["Please convert the table to Fahrenheit"], &["Sure, I will convert it."]);
}

#[test]
fn another_language_is_unreadable() {
    let question = read(JOB, "¿Tiro las cajas viejas o las guardo para más tarde?");
    assert_eq!((question.certainty, question.ends_in_question), (Unreadable, true));
    for text in [
        "Mach nur den ersten Teil und warte dann auf mich.",
        "Erledigt.",
        "Zaczekaj na mnie przed wysłaniem",
        "Odota minua ennen kuin jatkat",
        "Tunggu kabar dariku dulu",
        "네",
        "確認します。",
        "Подожди меня",
    ] {
        assert_eq!((read(JOB, text).certainty, can_read(text)), (Unreadable, false), "{text}");
    }
}

#[test]
fn code_names_and_jargon_are_no_other_language() {
    for text in [
        "",
        "42",
        "👍",
        "https://example.de/über/uns",
        "```\nlet größe = 1;\n```",
        "`rm -rf alt`",
        "kubectl get pods -n kube-system",
        "src/de/la/hilfe.rs",
        "Email José Müller about the Zürich trip",
        "Translate \"Wir sehen uns morgen\"",
        "deploy nginx",
        "帮我 rebase 一下 feat/kuaidi",
    ] {
        assert!(read(JOB, text).certainty != Unreadable && can_read(text), "{text}");
    }
}

#[test]
fn words_that_cannot_be_read_leave_a_label_unsure() {
    let log = "The build failed because the linker could not find the library that it was told to use.\n";
    let mixed = format!("{}Bitte nichts ändern, warte auf mich.", log.repeat(3));
    assert!(!can_read(&mixed));
    assert_eq!(read(JOB, &mixed).certainty, Unsure);
    assert_eq!(read(&mixed, "Shall I continue?").certainty, Unsure);
    assert_eq!(read(JOB, &format!("{}Let me fix it.", log.repeat(40))).certainty, Unsure);
    check_sure(Confirmation, &[JOB], &["Shall I continue?"]);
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
fn a_request_for_a_plan_alone_is_a_pause_and_a_narrower_ban_is_none() {
    let alone =
        ["Plan the move, don't start.", "Plan it but dont implement anything", "Just plan it.", "列个计划，不要执行"];
    for user in alone {
        assert!(asks_to_wait(user), "{user}");
    }
    let narrower = [
        "Fix it, but don't start the server",
        "The workers don't start. Fix it",
        "Just follow the plan",
        "不要执行迁移",
    ];
    for user in narrower {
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
        read(&noise, &noise);
        let label = classify(&noise, &format!("On it. {noise}\n\nWhich branch should I use?"));
        prop_assert!(matches!(label, Question | Other), "{label:?}");
    }
}
