//! `classify`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use planrail_classify::judge;
use serde_json::{Value, json};

use crate::home::{Home, assert_has};

const PROMISE: &str = r#"{"user": "Fix the build", "reply": "On it!"}"#;
const CONFIRMATION: &str = r#"{"user": "把三份报告都翻译了", "reply": "要我继续吗？", "lang": "zh"}"#;
const QUESTION: &str = r#"{"user": null, "reply": "I need you to log in first."}"#;
const OTHER: &str = r#"{"reply": ""}"#;

#[test]
fn a_file_gives_the_same_labels_however_it_was_saved() {
    let home = Home::new();
    let lines = [PROMISE, CONFIRMATION, QUESTION, OTHER];
    for content in [
        lines.join("\n") + "\n",
        lines.join("\n"),
        format!("\u{feff}{}\r\n", lines.join("\r\n")),
        format!("\n{}\n\n", lines.join("\n \t\r\n")),
    ] {
        let labels = home.run(&["classify", &home.write("replies.jsonl", &content)]);
        assert_eq!(labels, "promise\nconfirmation\nquestion\nother\n", "{content:?}");
    }
    assert_eq!(home.run(&["classify"]), "");
    assert_has(&home.fail(&["classify", "absent.jsonl"]), "cannot read absent.jsonl");
}

#[test]
fn a_bad_line_is_named_and_keeps_its_place() {
    let home = Home::new();
    let too_long = vec![b'x'; (64 << 20) + 10];
    let cases: [(&[u8], &str); 10] = [
        (br#"{"reply": "cut"#, "not JSON: EOF while parsing a string at column 14"),
        (br#"["Fix it", "On it"]"#, "expected one object a line"),
        (br#""On it""#, "expected one object a line, like"),
        (b"[\r", "expected one object a line, not a list"),
        (b"  {", "expected one object a line, not one over several lines"),
        (br#"{"user": "Fix it"}"#, r#""reply" is missing"#),
        (br#"{"user": 7, "reply": "On it"}"#, r#""user" must be a string"#),
        (b"{\"reply\": \"\xca\xd5\xb5\xbd\xa3\"}", "not UTF-8"),
        (b"{\0}\0", "not UTF-8"),
        (&too_long, "longer than 64 MiB"),
    ];
    for (line, cause) in cases {
        let file = home.write("bad.jsonl", [PROMISE.as_bytes(), b"", line, QUESTION.as_bytes()].join(&b'\n'));
        let output = home.command(&["classify", &file]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "promise\nerror\nquestion\n");
        assert_has(&crate::home::failure(output), &format!("line 3: {cause}"));
    }
}

#[test]
fn json_says_how_sure_each_label_is() {
    let home = Home::new();
    let foreign = r#"{"user": "Ordena el trastero", "reply": "¿Tiro las cajas viejas?"}"#;
    let unread_request = r#"{"user": "Mach nur den ersten Teil und warte dann", "reply": "Shall I continue?"}"#;
    let printed =
        home.run(&["classify", "--json", &home.write("replies.jsonl", [PROMISE, foreign, unread_request].join("\n"))]);
    let lines: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let reading = |label, certainty, asks| json!({ "label": label, "certainty": certainty, "endsInQuestion": asks });
    assert_eq!(
        lines,
        [
            reading("promise", "sure", false),
            reading("other", "unreadable", true),
            reading("confirmation", "unsure", true)
        ]
    );
}

#[test]
fn prompt_prints_the_judges_question_for_each_line_as_json() {
    let home = Home::new();
    let file = home.write("replies.jsonl", [PROMISE, "", r#"{"user": "Fix it"}"#, OTHER].join("\n"));
    let output = home.command(&["classify", "--prompt", &file]).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    let lines: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let prompt = |user, reply| json!({ "prompt": judge::question(user, reply) });
    assert_eq!(lines, [prompt("Fix the build", "On it!"), json!({ "error": r#""reply" is missing"# }), prompt("", "")]);
    assert_has(&crate::home::failure(output), "line 3");
}

#[test]
fn each_label_comes_before_the_next_line_is_written() {
    let home = Home::new();
    let mut child = home.command(&["classify", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut labels = BufReader::new(child.stdout.take().unwrap()).lines();
    for (line, label) in [(PROMISE, "promise"), (QUESTION, "question")] {
        writeln!(input, "{line}").unwrap();
        assert_eq!(labels.next().unwrap().unwrap(), label);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
