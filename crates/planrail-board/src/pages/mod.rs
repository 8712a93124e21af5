//! The pages, and the frame around them. They draw a [`PlanView`] and derive no state.

mod executions;
mod finder;
mod focus;
mod graph;
mod inspector;
mod marks;
mod outputs;
mod plan;
mod plans;
mod revisions;
mod session;
mod steering;
#[cfg(test)]
mod tests;
mod timeline;

use axum::http::StatusCode;
use maud::{DOCTYPE, Markup, html};
use planrail_acp::client::Stage;
use planrail_core::plan::Plan;
use planrail_core::view::{Language, PlanView, Standing};
use planrail_core::{PlanId, Timestamp};
use planrail_store::Result;

pub use focus::{Focus, escape_segment};
pub use marks::needs_attention;

use crate::journal::Journals;
use crate::parts::Parts;
use crate::{Site, assets};

pub enum Page {
    Plans,
    Plan(PlanId),
    Session,
    Missing,
}

/// What one tab is looking at.
pub struct Visit {
    pub page: Page,
    pub focus: Focus,
    language: Language,
    journals: Journals,
}

/// All that one drawing of a page needs.
struct Canvas<'a> {
    site: &'a Site,
    parts: &'a Parts,
    focus: &'a Focus,
    journals: &'a Journals,
    language: Language,
    now: Timestamp,
    /// The plan of a recorded agent, during a turn.
    worked_on: Option<PlanId>,
}

struct Content {
    status: StatusCode,
    title: String,
    main: Markup,
}

impl Visit {
    pub fn new(page: Page, focus: Focus, language: Language) -> Visit {
        Visit { page, focus, language, journals: Journals::default() }
    }

    pub fn document(&self, site: &Site, theme: Option<&str>) -> (StatusCode, Markup) {
        let Content { status, title, main } = self.draw_in_frame(site, &Parts::Inline);
        let say = |en, zh| self.language.pick(en, zh);
        let scripts = html! {
            @for (name, _) in assets::MODULES { link rel="modulepreload" href={ "/assets/" (name) }; }
            script type="module" src="/assets/board.js" blocking="render" {}
        };
        let body = html! {
            (main)
            p #offline popover="manual" role="alert"
                data-silent=(say("Out of touch with planrail. This page is not live.", "与 planrail 的连接已断开，页面不再更新"))
                data-refused=(say("planrail has restarted. Open the URL it printed.", "planrail 已重启，请打开它新打印的网址")) {}
            p #toast popover="manual" role="status"
                data-unanswered=(say("planrail did not answer, so that may not have been sent.",
                                     "planrail 没有响应，刚才的操作可能没有送达。")) {}
        };
        (status, document(self.language, theme, &title, scripts, body))
    }

    /// Draws the page into `parts`, for the sake of the patch that they collect.
    pub fn draw(&self, site: &Site, parts: &Parts) {
        self.draw_in_frame(site, parts);
    }

    pub fn only_plan(&self) -> Option<&PlanId> {
        if let Page::Plan(id) = &self.page { Some(id) } else { None }
    }

    fn draw_in_frame(&self, site: &Site, parts: &Parts) -> Content {
        let at_work = site
            .client
            .as_ref()
            .filter(|client| client.is_recording() && client.watch().borrow().stage == Stage::Working);
        let worked_on = at_work.and_then(|client| client.current_plan());
        let (focus, journals) = (&self.focus, &self.journals);
        let canvas = Canvas { site, parts, focus, journals, language: self.language, now: site.now(), worked_on };
        let content = match (&self.page, &site.client) {
            (Page::Plans, _) => plans::page(&canvas),
            (Page::Plan(id), _) => plan::page(&canvas, id),
            (Page::Session, Some(client)) => session::page(&canvas, client),
            (Page::Session | Page::Missing, _) => {
                Ok(canvas.missing(canvas.say("There is no such page", "没有这个页面")))
            }
        };
        let Content { status, title, main } = content.unwrap_or_else(|error| {
            let title = canvas.say("The plans cannot be read", "无法读取计划");
            canvas.apology(StatusCode::INTERNAL_SERVER_ERROR, title, html! { (error) })
        });
        let title = format!("{title} · planrail");
        let main = parts.part("app", html! { #app data-title=(title) { (self.top_bar(&canvas)) (main) } });
        Content { status, title, main }
    }

    fn top_bar(&self, canvas: &Canvas<'_>) -> Markup {
        let current = |is: bool| is.then_some("page");
        html! {
            header.top {
                a.brand href="/" { img src="/assets/icon.svg" alt="" width="20" height="20"; "planrail" }
                nav aria-label=(canvas.say("Pages", "页面")) {
                    @if let Some(client) = &canvas.site.client {
                        a href="/session" aria-current=[current(matches!(self.page, Page::Session))] {
                            (session::label(canvas, client))
                        }
                    }
                    a href="/" aria-current=[current(matches!(self.page, Page::Plans))] { (canvas.say("Plans", "计划")) }
                }
                @let other = canvas.say("zh", "en");
                button.quiet data-language=(other) lang=(other) { (canvas.say("中文", "English")) }
                @let theme = canvas.say("Switch between light and dark", "切换浅色与深色");
                button.quiet data-switch-theme aria-label=(theme) title=(theme) { i.icon.theme {} }
            }
        }
    }
}

impl Canvas<'_> {
    fn say(&self, en: &'static str, zh: &'static str) -> &'static str {
        self.language.pick(en, zh)
    }

    /// The board speaks its reader's language, whatever the plan's own.
    fn localise(&self, mut plan: Plan) -> Plan {
        plan.display.language = Some(self.language);
        plan
    }

    /// Nobody attends a recording in the store, so only its client knows that its agent is in a turn.
    fn view<'a>(&self, plan: &'a Plan) -> PlanView<'a> {
        let view = PlanView::new(plan, self.now);
        let is_at_work = view.standing == Standing::Idle && self.worked_on.as_ref() == Some(&plan.id);
        if is_at_work { PlanView { standing: Standing::Running, ..view } } else { view }
    }

    fn plan(&self, id: &PlanId) -> Result<Option<Plan>> {
        Ok(self.site.store().plan(id)?.map(|plan| self.localise(plan)))
    }

    /// A titled box, which is a part of its own.
    fn panel(&self, id: &str, title: &str, aside: Markup, body: Markup) -> Markup {
        let panel = html! { section.panel id=(id) tabindex="-1" aria-label=(title) { header { h2 { (title) } (aside) } (body) } };
        self.parts.part(id, panel)
    }

    fn missing(&self, title: &str) -> Content {
        self.apology(StatusCode::NOT_FOUND, title, html! { a href="/" { (self.say("See all plans", "查看全部计划")) } })
    }

    fn apology(&self, status: StatusCode, title: &str, detail: Markup) -> Content {
        Content { status, title: title.to_owned(), main: html! { main.empty { h1 { (title) } p { (detail) } } } }
    }
}

/// What a browser gets while it is not let in. Its script tries the browser's key, and shows the words if that fails.
pub fn locked(language: Language, theme: Option<&str>) -> Markup {
    let title = language.pick("This browser is not signed in", "这个浏览器尚未登录");
    let body = html! {
        main #locked.empty hidden {
            h1 { (title) }
            p {
                (language.pick("Open the URL that planrail printed when it started, and then come back to this page.",
                               "请先打开 planrail 启动时打印的网址，再回到这个页面。"))
            }
        }
    };
    document(language, theme, "planrail", html! { script type="module" src="/assets/entry.js" {} }, body)
}

fn document(language: Language, theme: Option<&str>, title: &str, scripts: Markup, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang=(language.pick("en", "zh-Hans")) data-theme=[theme] {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="/assets/icon.svg";
                link rel="stylesheet" href="/assets/board.css";
                (scripts)
            }
            body { (body) }
        }
    }
}

fn search_box(value: &str, hint: &str) -> Markup {
    html! {
        input #search type="search" name="q" value=(value) placeholder=(hint) aria-label=(hint) aria-keyshortcuts="/"
            autocomplete="off";
    }
}
