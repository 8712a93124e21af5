//! The Plans page: what needs a person, then what runs, then the rest.

use axum::http::StatusCode;
use maud::{Markup, html};
use planrail_core::text::brief;
use planrail_core::view::{PlanView, Standing, State, duration};
use planrail_store::{Query, Result, Unreadable};

use super::focus::plan_path;
use super::{Canvas, Content, marks};

const PAGE_SIZE: u32 = 30;

pub fn page(canvas: &Canvas<'_>) -> Result<Content> {
    let (search, index) = (canvas.focus.q.as_deref().unwrap_or_default(), canvas.focus.page_index());
    let query = Query { search: search.trim(), offset: index.saturating_mul(PAGE_SIZE), limit: PAGE_SIZE + 1 };
    let found = canvas.site.store().page(query)?;
    let more = found.len() > PAGE_SIZE as usize;
    let (mut plans, mut unreadable) = (Vec::new(), Vec::new());
    for found in found.into_iter().take(PAGE_SIZE as usize) {
        match found {
            Ok(plan) => plans.push(canvas.localise(plan)),
            Err(plan) => unreadable.push(plan),
        }
    }
    let mut views: Vec<_> = plans.iter().map(|plan| canvas.view(plan)).collect();
    let group = |view: &PlanView<'_>| match view.standing {
        standing if standing.needs_person() => (0, "needs-you", canvas.say("Needs you", "需要你处理")),
        Standing::Running => (1, "running", canvas.say("Running", "运行中")),
        standing if standing.has_ended() => (3, "ended", canvas.say("Ended", "已结束")),
        _ => (2, "open", canvas.say("Open", "未完成")),
    };
    views.sort_by_key(|view| group(view).0);
    let title = canvas.say("Plans", "计划");
    let hint = canvas.say("Search by title or id", "按标题或编号搜索");
    let main = html! {
        main.plans {
            .heading {
                h1 { (title) }
                form role="search" action="/" {
                    input #search type="search" name="q" value=(search) placeholder=(hint) aria-label=(hint)
                        aria-keyshortcuts="/" autocomplete="off";
                }
            }
            @for plan in &unreadable { (damaged(canvas, plan)) }
            @for views in views.chunk_by(|a, b| group(a) == group(b)) {
                @let (_, id, name) = group(&views[0]);
                (canvas.panel(id, name, html! {}, html! { ul { @for view in views { (row(canvas, view)) } } }))
            }
            @if views.is_empty() && unreadable.is_empty() { (nothing(canvas, search.trim().is_empty() && index == 0)) }
            (pager(canvas, more))
        }
    };
    let waiting = views.iter().filter(|view| view.standing.needs_person()).count();
    let title = if waiting == 0 { title.to_owned() } else { format!("({waiting}) {title}") };
    Ok(Content { status: StatusCode::OK, title, main })
}

/// Links to the pages on either side of this one, in a list that starts with the latest.
pub fn pager(canvas: &Canvas<'_>, more: bool) -> Markup {
    let (focus, index) = (canvas.focus, canvas.focus.page_index());
    html! {
        @if index > 0 || more {
            nav.pager aria-label=(canvas.say("Paging", "翻页")) {
                @if index > 0 { a.button rel="prev" href=(focus.href_of_page(index - 1)) { (canvas.say("Newer", "较新")) } }
                @if more { a.button rel="next" href=(focus.href_of_page(index + 1)) { (canvas.say("Older", "较早")) } }
            }
        }
    }
}

fn row(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    let (plan, id) = (view.plan, format!("plan-{}", view.plan.id));
    let busy = view.items.iter().filter(|item| matches!(item.state, State::Running | State::InProgress));
    let doing = || busy.take(3).map(|item| brief(&item.item.content, 80)).collect::<Vec<_>>().join(" · ");
    let age = duration(canvas.now.since(plan.updated_at));
    let row = html! {
        li id=(id) {
            a.plan-row href=(plan_path(&plan.id)) {
                span.what {
                    strong { (brief(&plan.title, 200)) }
                    span.line {
                        @if view.items.iter().any(|item| item.needs_attention) { (marks::attention(canvas.language)) }
                        @if !view.standing.has_ended() { (view.notice().unwrap_or_else(doing)) }
                    }
                }
                (marks::standing(view.standing, canvas.language))
                span.meter { (marks::progress(view)) (view.progress()) }
                span.source { (brief(&plan.source, 40)) }
                span.age { (age) (canvas.say(" ago", " 前")) }
            }
        }
    };
    canvas.parts.part(&id, row)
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

fn nothing(canvas: &Canvas<'_>, store_is_empty: bool) -> Markup {
    html! {
        .empty {
            @if store_is_empty {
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
