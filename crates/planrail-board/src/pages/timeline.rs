//! Every attempt at every step on one axis of time, with the critical path marked.

use std::collections::HashSet;
use std::time::Duration;

use maud::{Markup, html};
use planrail_core::Timestamp;
use planrail_core::text::brief;
use planrail_core::view::{ExecutionView, ItemView, PlanView, State, duration};

use super::{Canvas, executions, marks};

struct Row {
    id: String,
    name: String,
    href: String,
    critical: bool,
    has_ended: bool,
    tokens: Option<u64>,
    bars: Vec<Bar>,
}

struct Bar {
    look: State,
    start: Timestamp,
    length: Duration,
}

pub fn panel(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    let rows = rows(canvas, view);
    let bars = || rows.iter().flat_map(|row| &row.bars);
    let title = canvas.say("Timeline", "时间线");
    let Some(origin) = bars().map(|bar| bar.start).min() else {
        return canvas.panel(
            "timeline",
            title,
            html! {},
            html! { p.hint { (canvas.say("Nothing has started yet.", "还没有步骤开始。")) } },
        );
    };
    let axis = round_up(bars().map(|bar| (bar.start + bar.length).since(origin)).max().unwrap_or_default());
    let percent = |time: Duration| format!("{:.2}%", 100.0 * time.div_duration_f64(axis));
    let critical = canvas.say("Critical path", "关键路径");
    let front =
        rows.iter().find(|row| row.bars.iter().any(|bar| matches!(bar.look, State::Running | State::InProgress)));
    let draw = |row: &Row| {
        let spent = row.bars.iter().fold(Duration::ZERO, |sum, bar| sum.saturating_add(bar.length));
        let markup = html! {
            li.critical[row.critical] id=(row.id) data-front[front.is_some_and(|front| front.id == row.id)] {
                a href=(row.href) {
                    span.name { @if row.critical { i.icon.diamond role="img" aria-label=(critical) {} } (row.name) }
                    svg {
                        @for bar in &row.bars {
                            rect class={ "is-" (bar.look.as_str()) } x=(percent(bar.start.since(origin))) y="4" height="10"
                                width=(percent(bar.length.max(axis / 150))) rx="2" {
                                title { (bar.look.label(canvas.language)) ", " (duration(bar.length)) }
                            }
                        }
                    }
                    span.clock { @if let Some(bar) = row.bars.last() { (duration(spent)) " " (marks::icon(bar.look)) } }
                    span.tokens { @if let Some(count) = row.tokens { (marks::tokens(count, canvas.language)) } }
                }
            }
        };
        canvas.parts.part(&row.id, markup)
    };
    let legend = html! { @if rows.iter().any(|row| row.critical) { span.hint { i.icon.diamond {} " " (critical) } } };
    let body = html! {
        .timeline.with-tokens[view.tokens.is_some()] {
            .axis aria-hidden="true" { div { span { "0s" } span { (duration(axis / 2)) } span { (duration(axis)) } } }
            ol.scrolls data-follows="front" { @for row in &rows { (draw(row)) } }
        }
    };
    canvas.panel("timeline", title, legend, body)
}

/// What has started, in the order that it did, then the rest of the critical path.
fn rows(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Vec<Row> {
    let critical: HashSet<_> = view.critical_path().into_iter().collect();
    let steps = view.plan.items.topological().into_iter().map(|position| {
        let item = &view.items[position];
        Row {
            id: format!("time-{position}"),
            name: brief(&item.item.content, 80),
            href: canvas.focus.href_of_step(Some(&item.item.id)),
            critical: critical.contains(&position),
            has_ended: !item.item.status.is_open(),
            tokens: item.tokens,
            bars: step_bars(item, view.now()),
        }
    });
    let unassigned = view.unassigned.iter().enumerate().map(|(index, run)| Row {
        id: format!("time-unassigned-{index}"),
        name: executions::name(canvas, run),
        href: canvas.focus.href_of_run(Some(&run.execution.id)),
        critical: false,
        has_ended: !run.execution.status.is_live(),
        tokens: run.tokens(),
        bars: vec![attempt(run)],
    });
    let mut rows: Vec<_> = steps.chain(unassigned).filter(|row| row.critical || !row.bars.is_empty()).collect();
    rows.sort_by_key(|row| {
        row.bars.first().map_or(Timestamp(if row.has_ended { i64::MIN } else { i64::MAX }), |bar| bar.start)
    });
    rows
}

fn step_bars(item: &ItemView<'_>, now: Timestamp) -> Vec<Bar> {
    match item.span(now) {
        Some((start, end)) if item.executions.is_empty() => {
            vec![Bar { look: item.state, start, length: end.since(start) }]
        }
        _ => item.executions.iter().map(attempt).collect(),
    }
}

fn attempt(run: &ExecutionView<'_>) -> Bar {
    Bar { look: run.state(), start: run.execution.started_at, length: run.elapsed }
}

/// The axis grows in round jumps, so that finished bars keep still in between.
fn round_up(time: Duration) -> Duration {
    const LENGTHS: [(u64, &[u64]); 3] =
        [(1, &[2, 4, 10, 20, 40]), (60, &[1, 2, 3, 4, 6, 10, 15, 20, 30, 40]), (3_600, &[1, 2, 3, 4, 6, 8, 12, 18])];
    let lengths =
        LENGTHS.iter().flat_map(|(unit, counts)| counts.iter().map(move |count| Duration::from_secs(unit * count)));
    let days = Duration::from_secs((time.as_secs() / 86_400 + 1) * 86_400);
    lengths.into_iter().find(|length| *length >= time).unwrap_or(days)
}
