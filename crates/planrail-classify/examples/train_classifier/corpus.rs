//! The model-labelled data under `data/`.

use std::path::{Path, PathBuf};

use planrail_classify::Label;
use planrail_classify::message::Message;
use planrail_classify::verdict::Request;
use planrail_classify::words::Key;
use serde_json::Value;

pub const LABELS: [Label; 4] = [Label::Promise, Label::Confirmation, Label::Question, Label::Other];

/// A person's message and the agent's reply.
pub struct Exchange {
    pub batch: String,
    pub user: Text,
    pub reply: Text,
    pub label: Label,
    pub request: Option<Request>,
    /// The reply is in neither English nor Chinese.
    pub is_foreign: bool,
}

/// A person's message by itself.
pub struct Ask {
    pub user: Text,
    pub request: Request,
    pub wait: bool,
}

pub struct Text {
    pub raw: String,
    pub read: Message,
}

impl Text {
    pub fn new(raw: &str) -> Self {
        Self { raw: raw.to_owned(), read: Message::read(raw) }
    }

    /// Which of `folds` parts it belongs to. Equal texts are held out together.
    pub fn fold(&self, folds: u64) -> u64 {
        (Key::of(&self.raw).0 >> 32) % folds
    }
}

pub fn crate_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

pub fn exchanges(folder: impl AsRef<Path>) -> Vec<Exchange> {
    let read = |(batch, line): (String, Value)| Exchange {
        batch,
        user: text(&line, "user"),
        reply: text(&line, "reply"),
        label: LABELS.into_iter().find(|label| line["label"] == label.as_str()).expect("a known label"),
        request: request(&line),
        is_foreign: line["lang"].as_str().is_some_and(|lang| !["en", "zh", "mixed"].contains(&lang)),
    };
    lines(folder).into_iter().map(read).collect()
}

pub fn asks(folder: &str) -> Vec<Ask> {
    let read = |(_, line): (String, Value)| Ask {
        user: text(&line, "user"),
        request: request(&line).expect("each message has a kind of request"),
        wait: line["wait"] == true,
    };
    lines(folder).into_iter().map(read).collect()
}

pub fn foreign_texts() -> Vec<Text> {
    lines("languages").iter().map(|(_, line)| text(line, "text")).collect()
}

/// Each line of each batch in a folder, which is under `data/` unless its path is absolute,
/// with the batch's name.
fn lines(folder: impl AsRef<Path>) -> Vec<(String, Value)> {
    let folder = crate_path("data").join(folder);
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("a readable folder").path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    paths.sort();
    let mut lines = Vec::new();
    for path in paths {
        let batch = path.file_stem().unwrap_or_default().to_string_lossy();
        for line in std::fs::read_to_string(&path).expect("a batch in UTF-8").lines() {
            let value = serde_json::from_str(line).unwrap_or_else(|error| panic!("{batch}: {error} in {line}"));
            lines.push((batch.to_string(), value));
        }
    }
    lines
}

fn text(line: &Value, field: &str) -> Text {
    Text::new(line[field].as_str().unwrap_or_else(|| panic!("no {field} in {line}")))
}

fn request(line: &Value) -> Option<Request> {
    line["request"].as_str().map(|name| match name {
        "task" => Request::Task,
        "text" => Request::Text,
        "query" => Request::Query,
        "remark" => Request::Remark,
        _ => panic!("unknown request in {line}"),
    })
}
