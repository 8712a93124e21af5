//! The Plans page: what needs a person, then what runs, then the rest.

use std::path::{Path, PathBuf};

use axum::http::StatusCode;
use maud::{Markup, html};
use planrail_core::text::brief;
use planrail_core::view::{PlanView, Standing, State, duration};
use planrail_core::{SessionKey, Timestamp};
use planrail_store::{Abandoned, AskingSession, Listing, Process, Query, Result, Unreadable};

use super::focus::plan_path;
use super::{Canvas, Content, marks, steering};
use crate::commands::is_removable;

const PAGE_SIZE: u32 = 30;

/// All that the page reads from the store.
#[derive(Default)]
struct Shelf {
    plans: Vec<planrail_core::plan::Plan>,
    unreadable: Vec<Unreadable>,
    has_more: bool,
    /// How many plans are folded away.
    abandoned: u32,
    asking: Vec<AskingSession>,
    /// The sessions that can be answered on this board.
    own: Vec<SessionKey>,
    projects: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Group {
    NeedsYou,
    Running,
    Open,
    Ended,
    Abandoned,
}

pub fn page(canvas: &Canvas<'_>) -> Result<Content> {
    let (focus, shelf) = (canvas.focus, read(canvas)?);
    let views: Vec<_> = shelf.plans.iter().map(|plan| canvas.view(plan)).collect();
    let group_of = |view: &PlanView<'_>| match view.standing {
        _ if focus.abandoned => Group::Abandoned,
        standing if standing.needs_person() => Group::NeedsYou,
        Standing::Running => Group::Running,
        standing if standing.has_ended() => Group::Ended,
        _ => Group::Open,
    };
    let groups = [
        (Group::NeedsYou, "needs-you", canvas.say("Needs you", "需要你处理")),
        (Group::Running, "running", canvas.say("Running", "运行中")),
        (Group::Open, "open", canvas.say("Open", "未完成")),
        (Group::Ended, "ended", canvas.say("Ended", "已结束")),
        (Group::Abandoned, "abandoned", canvas.say("Unfinished, and untouched for a day", "未完成，且一天没有动静")),
    ];
    let title = if focus.abandoned {
        canvas.say("Abandoned plans", "已搁置的计划")
    } else {
        canvas.say("Plans", "计划")
    };
    let is_empty = views.is_empty() && shelf.unreadable.is_empty() && shelf.asking.is_empty() && shelf.abandoned == 0;
    let main = html! {
        main.plans data-paging={ (focus.page_index()) (focus.abandoned) } {
            .heading { h1 { (title) } (filters(canvas, &shelf.projects)) }
            @for plan in &shelf.unreadable { (damaged(canvas, plan)) }
            @for (group, id, name) in groups {
                @let rows = html! {
                    @if group == Group::NeedsYou { @for session in &shelf.asking { (asking(canvas, session, &shelf.own)) } }
                    @for view in views.iter().filter(|view| group_of(view) == group) { (row(canvas, view)) }
                };
                @if !rows.0.is_empty() { (canvas.panel(id, name, html! {}, html! { ul { (rows) } })) }
            }
            @if is_empty { (nothing(canvas)) }
            (pager(canvas, shelf.has_more))
            (fold(canvas, shelf.abandoned))
        }
    };
    let waiting = shelf.asking.len() + views.iter().filter(|view| group_of(view) == Group::NeedsYou).count();
    let title = if waiting == 0 { title.to_owned() } else { format!("({waiting}) {title}") };
    Ok(Content { status: StatusCode::OK, title, main })
}

fn read(canvas: &Canvas<'_>) -> Result<Shelf> {
    let (focus, store) = (canvas.focus, canvas.site.store());
    let (search, project) = (focus.q.as_deref().unwrap_or_default().trim(), focus.project.as_deref().map(Path::new));
    let query = Query { search, offset: focus.page_index().saturating_mul(PAGE_SIZE), limit: PAGE_SIZE + 1 };
    let listing = Listing::new(query).in_project(project);
    let abandoned = listing.with_abandoned(Abandoned::Only(canvas.now));
    let mut shelf = Shelf { projects: store.projects()?, ..Shelf::default() };
    // A search finds what is folded away too.
    let found = match (focus.abandoned, search.is_empty()) {
        (true, _) => store.listed(abandoned)?,
        (false, false) => store.listed(listing)?,
        (false, true) => {
            shelf.abandoned = store.count_listed(abandoned)?;
            if query.offset == 0 {
                shelf.asking = store.sessions_that_ask(project)?;
            }
            if !shelf.asking.is_empty() && canvas.site.client.is_some() {
                shelf.own = store.sessions_of(&Process::current())?;
            }
            store.listed(listing.with_abandoned(Abandoned::LeftOut(canvas.now)))?
        }
    };
    shelf.has_more = found.len() > PAGE_SIZE as usize;
    for found in found.into_iter().take(PAGE_SIZE as usize) {
        match found {
            Ok(plan) => shelf.plans.push(canvas.localise(plan)),
            Err(plan) => shelf.unreadable.push(plan),
        }
    }
    Ok(shelf)
}

fn filters(canvas: &Canvas<'_>, projects: &[PathBuf]) -> Markup {
    let chosen = canvas.focus.project.as_deref().map(Path::new);
    let known = || projects.iter().map(PathBuf::as_path);
    let folders: Vec<_> = known().chain(chosen.filter(|chosen| known().all(|known| known != *chosen))).collect();
    let name = |folder: &Path| match folders.iter().filter(|other| other.file_name() == folder.file_name()).count() {
        1 => marks::folder_name(folder),
        _ => folder.to_string_lossy().into_owned(),
    };
    let hint = canvas.say("Search by title or id", "按标题或编号搜索");
    html! {
        form role="search" action="/" {
            @if !folders.is_empty() {
                select #project name="project" aria-label=(canvas.say("Project", "项目")) {
                    option value="" { (canvas.say("All projects", "全部项目")) }
                    @for folder in &folders {
                        option value=(folder.display()) selected[chosen == Some(folder)] { (name(folder)) }
                    }
                }
            }
            (super::search_box(canvas.focus.q.as_deref().unwrap_or_default(), hint))
        }
    }
}

/// Links to the pages on either side of this one, in a list that starts with the latest.
pub fn pager(canvas: &Canvas<'_>, more: bool) -> Markup {
    let (focus, index) = (canvas.focus, canvas.focus.page_index());
    html! {
        @if index > 0 || more {
            nav.pager aria-label=(canvas.say("Paging", "翻页")) {
                @if index > 0 { a.newer.button rel="prev" href=(focus.href_of_page(index - 1)) { (canvas.say("Newer", "较新")) } }
                @if more { a.older.button rel="next" href=(focus.href_of_page(index + 1)) { (canvas.say("Older", "较早")) } }
            }
        }
    }
}

/// Leads to the abandoned plans, and back.
fn fold(canvas: &Canvas<'_>, count: u32) -> Markup {
    let label = match count {
        _ if canvas.focus.abandoned => canvas.say("Back to the other plans", "返回其他计划").to_owned(),
        0 => return html! {},
        1 => canvas.say("1 abandoned plan", "1 个已搁置的计划").to_owned(),
        _ => canvas.language.pick(format!("{count} abandoned plans"), format!("{count} 个已搁置的计划")),
    };
    html! { p #folded.hint { a href=(canvas.focus.href_of_other_list()) { (label) } } }
}

fn row(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    let (plan, id) = (view.plan, format!("plan-{}", view.plan.id));
    let busy = view.items.iter().filter(|item| matches!(item.state, State::Running | State::InProgress));
    let doing = || busy.take(3).map(|item| brief(&item.item.content, 80)).collect::<Vec<_>>().join(" · ");
    let blocked = || {
        let step = brief(&view.blocking_failure()?.content, 80);
        Some(canvas.language.pick(format!("Blocked by a failed step: {step}"), format!("被失败的步骤阻塞：{step}")))
    };
    let row = html! {
        li.listed id=(id) {
            a.plan-row href=(plan_path(&plan.id)) {
                span.what {
                    strong { (brief(&plan.title, 200)) }
                    span.line {
                        @if view.calls_for_attention() { (marks::attention(canvas.language)) }
                        @if !view.standing.has_ended() { (view.notice().or_else(blocked).unwrap_or_else(doing)) }
                    }
                }
                (marks::standing(view.standing, canvas.language))
                span.extent {
                    span.meter { (marks::progress(view)) span { (view.progress()) } }
                    @if let Some(cost) = view.cost() {
                        span.cost {
                            (marks::tokens(cost.tokens, canvas.language))
                            @if let Some(dollars) = cost.dollars.filter(|_| cost.unpriced_runs == 0) { (format!(" · ${dollars:.2}")) }
                        }
                    }
                }
                (origin(canvas, plan.project(), &plan.source, plan.updated_at))
            }
            @if canvas.focus.abandoned {
                @if is_removable(plan, canvas.now) { (steering::remove(canvas, &plan.id, &plan.title, None)) }
                @else { (steering::plan_buttons(canvas, view)) }
            }
        }
    };
    canvas.parts.part(&id, row)
}

/// A session with no plan, which waits for a permission or an answer.
fn asking(canvas: &Canvas<'_>, session: &AskingSession, own: &[SessionKey]) -> Markup {
    let is_own = own.contains(&session.session);
    let hint = match is_own {
        true => canvas.say("Answer it on the session's page.", "请到会话页面答复"),
        false => canvas.say("Answer it where the agent runs.", "请到智能体所在的终端或编辑器答复"),
    };
    html! {
        li.listed {
            a.plan-row.asking href=[is_own.then_some("/session")] {
                span.what { strong { (canvas.language.asking(&session.words)) } span.line { (hint) } }
                (marks::standing(Standing::Waiting, canvas.language))
                span.extent { (canvas.say("No plan", "没有计划")) }
                (origin(canvas, session.project.as_deref(), &session.source, session.since))
            }
        }
    }
}

fn origin(canvas: &Canvas<'_>, project: Option<&Path>, source: &str, changed: Timestamp) -> Markup {
    html! {
        span.origin {
            @if let Some(folder) = project { span.project title=(folder.display()) { (marks::project(folder)) } }
            span.source { (brief(source, 40)) }
        }
        span.age { (duration(canvas.now.since(changed))) (canvas.say(" ago", " 前")) }
    }
}

fn damaged(canvas: &Canvas<'_>, plan: &Unreadable) -> Markup {
    html! {
        p.notice.urgent {
            strong { (brief(&plan.title, 200)) }
            (canvas.say(" is damaged and cannot be read. To remove it: ", " 已损坏，无法读取。删除它："))
            code { "planrail rm " (plan.id) }
        }
    }
}

fn nothing(canvas: &Canvas<'_>) -> Markup {
    html! {
        .empty {
            @if canvas.focus.href() == "?" {
                h2 { (canvas.say("No plans yet", "还没有计划")) }
                p { (canvas.say("A plan appears here as soon as an agent writes one. To see one now:",
                                "智能体写下计划后，它会立即出现在这里。想先看看效果：")) }
                p { code { "planrail demo --board" } }
            } @else {
                h2 { (canvas.say("No plan matches", "没有匹配的计划")) }
            }
        }
    }
}
