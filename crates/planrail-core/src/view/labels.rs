//! planrail's own words for what a plan is doing, in both languages.

use std::time::Duration;

use crate::plan::{Activity, Language, Remark, StopReason};

impl Language {
    pub fn activity(self, activity: &Activity) -> String {
        let (en, zh) = match activity {
            Activity::Thinking => ("Thinking", "思考"),
            Activity::Queued => ("Queued", "排队"),
            Activity::Reading => ("Reading a file", "读文件"),
            Activity::Writing => ("Writing a file", "写文件"),
            Activity::Editing => ("Editing a file", "改文件"),
            Activity::Searching => ("Searching", "搜索"),
            Activity::SearchingWeb => ("Searching the web", "搜索网页"),
            Activity::Browsing => ("Reading a web page", "浏览网页"),
            Activity::Running => ("Running a command", "执行命令"),
            Activity::Delegating => ("Starting a subagent", "派发子任务"),
            Activity::Waiting => ("Waiting for subagents", "等待子任务"),
            Activity::Messaging => ("Sending a message", "发消息"),
            Activity::Tool(name) => return format!("{} {name}", self.pick("Using", "正在 调用")),
        };
        self.pick(en.to_owned(), format!("正在 {zh}"))
    }

    /// In place of the activity, while the host holds a call.
    pub(super) fn held_call(self) -> &'static str {
        self.pick("Waiting for approval", "等待批准")
    }

    pub fn steps(self, count: u32) -> String {
        self.pick(format!("{count} step{}", if count == 1 { "" } else { "s" }), format!("已执行 {count} 步"))
    }

    /// Goes before a clock that the reader's own app runs: "started 3 minutes ago".
    pub fn started(self) -> &'static str {
        self.pick("started", "开始于")
    }

    pub fn remark(self, remark: Remark) -> &'static str {
        match remark {
            Remark::Stalled => self.pick("Stalled: no activity", "已停滞：没有动静"),
            Remark::Assumed => self.pick("Assumed done: it ended without a report", "推定完成：结束时没有汇报"),
            Remark::Interrupted => self.pick("Interrupted by a restart", "因重启而中断"),
            Remark::NeedsInput => self.pick("Needs input", "需要答复"),
            Remark::Unstoppable => self.pick("Its worker could not be stopped", "无法停止它的子任务"),
        }
    }

    pub(super) fn stop_reason(self, reason: StopReason) -> &'static str {
        match reason {
            StopReason::Person => self.pick("Stopped at your request.", "已按你的要求停止"),
            StopReason::Agent => {
                self.pick("Stopped: the agent cancelled what remained.", "已停止：智能体取消了剩余步骤")
            }
            StopReason::SessionReset => self.pick("Stopped: the session was reset.", "已停止：会话已重置"),
        }
    }
}

/// "8s", "1.4m", "2.5h", "6.0d". It is rounded down, so a clock never runs ahead.
pub fn duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let tenths = |unit: u64, suffix: char| format!("{}.{}{suffix}", seconds / unit, seconds % unit * 10 / unit);
    match seconds {
        0..60 => format!("{seconds}s"),
        60..3_600 => tenths(60, 'm'),
        3_600..86_400 => tenths(3_600, 'h'),
        _ => tenths(86_400, 'd'),
    }
}
