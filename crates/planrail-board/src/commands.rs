//! What a person does to a plan from its page: a steering button, or its removal.

use std::time::Duration;

use axum::Router;
use axum::extract::{Form, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use planrail_core::hosts::terminal::KEY_PREFIX;
use planrail_core::plan::{Attendance, Mode, Plan};
use planrail_core::view::{Action, Press, Standing};
use planrail_core::{PlanId, Timestamp};
use serde::Deserialize;

use crate::Site;
use crate::routes::{Shared, blocking, fault, language, no_plan};

/// Where no owner ever said that it lives, a plan that has not changed for this long is taken to have none.
const FORSAKEN: Duration = Duration::from_secs(24 * 60 * 60);

pub fn routes() -> Router<std::sync::Arc<Site>> {
    Router::new().route("/plans/{plan}/press", post(press)).route("/plans/{plan}/remove", post(remove))
}

/// Its presses are obeyed here, since a terminal agent has no process that waits for them.
pub fn is_in_a_terminal(plan: &Plan) -> bool {
    plan.session.starts_with(KEY_PREFIX)
}

/// Whoever still works on a plan, or steers it, would go on doing so and save it again.
pub fn is_removable(plan: &Plan, now: Timestamp) -> bool {
    let (standing, is_observed) = (Standing::of(plan), plan.mode == Mode::Observed);
    match plan.attendance() {
        _ if standing.has_ended() || (standing == Standing::Idle && Action::offered(plan).is_empty()) => true,
        Some(Attendance::Present(_)) => false,
        Some(Attendance::Gone(_)) => true,
        None => (is_observed && standing != Standing::Running) || now.since(plan.updated_at) >= FORSAKEN,
    }
}

#[derive(Deserialize)]
struct PressForm {
    press: String,
    #[serde(default)]
    reason: String,
}

async fn press(State(site): Shared, Path(id): Path<PlanId>, headers: HeaderMap, form: Form<PressForm>) -> Response {
    let send = move || {
        let (store, language) = (site.store(), language(&headers));
        let plan = store.plan(&id).map_err(fault)?.ok_or_else(|| no_plan(language))?;
        let offered = |press: &Press| Action::pressed(&plan, press).is_some();
        let Some(press) = Press::read(&form.press).filter(offered).map(|press| press.because(&form.reason)) else {
            let stale =
                language.pick("The plan has moved on: that button no longer applies.", "计划已变化，该按钮已失效");
            return Err((StatusCode::CONFLICT, stale.to_owned()));
        };
        let sent = store.write(|inbox| match inbox.presses()?.iter().any(|(_, waiting, _)| *waiting == press) {
            true => Ok(()),
            false => inbox.send_press(&press, planrail_store::now()),
        });
        sent.map_err(fault)?;
        if is_in_a_terminal(&plan) {
            planrail_hooks::serve_presses(&store).map_err(fault)?;
        }
        Ok(StatusCode::NO_CONTENT)
    };
    blocking(send).await.into_response()
}

async fn remove(State(site): Shared, Path(id): Path<PlanId>, headers: HeaderMap) -> Response {
    let remove = move || {
        let is_gone = site.store().write(|store| match store.find(&id)? {
            Some(Ok(plan)) if !is_removable(&plan, site.now()) => Ok(false),
            _ => store.remove_plan(&id).map(|_| true),
        });
        let refusal = language(&headers)
            .pick("This plan is still being worked on, so it was not removed.", "这个计划仍在进行，没有删除");
        is_gone.map_err(fault)?.then_some(StatusCode::NO_CONTENT).ok_or((StatusCode::CONFLICT, refusal.to_owned()))
    };
    blocking(remove).await.into_response()
}
