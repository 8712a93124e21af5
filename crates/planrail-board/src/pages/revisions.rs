//! How a plan came to be as it is: each list that the agent wrote, and what planrail and the person did.

use maud::{Markup, html};
use planrail_core::Timestamp;
use planrail_core::plan::{Diff, Entry, Fact, Mention, Phase, Plan, Status};
use planrail_core::text::brief;
use planrail_core::view::{Language, Standing, State};
use planrail_store::Result;

use super::{Canvas, plans};

const PAGE_SIZE: u32 = 20;
const NAMES_SHOWN: usize = 8;

pub fn panel(canvas: &Canvas<'_>, plan: &Plan) -> Result<Markup> {
    let offset = canvas.focus.page_index().saturating_mul(PAGE_SIZE);
    let entries = canvas.site.store().latest_history(&plan.id, offset, PAGE_SIZE + 1)?;
    let body = html! {
        ol.revisions.scrolls tabindex="0" data-paging=(offset) {
            @for entry in entries.iter().take(PAGE_SIZE as usize) {
                li { time { (local_time(entry.at, canvas.now)) } (describe(canvas, plan, entry)) }
            }
        }
        (plans::pager(canvas, entries.len() > PAGE_SIZE as usize))
    };
    let count = html! { span.hint { (revision_name(canvas.language, plan.revision)) } };
    Ok(canvas.panel("revisions", canvas.say("Revisions", "修订记录"), count, body))
}

fn describe(canvas: &Canvas<'_>, plan: &Plan, entry: &Entry) -> Markup {
    let language = canvas.language;
    match &entry.fact {
        Fact::Revised { revision, diff } => {
            html! { (changes(canvas, diff)) span.hint.number { (revision_name(language, *revision)) } }
        }
        Fact::Marked { item, status } => {
            let name = plan.items.get(item).map_or(item.as_str(), |item| &item.content);
            html! { (change(status_name(*status, language), [name].into_iter())) }
        }
        Fact::Entered { phase } => html! { strong { (phase_name(phase, language)) } },
        Fact::Pushed { reason } => {
            change(canvas.say("Nudged the agent", "已催促智能体"), [reason.as_str()].into_iter())
        }
        Fact::ExecutionStarted { .. } | Fact::ExecutionEnded { .. } => html! {},
    }
}

fn changes(canvas: &Canvas<'_>, diff: &Diff) -> Markup {
    fn content(mention: &Mention) -> &str {
        &mention.content
    }
    html! { div {
        (change(canvas.say("Added", "新增"), diff.added.iter().map(content)))
        (change(canvas.say("Dropped", "移除"), diff.dropped.iter().map(|item| item.content.as_str())))
        (change(canvas.say("Edited", "修改"), diff.edited.iter().map(content)))
        @for status in Status::ALL {
            @let moved = diff.moved.iter().filter(|mention| mention.status == status);
            (change(status_name(status, canvas.language), moved.map(content)))
        }
        @if diff.is_empty() { p { span.hint { (canvas.say("Changed the message, and no step", "修改了说明，步骤未变")) } } }
        @if diff.reordered { p { span.hint { (canvas.say("Reordered", "调整了顺序")) } } }
    } }
}

fn change<'a>(verb: &str, mut names: impl Iterator<Item = &'a str>) -> Markup {
    let shown: Vec<_> = names.by_ref().take(NAMES_SHOWN).map(|name| brief(name, 80)).collect();
    let more = names.count();
    html! { @if !shown.is_empty() { p { span.hint { (verb) } " " (shown.join(" · ")) @if more > 0 { " +" (more) } } } }
}

fn revision_name(language: Language, revision: u32) -> String {
    language.pick(format!("Revision {revision}"), format!("第 {revision} 版"))
}

fn status_name(status: Status, language: Language) -> &'static str {
    match status {
        Status::Pending => language.pick("Pending", "待处理"),
        Status::InProgress => State::InProgress.label(language),
        Status::Completed => State::Completed.label(language),
        Status::Cancelled => State::Cancelled.label(language),
        Status::Failed => State::Failed.label(language),
    }
}

fn phase_name(phase: &Phase, language: Language) -> &'static str {
    let standing = match phase {
        Phase::Open => return language.pick("Free to run", "可以继续"),
        Phase::Dormant => return language.pick("Imported", "已导入"),
        Phase::Proposed => Standing::Proposed,
        Phase::Paused => Standing::Paused,
        Phase::Waiting { .. } => Standing::Waiting,
        Phase::Stalled => Standing::Stalled,
        Phase::Interrupted => Standing::Interrupted,
        Phase::Stopped { .. } => Standing::Stopped,
        Phase::Cleared => Standing::Cleared,
    };
    standing.label(language)
}

/// The time of day, with the date unless that is today.
fn local_time(at: Timestamp, now: Timestamp) -> String {
    let local = |at: Timestamp| {
        jiff::Timestamp::from_millisecond(at.0).unwrap_or_default().to_zoned_datetime(jiff::tz::TimeZone::system())
    };
    let (at, now) = (local(at), local(now));
    at.strftime(if at.date() == now.date() { "%H:%M:%S" } else { "%Y-%m-%d %H:%M" }).to_string()
}
