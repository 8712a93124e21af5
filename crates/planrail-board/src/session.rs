//! The routes of the session's page, and what a person sends from it to the agent.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Form, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use planrail_acp::client::{Answer, Client, Refusal};
use planrail_core::view::Language;
use planrail_core::{ExecutionId, limits};
use serde::Deserialize;

use crate::Site;
use crate::pages::Page;
use crate::routes::{language, show};

type Shared = State<Arc<Site>>;

pub fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/session", get(|site, request| show(site, Page::Session, request)))
        .route("/session/prompt", post(prompt).layer(DefaultBodyLimit::max(limits::MESSAGE_BYTES)))
        .route("/session/cancel", post(cancel))
        .route("/session/subagents/stop", post(stop_subagent))
        .route("/session/restart", post(restart))
        .route("/session/mode", post(mode))
        .route("/session/requests/{serial}", post(answer))
}

#[derive(Deserialize)]
struct Prompt {
    text: String,
}

#[derive(Deserialize)]
struct Mode {
    mode: String,
}

#[derive(Deserialize)]
struct Stop {
    subagent: ExecutionId,
}

async fn prompt(site: Shared, headers: HeaderMap, Form(Prompt { text }): Form<Prompt>) -> Response {
    tell(&site, &headers, |client| if text.trim().is_empty() { Ok(()) } else { client.prompt(&text) })
}

async fn cancel(site: Shared, headers: HeaderMap) -> Response {
    tell(&site, &headers, Client::cancel)
}

async fn stop_subagent(site: Shared, headers: HeaderMap, form: Form<Stop>) -> Response {
    // One that has just ended is as the person wants it.
    tell(&site, &headers, |client| unless_settled(client.stop_subagent(&form.subagent)))
}

async fn restart(site: Shared, headers: HeaderMap) -> Response {
    // Another tab may have done it.
    tell(&site, &headers, |client| unless_settled(client.restart()))
}

async fn mode(site: Shared, headers: HeaderMap, form: Form<Mode>) -> Response {
    if site.client.as_ref().is_some_and(|client| client.watch().borrow().awaits_plan_approval()) {
        return (StatusCode::CONFLICT, mode_is_fixed(language(&headers))).into_response();
    }
    tell(&site, &headers, |client| client.set_mode(&form.mode))
}

pub fn mode_is_fixed(language: Language) -> &'static str {
    language.pick("Answer the plan first: your answer chooses the mode.", "请先答复计划：你的答复会决定模式")
}

fn unless_settled(outcome: Result<(), Refusal>) -> Result<(), Refusal> {
    outcome.or_else(|refusal| if refusal == Refusal::Settled { Ok(()) } else { Err(refusal) })
}

async fn answer(
    site: Shared,
    headers: HeaderMap,
    Path(serial): Path<u64>,
    Form(fields): Form<Vec<(String, String)>>,
) -> Response {
    let mut answer = Answer::default();
    for (name, value) in fields {
        match name.as_str() {
            "choice" => answer.choice = value,
            "note" => answer.note = value,
            question => answer.replies.extend(question.parse().map(|position| (position, value))),
        }
    }
    tell(&site, &headers, |client| client.answer(serial, answer))
}

fn tell(site: &Site, headers: &HeaderMap, action: impl FnOnce(&Client) -> Result<(), Refusal>) -> Response {
    let (en, zh) = match site.client.as_deref().ok_or(Refusal::NoAgent).and_then(action) {
        Ok(()) => return StatusCode::NO_CONTENT.into_response(),
        Err(Refusal::NoAgent) => ("No agent is connected.", "没有连接的智能体"),
        Err(Refusal::Settled) => ("That request has already been answered.", "该请求已经答复过了"),
        Err(Refusal::NotOffered) => ("The agent does not offer that choice.", "智能体没有提供这个选项"),
    };
    (StatusCode::CONFLICT, language(headers).pick(en, zh)).into_response()
}
