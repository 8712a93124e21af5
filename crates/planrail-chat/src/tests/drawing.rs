//! What each service is sent, and what its reader sees.

use std::time::Duration;

use planrail_core::Timestamp;
use planrail_core::plan::{Activity, Execution, ExecutionStatus, Item, Phase, Plan, Pulse, Status, StopReason};
use planrail_core::text::one_line;
use planrail_core::view::PlanView;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::fake::{EPOCH, shown};
use super::rig::{CHANNELS, plan_of};
use crate::controls::Controls;
use crate::drawing::Form;
use crate::service;

const MARKUP: [&str; 24] = [
    "<b>",
    "</font>",
    "<at id=all></at>",
    "<!channel>",
    "<@1>",
    "@everyone",
    "/stop",
    "[a](https://b.example)",
    "**",
    "~~",
    "_",
    "`",
    "```",
    "&amp;",
    "&#60;",
    "\\",
    "# ",
    "- ",
    "1. ",
    "> ",
    "||",
    ":smile:",
    "$x$",
    "“完成”",
];

fn at(seconds: u64) -> Timestamp {
    EPOCH + Duration::from_secs(seconds)
}

fn draw(channel: &str, form: Form, plan: &Plan, ticking: bool) -> (Value, String) {
    draw_with(channel, form, plan, ticking, Controls { takes_presses: channel != "discord", hint: None })
}

fn draw_with(channel: &str, form: Form, plan: &Plan, ticking: bool, controls: Controls) -> (Value, String) {
    let drawn = form.draw(service::named(channel).unwrap(), &PlanView::new(plan, at(204)), ticking, Some(controls));
    let shown = shown(channel, &drawn).unwrap_or_else(|refusal| panic!("{channel} refuses {form:?}: {refusal}"));
    (drawn, shown)
}

fn listing(title: &str, items: impl IntoIterator<Item = (String, Status)>) -> Plan {
    let items = items.into_iter().enumerate().map(|(at, (text, status))| Item::new(format!("t{at}"), text, status));
    plan_of(title, items.collect(), EPOCH)
}

/// Completed, cancelled, failed, running, blocked and ready.
fn every_status(title: &str, texts: [&str; 6], results: [&str; 2]) -> Plan {
    let mut items = Vec::from_iter((1..).zip(texts).map(|(n, text)| Item::new(format!("t{n}"), text, Status::Pending)));
    items[4].blocked_by = vec!["t4".into()];
    let mut plan = plan_of(title, items, EPOCH);
    plan.items.set_status("t2", Status::Cancelled, at(90));
    let ends = [("t1", Status::Completed, ExecutionStatus::Completed), ("t3", Status::Failed, ExecutionStatus::Failed)];
    for ((id, status, outcome), result) in ends.into_iter().zip(results) {
        plan.items.set_status(id, Status::InProgress, at(0));
        plan.items.set_status(id, status, at(90));
        plan.executions.push(Execution {
            item: Some(id.into()),
            status: outcome,
            ended_at: Some(at(90)),
            tokens: Some(12_400),
            result: Some(result.into()),
            ..Execution::start(id.into(), id, at(0))
        });
    }
    plan.items.set_status("t4", Status::InProgress, at(120));
    plan.items.record_mut("t4").unwrap().own_work = Some(Pulse { activity: Activity::Reading, steps: 8 });
    plan
}

fn english() -> Plan {
    let texts = ["Find the crash", "Roll back", "Restart the feed", "Check gold", "Tell the team", "Check news"];
    let plan = every_status("Fix the market monitor", texts, ["A null price.\nDetails follow.", "Port 9000 is taken"]);
    Plan { message: Some("The feed was down for an hour.".into()), ..plan }
}

fn chinese() -> Plan {
    let texts = ["查明崩溃原因", "回滚", "重启行情源", "确认黄金监控", "通知团队", "确认新闻监控"];
    every_status("修复行情监控", texts, ["价格为空", "端口被占用"])
}

fn receipt() -> Plan {
    let mut plan = Plan { updated_at: at(200), ..english() };
    for id in ["t3", "t4", "t5", "t6"] {
        plan.items.set_status(id, if id == "t3" { Status::Cancelled } else { Status::Completed }, at(200));
    }
    plan
}

/// JSON in lines that are short enough to review.
fn compact(value: &Value, indent: &str) -> String {
    let inner = format!("{indent}  ");
    match value {
        _ if value.to_string().chars().count() <= 150 => value.to_string(),
        Value::Array(items) => {
            items.iter().map(|item| format!("\n{indent}- {}", compact(item, &inner).trim())).collect()
        }
        Value::Object(map) => {
            map.iter().map(|(key, item)| format!("\n{indent}{key}: {}", compact(item, &inner))).collect()
        }
        _ => value.as_str().unwrap_or_default().lines().map(|line| format!("\n{indent}| {line}")).collect(),
    }
}

#[test]
fn what_is_sent() {
    let markup = listing("<b>*Title*</b> @all", MARKUP.chunks(6).map(|some| (some.join(" "), Status::InProgress)));
    let cases = [
        ("every status", Form::Full, english(), true),
        ("in Chinese, with no ticks", Form::Full, chinese(), false),
        ("a receipt", Form::Full, receipt(), true),
        ("markup-like text", Form::Full, markup, true),
        ("plain", Form::Plain, english(), true),
    ];
    for channel in CHANNELS {
        let sent = cases.iter().map(|(name, form, plan, ticking)| {
            format!("=== {name}{}\n\n", compact(&draw(channel, *form, plan, *ticking).0, "").replace(" \n", "\n"))
        });
        insta::assert_snapshot!(format!("{channel}_sent"), sent.collect::<String>());
    }
}

#[test]
fn what_is_seen() {
    let status = |at| match at {
        ..700 => Status::Completed,
        700..702 => Status::InProgress,
        _ => Status::Pending,
    };
    let large = listing("A thousand steps", (0..1_000).map(|at| (format!("Step {at}"), status(at))));
    let cut = listing(&format!("{}👨‍👩‍👧👨‍👩‍👧", "t".repeat(133)), [(format!("{}🇨🇳🇨🇳🇨🇳", "x".repeat(296)), Status::Pending)]);
    let in_phase = |phase| Plan { phase, ..listing("Deploy", [("Build".to_owned(), Status::Pending)]) };
    let cases = [
        ("every status", Form::Full, english()),
        ("counts alone", Form::Counts, english()),
        ("proposed", Form::Full, in_phase(Phase::Proposed)),
        ("paused", Form::Full, in_phase(Phase::Paused)),
        ("waiting", Form::Full, in_phase(Phase::Waiting { question: "Which region?".into() })),
        ("stopped", Form::Full, in_phase(Phase::Stopped { reason: StopReason::Person })),
        ("emoji at the cut", Form::Full, cut),
        ("1,000 items", Form::Full, large),
    ];
    for channel in CHANNELS {
        let seen =
            cases.iter().map(|(name, form, plan)| format!("=== {name}\n{}\n\n", draw(channel, *form, plan, true).1));
        insta::assert_snapshot!(format!("{channel}_seen"), seen.collect::<String>());
    }
}

#[test]
fn no_plan_outgrows_its_channel() {
    for filler in ["x", "<&", "完", "👍", "*"] {
        let long = filler.repeat(400);
        let mut plan = listing(&long, (0..300).map(|at| (long.clone(), Status::ALL[at % 5])));
        for at in (1..300).step_by(5) {
            plan.items.set_status(&format!("t{at}"), Status::Pending, EPOCH);
            plan.items.set_status(&format!("t{at}"), Status::InProgress, EPOCH);
            plan.items.record_mut(&format!("t{at}")).unwrap().own_work = Some(Pulse::default());
        }
        (plan.message, plan.phase) = (Some(long.clone()), Phase::Waiting { question: long });
        for (channel, form) in
            CHANNELS.into_iter().flat_map(|channel| [Form::Full, Form::Plain].map(|form| (channel, form)))
        {
            assert!(draw(channel, form, &plan, true).1.contains("60/300 (20%)"));
        }
    }
}

#[test]
fn a_command_can_be_copied_as_it_stands_and_an_item_s_id_stays_text() {
    let mut plan = plan_of(
        "Odd",
        vec![Item::new("<!channel><b>&`", "Step", Status::Failed), Item::new("b", "B", Status::Pending)],
        EPOCH,
    );
    plan.phase = Phase::Paused;
    let controls = Controls { takes_presses: false, hint: Some(("Mention me", "@ 我")) };
    for (channel, form) in
        ["telegram", "slack", "discord"].into_iter().flat_map(|it| [(it, Form::Full), (it, Form::Plain)])
    {
        let (drawn, shown) = draw_with(channel, form, &plan, true, controls);
        assert!(drawn.to_string().contains(&format!("/plan resume {}", plan.id)), "{channel} {form:?}: {drawn}");
        assert!(shown.contains("/plan retry <!channel><b>&") && shown.contains("Mention me"), "{channel}:\n{shown}");
        assert!(!shown.contains('⟦') && !shown.contains("[Resume]"), "{channel}:\n{shown}");
    }
}

#[test]
fn the_fakes_refuse_what_the_services_refuse() {
    let refused = |channel: &str, pointer: &str, value: Value| {
        let mut drawn = draw(channel, Form::Full, &english(), true).0;
        *drawn.pointer_mut(pointer).unwrap() = value;
        shown(channel, &drawn).unwrap_err().to_string()
    };
    let many = |element: Value, count| Value::from(vec![element; count]);
    assert!(refused("telegram", "/text", "<b>open".into()).contains("can't parse"));
    assert!(refused("telegram", "/text", "👍".repeat(2_049).into()).contains("too long"));
    assert!(
        refused("telegram", "/reply_markup/inline_keyboard/0/0/callback_data", "x".repeat(65).into()).contains("DATA")
    );
    assert!(refused("feishu", "/body/elements", many(serde_json::json!({"tag": "hr"}), 201)).contains("11310"));
    assert!(refused("feishu", "/body/elements/0/tag", "note".into()).contains("200621"));
    assert!(refused("feishu", "/body/elements/1/content", "完".repeat(10_000).into()).contains("230025"));
    for (pointer, value) in [
        ("/header/template", "pink".into()),
        ("/body/vertical_spacing", "100px".into()),
        ("/body/elements/0/height", "0px".into()),
        ("/body/elements/1/content", "<font color='yellow-750'>a</font>".into()),
        ("/body/elements/3/columns/0/weight", 6.into()),
        ("/body/elements/3/columns/0/tag", "markdown".into()),
        ("/config/update_multi", false.into()),
    ] {
        assert!(refused("feishu", pointer, value).contains("200621"), "{pointer}");
    }
    let button = draw("slack", Form::Full, &english(), true).0["blocks"][3]["elements"][0].clone();
    for (pointer, value) in [
        ("/blocks/0/text/text", "x".repeat(151).into()),
        ("/blocks/0", button.clone()),
        ("/blocks/1/elements/0/elements/1/style", serde_json::json!({"colour": true})),
        ("/blocks/3/elements", many(button, 2)),
        ("/blocks/3/elements/1/style", "default".into()),
        ("/blocks/3/elements/1/confirm/deny/text", "x".repeat(31).into()),
    ] {
        assert!(refused("slack", pointer, value).contains("invalid_blocks"), "{pointer}");
    }
    assert!(refused("discord", "/components/0/components/0/content", "x".repeat(4_000).into()).contains("50035"));
    assert!(refused("discord", "/flags", 0.into()).contains("50035"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn text_stays_text(parts in prop::collection::vec(prop::sample::select(&MARKUP[..]), 1..5), status in 0..5_usize) {
        let text = one_line(&parts.concat());
        let plan = Plan { message: Some(text.clone()), ..listing(&text, [(text.clone(), Status::ALL[status])]) };
        for channel in CHANNELS {
            let shown = draw(channel, Form::Full, &plan, true).1;
            let lines = shown.lines().map(|line| line.trim_end_matches(" · reported done").trim_end_matches(" · 自报完成"));
            let whole = lines.filter(|line| line.trim_start_matches(['🗂', '💬', '○', '◉', '●', '✕', '✗', ' ']) == text);
            prop_assert!(whole.count() == 3 && !shown.contains('⟦'), "{channel}:\n{shown}");
            let plain = draw(channel, Form::Plain, &plan, true).1;
            prop_assert!(!plain.contains('⟦'), "{channel}:\n{plain}");
        }
    }
}
