//! The commands that a person can give, by a button or after `/plan`.

use super::Language;
use crate::ItemId;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    Start,
    Pause,
    Resume,
    Cancel,
    Retry(ItemId),
    Skip(ItemId),
    Approve(ItemId),
    /// Makes the item need approval.
    AskFirst(ItemId),
    /// Rejects a completed item's result, and has it done again.
    Redo(ItemId),
    /// Lets an out-of-date result stand.
    Keep(ItemId),
}

/// The first release's commands. Of a later [`Choice`], this is the one whose effect is nearest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    Start,
    Pause,
    Resume,
    Cancel,
    Retry(ItemId),
    Skip(ItemId),
}

impl Choice {
    /// The word after `/plan`.
    pub fn verb(&self) -> &'static str {
        self.words().0
    }

    pub fn label(&self, language: Language) -> &'static str {
        let (_, en, zh) = self.words();
        language.pick(en, zh)
    }

    pub fn item(&self) -> Option<&ItemId> {
        match self {
            Choice::Start | Choice::Pause | Choice::Resume | Choice::Cancel => None,
            Choice::Retry(item)
            | Choice::Skip(item)
            | Choice::Approve(item)
            | Choice::AskFirst(item)
            | Choice::Redo(item)
            | Choice::Keep(item) => Some(item),
        }
    }

    pub(super) fn nearest(&self) -> Command {
        match self.clone() {
            Choice::Start | Choice::Approve(_) => Command::Start,
            Choice::Pause | Choice::AskFirst(_) => Command::Pause,
            Choice::Resume | Choice::Keep(_) => Command::Resume,
            Choice::Cancel => Command::Cancel,
            Choice::Retry(item) | Choice::Redo(item) => Command::Retry(item),
            Choice::Skip(item) => Command::Skip(item),
        }
    }

    fn words(&self) -> (&'static str, &'static str, &'static str) {
        match self {
            Choice::Start => ("start", "Start", "开始"),
            Choice::Pause => ("pause", "Pause", "暂停"),
            Choice::Resume => ("resume", "Resume", "继续"),
            Choice::Cancel => ("cancel", "Cancel", "取消"),
            Choice::Retry(_) => ("retry", "Retry", "重试"),
            Choice::Skip(_) => ("skip", "Skip", "跳过"),
            Choice::Approve(_) => ("approve", "Approve", "批准"),
            Choice::AskFirst(_) => ("ask", "Ask me first", "先问我"),
            Choice::Redo(_) => ("redo", "Redo", "重做"),
            Choice::Keep(_) => ("keep", "Keep", "保留"),
        }
    }
}

impl Command {
    /// The word after `/plan`.
    pub fn verb(&self) -> &'static str {
        self.choice().verb()
    }

    pub fn label(&self, language: Language) -> &'static str {
        self.choice().label(language)
    }

    pub fn item(&self) -> Option<&ItemId> {
        match self {
            Command::Retry(item) | Command::Skip(item) => Some(item),
            _ => None,
        }
    }

    pub(super) fn choice(&self) -> Choice {
        match self.clone() {
            Command::Start => Choice::Start,
            Command::Pause => Choice::Pause,
            Command::Resume => Choice::Resume,
            Command::Cancel => Choice::Cancel,
            Command::Retry(item) => Choice::Retry(item),
            Command::Skip(item) => Choice::Skip(item),
        }
    }
}
