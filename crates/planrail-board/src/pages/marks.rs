//! Small signs that every page uses. A state always has a shape and a word, besides its colour.

use std::path::Path;

use maud::{Markup, html};
use planrail_core::plan::Status;
use planrail_core::text::brief;
use planrail_core::view::{ItemView, Language, PlanView, Standing, State};

pub fn icon(state: State) -> Markup {
    html! { i.icon.{ "is-" (state.as_str()) } {} }
}

/// A completed step says what kind of done it is.
pub fn step_state(view: &PlanView<'_>, item: &ItemView<'_>) -> Markup {
    match view.verdict(item) {
        Some(verdict) if view.is_in_doubt(item) => urgent(&capitalized(verdict)),
        Some(verdict) => labelled(item.state, &capitalized(verdict)),
        None => labelled(item.state, item.state_label(view.language)),
    }
}

fn capitalized(words: &str) -> String {
    let mut chars = words.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

pub fn standing(standing: Standing, language: Language) -> Markup {
    let look = match standing {
        Standing::Running => State::Running,
        Standing::Idle => State::Ready,
        Standing::Completed => State::Completed,
        Standing::Paused => State::Paused,
        standing if standing.has_ended() => State::Cancelled,
        _ => return urgent(standing.label(language)),
    };
    labelled(look, standing.label(language))
}

pub fn labelled(look: State, label: &str) -> Markup {
    html! { span.state.{ "is-" (look.as_str()) } { (icon(look)) (label) } }
}

pub fn urgent(label: &str) -> Markup {
    html! { span.state.is-attention { i.icon.is-attention {} (label) } }
}

/// A state's shape where there is no room for its word, which screen readers and the pointer still get.
pub fn sign(state: State, language: Language) -> Markup {
    let label = state.label(language);
    html! { i.icon.{ "is-" (state.as_str()) } role="img" aria-label=(label) title=(label) {} }
}

/// One line that opens to show `body`, if there is one.
pub fn fold(sign: Markup, title: &str, note: &str, body: Markup) -> Markup {
    let line = html! { (sign) span.name { (title) @if !note.is_empty() { " " span.hint { (note) } } } };
    html! {
        @if body.0.is_empty() { .row { (line) } } @else { details.fold { summary.row { (line) } div { (body) } } }
    }
}

pub fn needs_attention(language: Language) -> &'static str {
    language.pick("Needs attention", "需要关注")
}

pub fn attention(language: Language) -> Markup {
    badge(needs_attention(language))
}

/// A failure that is still open stands out. One that was tried again is only noted.
pub fn setback(item: &ItemView<'_>, language: Language) -> Markup {
    html! {
        @if item.calls_for_attention() { (attention(language)) }
        @else if let Some(note) = item.retry_note(language) { span.retry.hint { (note) } }
    }
}

pub fn project(folder: &Path) -> Markup {
    html! { i.icon.folder {} " " (folder_name(folder)) }
}

pub fn folder_name(folder: &Path) -> String {
    brief(&folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy(), 60)
}

pub fn badge(label: &str) -> Markup {
    html! { span.badge { i.icon.is-attention {} (label) } }
}

/// One bar, with a stretch for each status that is not pending.
pub fn progress(view: &PlanView<'_>) -> Markup {
    let mut start = 0;
    let stretches = [Status::Completed, Status::InProgress, Status::Failed, Status::Cancelled].map(|status| {
        let length = view.items.iter().filter(|item| item.shown_status() == status).count();
        start += length;
        (status, start - length, length)
    });
    html! {
        svg.progress viewBox={ "0 0 " (view.items.len().max(1)) " 1" } preserveAspectRatio="none" aria-hidden="true" {
            @for (status, start, length) in stretches {
                rect class={ "is-" (status.as_str()) } x=(start) width=(length) height="1" {}
            }
        }
    }
}

/// "950 tokens", "12.3k tokens".
pub fn tokens(count: u64, language: Language) -> String {
    let count = match count {
        0..1_000 => count.to_string(),
        1_000..1_000_000 => format!("{}.{}k", count / 1_000, count % 1_000 / 100),
        _ => format!("{}.{}M", count / 1_000_000, count % 1_000_000 / 100_000),
    };
    format!("{count} {}", language.pick("tokens", "token"))
}

pub fn close(href: &str, language: Language) -> Markup {
    let label = language.pick("Close", "关闭");
    html! { a.button.quiet href=(href) data-close aria-label=(label) title=(label) { i.icon.cross {} } }
}
