//! The real network.

use std::cell::RefCell;
use std::collections::HashMap;
use std::error::Error;
use std::time::Duration;

use planrail_core::Timestamp;
use reqwest::header::AUTHORIZATION;
use reqwest::{Client, Proxy, redirect};

use crate::http::{NoAnswer, Request, Response, World};
use crate::trust;

const CONNECT_TIME: Duration = Duration::from_secs(10);
/// Generous, because giving up on a send can cost a second card.
const ANSWER_TIME: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: usize = 1 << 20;
/// Discord refuses any other form, and the other services take any.
const USER_AGENT: &str = concat!("DiscordBot (planrail, ", env!("CARGO_PKG_VERSION"), ")");

/// One pool of connections for each proxy.
#[derive(Default)]
pub struct Network(RefCell<HashMap<Option<String>, Client>>);

impl World for Network {
    fn now(&self) -> Timestamp {
        planrail_store::now()
    }

    async fn exchange(&self, request: Request, proxy: Option<&str>) -> Result<Response, NoAnswer> {
        let mut builder = self.client(proxy)?.request(request.method, request.url);
        if let Some(authorization) = request.authorization {
            builder = builder.header(AUTHORIZATION, authorization);
        }
        if !request.body.is_null() {
            builder = builder.header("content-type", "application/json; charset=utf-8").json(&request.body);
        }
        let mut answer = builder.send().await.map_err(no_answer)?;
        let mut body = Vec::new();
        while body.len() < MAX_ANSWER_BYTES
            && let Some(chunk) = answer.chunk().await.map_err(no_answer)?
        {
            body.extend_from_slice(&chunk);
        }
        let headers = answer.headers().iter();
        Ok(Response {
            status: answer.status().as_u16(),
            headers: headers
                .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())))
                .collect(),
            body: serde_json::from_slice(&body).unwrap_or_default(),
        })
    }
}

impl Network {
    fn client(&self, proxy: Option<&str>) -> Result<Client, NoAnswer> {
        let key = proxy.map(str::to_owned);
        if let Some(client) = self.0.borrow().get(&key) {
            return Ok(client.clone());
        }
        let mut builder = Client::builder()
            .tls_backend_preconfigured(trust::config().map_err(|error| NoAnswer::Unsent(error.to_string()))?)
            .user_agent(USER_AGENT)
            .connect_timeout(CONNECT_TIME)
            .timeout(ANSWER_TIME)
            .redirect(redirect::Policy::none());
        if let Some(proxy) = proxy {
            builder = builder.proxy(Proxy::all(proxy).map_err(no_answer)?);
        }
        let client = builder.build().map_err(no_answer)?;
        self.0.borrow_mut().insert(key, client.clone());
        Ok(client)
    }
}

fn no_answer(error: reqwest::Error) -> NoAnswer {
    // Telegram's token is part of the URL.
    let error = error.without_url();
    let cause = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
    let cause = cause.map(ToString::to_string).unwrap_or_default();
    if error.is_connect() || error.is_builder() { NoAnswer::Unsent(cause) } else { NoAnswer::Lost(cause) }
}
