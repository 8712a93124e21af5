//! `ls` and `show`.

use std::io::{BufRead, BufReader};

use planrail_core::Timestamp;
use planrail_core::plan::{Item, Phase, Plan, Status};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::home::{Home, assert_has, success};
use crate::plans::{START, eventful, plan, with_items};

#[test]
fn an_empty_store_is_an_empty_list() {
    let home = Home::new();
    assert_eq!(home.json(&["ls", "--json"]), json!([]));
    assert_eq!(home.run(&["ls"]), "");
    assert_has(&home.fail(&["show"]), "no plans yet");
}

#[test]
fn a_plan_in_each_format() {
    let home = Home::with(&[eventful()]);
    for format in ["text", "json", "mermaid", "markdown"] {
        insta::assert_snapshot!(format, home.run(&["show", "--format", format]));
    }
    assert_eq!(home.json(&["ls", "--json"]), json!([home.json(&["show", "--json"])]));
}

#[test]
fn plans_that_need_the_person_come_first() {
    let waiting = Plan { phase: Phase::Waiting { question: "Which?".into() }, ..plan("b", "Asks", Status::Pending) };
    let home = Home::with(&[waiting, plan("a", "Done", Status::Completed), plan("c", "Rests", Status::Pending)]);
    let ids = |args| home.run(args).lines().skip(1).map(|row| &row[..1]).collect::<String>();
    assert_eq!(ids(&["ls"]), "bca");
    assert_eq!(ids(&["ls", "-n", "2"]), "bc");
    assert_eq!(ids(&["ls", "REST"]), "c");
}

#[test]
fn a_plan_is_found_by_id_prefix_or_title() {
    let later = Plan { updated_at: Timestamp(START.0 + 1), ..plan("ab22", "Weekly report", Status::Pending) };
    let home =
        Home::with(&[later, plan("ab11", "Weekly report", Status::Completed), plan("cd33", "ab", Status::Pending)]);
    let id = |name: &str| home.json(&["show", name, "--json"])["id"].clone();
    assert_eq!(home.json(&["show", "--json"])["id"], "ab22");
    assert_eq!(
        [id("ab11"), id("AB1"), id("weekly REPORT"), id("ab"), id("d3")],
        ["ab11", "ab11", "ab22", "cd33", "cd33"]
    );
    let ambiguous = home.fail(&["show", "a"]);
    assert_has(&ambiguous, "ab11  Weekly report");
    assert_has(&ambiguous, "ab22  Weekly report");
    assert_has(&home.fail(&["show", "%"]), "no plan has the id or title \"%\"");
}

fn made_of(text: &str) -> Home {
    let mut plan = eventful();
    let item = Item::new(text, text, Status::Completed);
    let next = Item { blocked_by: vec![text.into()], ..Item::new("b", text, Status::Completed) };
    plan.items = with_items("", "", vec![item, next]).items;
    (plan.title, plan.message, plan.source) = (text.into(), Some(text.into()), text.into());
    for execution in &mut plan.executions {
        (execution.label, execution.result) = (text.into(), Some(text.into()));
    }
    Home::with(&[plan])
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let text = "a\x1b]0;title\x07\x1b[2J\r\x08\u{9b}31m\x7fz";
    let home = made_of(text);
    let formats = ["text", "json", "mermaid", "markdown"].map(|format| home.run(&["show", "--format", format]));
    assert_eq!(home.json(&["show", "--json"])["title"], text);
    let others =
        [home.run(&["ls"]), home.run(&["ls", "--json"]), home.fail(&["show", "\x1bc"]), home.run(&["rm", "7k"])];
    for output in formats.iter().chain(&others) {
        assert!(!output.contains(|c: char| c.is_control() && c != '\n'), "{output:?}");
    }
}

#[test]
fn text_stays_text_in_markdown() {
    let texts = ["<img src=x> **a** _b_ `c` [d](e) ![f](g) ~~h~~ &amp; $i$ \\ #", "1. one", "- two", "---", "> | a |"];
    for text in texts {
        let page = made_of(text).run(&["show", "--format", "markdown"]);
        let (mut read, mut lists) = (String::new(), 0);
        for event in Parser::new_ext(&page, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Text(words) => read += &words,
                Event::Start(Tag::List(None)) => lists += 1,
                Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::Item | Tag::BlockQuote(_)) => {}
                Event::End(_) | Event::TaskListMarker(_) => {}
                markup => panic!("{markup:?} in\n{page}"),
            }
        }
        assert_eq!((read.matches(text).count(), lists), (16, 4), "{page}");
    }
}

#[test]
fn text_stays_text_in_mermaid() {
    let chart = made_of("\"] --> x[\"<b>`a`</b>\n%%{init}%% #35; fa:fa-car").run(&["show", "--format", "mermaid"]);
    let label =
        "#34;#93; --#62; x#91;#34;#60;b#62;#96;a#96;#60;/b#62; #37;#37;#123;init#125;#37;#37; #35;35#59; fa#58;fa-car";
    assert_has(&chart, &format!("    n0[\"● {label} (reported done)\"]:::completed\n"));
}

#[test]
fn watching_prints_each_change_and_ends_with_the_plan() {
    let home = Home::with(&[plan("a1", "Tidy up", Status::Pending)]);
    let mut child = home.command(&["show", "a1", "--watch", "--json"]).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next =
        || lines.next().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["items"][0].clone());
    assert_eq!(next().unwrap()["state"], "ready");
    for status in [Status::InProgress, Status::Completed] {
        home.save(&[plan("a1", "Tidy up", status)]);
        assert_eq!(next().unwrap()["state"], status.as_str());
    }
    assert_eq!(next(), None);
    success(child.wait_with_output().unwrap());
}

#[test]
fn watching_with_no_name_waits_for_a_plan_and_moves_on_to_the_next() {
    let home = Home::with(&[]);
    let mut child = home.command(&["show", "--watch"]).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut titles = lines.filter(|line| line.starts_with('🗂'));
    for (id, title) in [("a1", "First"), ("b2", "Second")] {
        home.save(&[plan(id, title, Status::Pending)]);
        assert_eq!(titles.next(), Some(format!("🗂 {title}")));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
}
