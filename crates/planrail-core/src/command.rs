//! What follows `/plan`.

use crate::PlanId;
use crate::view::Press;

/// A command as it was typed or pressed, before it is known which plan and item it means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommandLine {
    Press(Press),
    /// `rest` names the item, if the verb takes one, and then perhaps the plan.
    Typed {
        verb: Verb,
        rest: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verb {
    Show,
    Help,
    Start,
    Pause,
    Resume,
    Cancel,
    Retry,
    Skip,
    Approve,
    AskFirst,
    Redo,
    Keep,
    List,
    Again,
}

impl CommandLine {
    pub fn read(arguments: &str) -> CommandLine {
        let arguments = arguments.trim();
        let (word, rest) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
        let (verb, rest) = match word.to_lowercase().as_str() {
            "press" => match Press::read(rest) {
                Some(press) => return CommandLine::Press(press),
                None => (Verb::Help, ""),
            },
            "show" | "status" | "查看" => (Verb::Show, rest),
            "help" | "帮助" => (Verb::Help, rest),
            "start" | "开始" => (Verb::Start, rest),
            "approve" | "批准" => (Verb::Approve, rest),
            "ask" | "先问" => (Verb::AskFirst, rest),
            "redo" | "重做" => (Verb::Redo, rest),
            "keep" | "保留" => (Verb::Keep, rest),
            "list" | "列表" if rest.is_empty() => (Verb::List, rest),
            "again" | "再来" => (Verb::Again, rest),
            "pause" | "暂停" => (Verb::Pause, rest),
            "resume" | "continue" | "继续" => (Verb::Resume, rest),
            "cancel" | "stop" | "取消" | "停止" => (Verb::Cancel, rest),
            "retry" | "重试" => (Verb::Retry, rest),
            "skip" | "跳过" => (Verb::Skip, rest),
            _ => (Verb::Show, arguments),
        };
        CommandLine::Typed { verb, rest: rest.trim().to_owned() }
    }

    /// It asks for [`crate::recall::for_person`], which reads plans that a session no longer holds.
    pub fn asks_for_list(&self) -> bool {
        matches!(self, CommandLine::Typed { verb: Verb::List, .. })
    }

    /// The words that name the plan which it asks to run again. See [`crate::repeat`].
    pub fn source(&self) -> Option<&str> {
        if let CommandLine::Typed { verb: Verb::Again, rest } = self { Some(rest) } else { None }
    }

    /// What may be a plan's id. Some chats deliver a command to another session than the plan's own.
    pub fn plan_id(&self) -> Option<PlanId> {
        match self {
            CommandLine::Press(press) => Some(press.plan.clone()),
            CommandLine::Typed { rest, .. } => rest.split_whitespace().next_back().map(PlanId::from),
        }
    }
}
