//! Who may use the board: whoever has the token, or a browser that had it before, from the board's own pages.

mod browsers;
mod entry;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::anyhow;
use axum::extract::{Request, State};
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use browsers::Browsers;
pub use entry::routes;
use subtle::ConstantTimeEq;

use crate::pages;
use crate::routes::{language, theme};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];

/// What a browser needs in order to be let in. None of it tells of any plan.
const PUBLIC: [&str; 4] = ["/entry", "/assets/entry.js", "/assets/board.css", "/assets/icon.svg"];

/// Every secret here is new at each start.
pub struct Access {
    pub token: String,
    /// Stands in for the token once. A browser that planrail starts shows its URL to anyone who lists processes.
    ticket: Mutex<Option<String>>,
    /// Browsers share cookies between ports, so each board names its own.
    cookie: String,
    /// The cookie's value. Other ports can learn it, so it is not the token, and earns no permit.
    pass: String,
    /// Lets the first browser be remembered. Once one is in, by any way, a URL that leaks gives nothing that lasts.
    permit: Mutex<Option<String>>,
    challenge: String,
    browsers: Option<Browsers>,
}

impl Access {
    /// Browsers are remembered in `home`, if there is one.
    pub fn new(port: u16, home: Option<&Path>) -> anyhow::Result<Access> {
        Ok(Access {
            token: secret()?,
            ticket: Mutex::default(),
            cookie: format!("planrail-{port}"),
            pass: secret()?,
            permit: Mutex::new(Some(secret()?)),
            challenge: secret()?,
            browsers: home.map(|home| Browsers::new(home, port)),
        })
    }

    pub fn issue_ticket(&self) -> anyhow::Result<String> {
        Ok(self.ticket.lock().unwrap_or_else(PoisonError::into_inner).insert(secret()?).clone())
    }

    /// The answer to a request that may not go on as it is.
    fn intercept(&self, request: &Request) -> Option<Response> {
        let text = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let Some(host) = text("host").filter(|host| is_loopback(host)) else {
            return Some((StatusCode::FORBIDDEN, "The board answers only as 127.0.0.1 or localhost.").into_response());
        };
        let foreign_origin = text("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host));
        let followed_link = request.method() == Method::GET && text("sec-fetch-dest") == Some("document");
        let foreign_page = matches!(text("sec-fetch-site"), Some("cross-site" | "same-site")) && !followed_link;
        if foreign_origin || foreign_page {
            return Some((StatusCode::FORBIDDEN, "The board takes no requests from other pages.").into_response());
        }
        let (offered, rest) = split_token(request.uri());
        if request.method() == Method::GET && offered.is_some_and(|offered| self.redeem(offered)) {
            let is_memorable = followed_link && self.browsers.as_ref().is_some_and(|it| it.can_be_remembered_at(host));
            if followed_link && !is_memorable {
                self.void_permit();
            }
            let permit = self.permit.lock().unwrap_or_else(PoisonError::into_inner).clone().filter(|_| is_memorable);
            let target = rest + &permit.map(|permit| format!("#remember={permit}")).unwrap_or_default();
            return Some(([(header::SET_COOKIE, self.admission())], Redirect::to(&target)).into_response());
        }
        if self.knows(request.headers()) || PUBLIC.contains(&request.uri().path()) {
            return None;
        }
        let refusal = match followed_link {
            true => Html(pages::locked(language(request.headers()), theme(request.headers())).0).into_response(),
            false => "Open the board at the URL that planrail printed: it holds the token, which is new at each start."
                .into_response(),
        };
        Some((StatusCode::UNAUTHORIZED, refusal).into_response())
    }

    fn redeem(&self, offered: &str) -> bool {
        same(offered, &self.token) || redeem(&self.ticket, offered)
    }

    fn void_permit(&self) {
        *self.permit.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// A program may put the token itself in the cookie.
    fn knows(&self, headers: &HeaderMap) -> bool {
        cookie(headers, &self.cookie).is_some_and(|held| same(held, &self.pass) || same(held, &self.token))
    }

    fn admission(&self) -> String {
        format!("{}={}; Path=/; HttpOnly; SameSite=Lax", self.cookie, self.pass)
    }
}

/// Uses up a secret that is good once.
fn redeem(secret: &Mutex<Option<String>>, offered: &str) -> bool {
    secret.lock().unwrap_or_else(PoisonError::into_inner).take_if(|secret| same(offered, secret)).is_some()
}

pub async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let mut response = match access.intercept(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    // Bytes, because another local program's cookie need not be ASCII.
    let pairs = headers.get_all(header::COOKIE).into_iter().flat_map(|line| line.as_bytes().split(|b| *b == b';'));
    pairs
        .filter_map(|pair| str::from_utf8(pair).ok())
        .find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

/// Any port will do, since a tunnel may forward another one.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    matches!(name, "127.0.0.1" | "localhost" | "[::1]")
}

/// The token in a URL, and the URL without it.
fn split_token(uri: &Uri) -> (Option<&str>, String) {
    let pairs = || uri.query().unwrap_or_default().split('&');
    let others: Vec<_> = pairs().filter(|pair| !pair.starts_with("token=")).collect();
    // A browser reads a path that starts with two slashes as another host.
    let path = uri.path().trim_start_matches(['/', '\\']);
    let rest = if others.is_empty() { format!("/{path}") } else { format!("/{path}?{}", others.join("&")) };
    (pairs().find_map(|pair| pair.strip_prefix("token=")), rest)
}

fn same(offered: &str, secret: &str) -> bool {
    offered.as_bytes().ct_eq(secret.as_bytes()).into()
}

fn secret() -> anyhow::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|cause| anyhow!("the system gave no random bytes for a token: {cause}"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_works_once_and_the_token_always() {
        let access = Access::new(1, None).unwrap();
        let ticket = access.issue_ticket().unwrap();
        let tries = [&access.pass, &ticket, &ticket, &access.token, &access.token];
        assert_eq!(tries.map(|offered| access.redeem(offered)), [false, true, false, true, true]);
    }

    #[test]
    fn a_browser_that_cannot_be_remembered_leaves_no_permit_for_a_later_one() {
        for (first, is_offered) in [("127.0.0.1:1", true), ("localhost:1", false)] {
            let access = Access::new(1, Some(Path::new("home"))).unwrap();
            let visit = |host| {
                let request = Request::get(format!("/?token={}", access.token)).header("host", host);
                let request = request.header("sec-fetch-dest", "document").body(Default::default()).unwrap();
                access.intercept(&request).unwrap().headers()["location"].to_str().unwrap().contains("#remember=")
            };
            visit(first);
            assert_eq!(visit("127.0.0.1:1"), is_offered);
        }
    }
}
