//! The routes by which a browser is remembered, and later let in again. `assets/entry.js` is their other side.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Form, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde::Deserialize;

use super::{Access, redeem};

type Shared = State<Arc<Access>>;

pub fn routes<S>(access: Arc<Access>) -> Router<S> {
    Router::new().route("/entry", get(challenge).post(enter)).route("/entry/key", post(remember)).with_state(access)
}

#[derive(Deserialize)]
struct Answer {
    key: String,
    signature: String,
}

#[derive(Deserialize)]
struct Introduction {
    key: String,
    permit: String,
}

/// Empty for a browser that is in already.
async fn challenge(State(access): Shared, headers: HeaderMap) -> String {
    if access.knows(&headers) { String::new() } else { access.challenge.clone() }
}

async fn enter(State(access): Shared, Form(Answer { key, signature }): Form<Answer>) -> Response {
    if !access.browsers.as_ref().is_some_and(|known| known.vouch(&key, &signature, &access.challenge)) {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    access.void_permit();
    (StatusCode::NO_CONTENT, [(header::SET_COOKIE, access.admission())]).into_response()
}

/// Answers whether the browser is now remembered.
async fn remember(State(access): Shared, Form(Introduction { key, permit }): Form<Introduction>) -> String {
    let browsers = access.browsers.as_ref().filter(|_| redeem(&access.permit, &permit));
    let warn =
        |error: &_| tracing::warn!("this browser cannot be remembered ({error}), so its bookmarks will not last");
    browsers.is_some_and(|browsers| browsers.remember(&key).inspect_err(warn).is_ok()).to_string()
}
