//! The URLs of the board. `docs/board.md` lists them.

use std::sync::Arc;

use axum::extract::{FromRequest, Path, Request, State, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Router, middleware};
use planrail_core::view::{Language, PlanView};
use planrail_core::{PlanId, export};

use crate::access::{self, Access};
use crate::pages::{self, Focus, Page, Visit};
use crate::{Site, assets, commands, live, session, svg};

pub type Shared = State<Arc<Site>>;
/// A status, and a sentence for the person.
pub type Refusal = (StatusCode, String);

pub fn all(site: Arc<Site>, access: Arc<Access>) -> Router {
    Router::new()
        .route("/", get(|site, request| show(site, Page::Plans, request)))
        .route("/plans/{plan}", get(|site, Path(id), request| show(site, Page::Plan(id), request)))
        .route("/plans/{plan}/export/{format}", get(download))
        .merge(commands::routes())
        .merge(access::routes(access.clone()))
        .merge(session::routes())
        .route("/assets/{name}", get(assets::serve))
        .fallback(|site, request| show(site, Page::Missing, request))
        .layer(middleware::from_fn_with_state(access, access::guard))
        .with_state(site)
}

/// A page, or its changes for a request that asks for them.
pub async fn show(State(site): Shared, page: Page, request: Request) -> Response {
    let headers = request.headers();
    let theme = theme(headers).map(str::to_owned);
    let visit = Visit::new(page, Focus::read(request.uri().query().unwrap_or_default()), language(headers));
    if headers.get(header::ACCEPT).is_some_and(|kind| kind == "text/event-stream") {
        return live::events(site, visit);
    }
    if let Ok(upgrade) = WebSocketUpgrade::from_request(request, &()).await {
        return live::socket(upgrade, site, visit);
    }
    let draw = move || {
        let (status, document) = visit.document(&site, theme.as_deref());
        Ok((status, Html(document.0)))
    };
    blocking(draw).await.into_response()
}

async fn download(State(site): Shared, Path((id, format)): Path<(PlanId, String)>, headers: HeaderMap) -> Response {
    let export = move || {
        let language = language(&headers);
        let mut plan = site.store().plan(&id).map_err(fault)?.ok_or_else(|| no_plan(language))?;
        plan.display.language = Some(language);
        let view = PlanView::new(&plan, site.now());
        let (kind, ending, text) = match format.as_str() {
            "mermaid" => ("text/plain", "mmd", export::mermaid(&view)),
            "markdown" => ("text/markdown", "md", export::markdown(&view)),
            "svg" => ("image/svg+xml", "svg", svg::picture(&view, &site.layouts.of(&plan.items)).0),
            _ => return Err((StatusCode::NOT_FOUND, "The formats are mermaid, markdown and svg.".to_owned())),
        };
        let file = format!("attachment; filename=\"plan-{}.{ending}\"", pages::escape_segment(&id));
        Ok(([(header::CONTENT_TYPE, format!("{kind}; charset=utf-8")), (header::CONTENT_DISPOSITION, file)], text))
    };
    blocking(export).await.into_response()
}

/// The reader's choice on the board, or else their browser's first language.
pub fn language(headers: &HeaderMap) -> Language {
    let preferred = headers.get(header::ACCEPT_LANGUAGE).and_then(|list| list.to_str().ok());
    let tag = access::cookie(headers, "planrail-language").or(preferred).unwrap_or_default();
    if tag.starts_with("zh") { Language::Zh } else { Language::En }
}

pub fn theme(headers: &HeaderMap) -> Option<&str> {
    access::cookie(headers, "planrail-theme")
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(fault)?
}

pub fn no_plan(language: Language) -> Refusal {
    (StatusCode::NOT_FOUND, language.pick("There is no such plan.", "没有这个计划").to_owned())
}

pub fn fault(error: impl ToString) -> Refusal {
    (StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
}
