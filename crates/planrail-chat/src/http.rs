//! An HTTP exchange as plain data, so that services need no socket.

use std::collections::HashMap;
use std::time::Duration;

use planrail_core::Timestamp;
pub use reqwest::Method;
use serde_json::Value;

/// It holds credentials, so it has no `Debug`.
pub struct Request {
    pub method: Method,
    pub url: String,
    pub authorization: Option<String>,
    /// `Null` sends no body.
    pub body: Value,
}

pub struct Response {
    pub status: u16,
    /// Names are in lower case.
    pub headers: HashMap<String, String>,
    /// `Null` when it was not JSON.
    pub body: Value,
}

pub enum NoAnswer {
    /// The request never left.
    Unsent(String),
    /// The service may have carried it out.
    Lost(String),
}

/// The network and the wall clock.
pub trait World {
    fn now(&self) -> Timestamp;

    async fn exchange(&self, request: Request, proxy: Option<&str>) -> Result<Response, NoAnswer>;
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn seconds_in_header(&self, name: &str) -> Option<Duration> {
        Duration::try_from_secs_f64(self.header(name)?.trim().parse().ok()?).ok()
    }
}

pub fn seconds(value: &Value) -> Option<Duration> {
    Duration::try_from_secs_f64(value.as_f64()?).ok()
}
