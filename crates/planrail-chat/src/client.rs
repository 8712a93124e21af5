//! Making one call, with whatever it needs looked up first.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use planrail_core::Timestamp;
use planrail_core::text::brief;
use tokio::sync::Mutex;

use crate::accounts::Account;
use crate::http::{NoAnswer, World};
use crate::service::{Call, Outcome, Question, Reply, Service};

const DETAIL_CHARS: usize = 300;

/// A looked-up value and its expiry. Whoever fetches it holds the lock, so all waiters share one fetch.
type Slot = Rc<Mutex<(String, Timestamp)>>;

pub struct Client<'a, W> {
    world: &'a W,
    slots: RefCell<HashMap<String, Slot>>,
}

impl<'a, W: World> Client<'a, W> {
    pub fn new(world: &'a W) -> Self {
        Client { world, slots: RefCell::default() }
    }

    pub async fn call(&self, service: &dyn Service, account: &Account, call: &Call) -> Reply {
        let (mut reply, used) = self.attempt(service, account, call, None).await;
        if reply.outcome == Outcome::Expired {
            (reply, _) = self.attempt(service, account, call, Some(&used)).await;
        }
        Reply { detail: disclosable(&reply.detail, account), ..reply }
    }

    /// The service's yes or no, or why there is none. `question` gets what was looked up, and may have nothing to ask.
    pub async fn ask(
        &self,
        service: &dyn Service,
        account: &Account,
        question: impl FnOnce(&str) -> Option<Question>,
    ) -> Option<Result<bool, String>> {
        let found = match self.find(service, account, &Call::Greet, None).await {
            Ok(found) => found,
            Err(reply) => return Some(Err(disclosable(&reply.detail, account))),
        };
        let Question { request, read } = question(&found)?;
        let answer = match self.world.exchange(request, account.proxy.as_deref()).await {
            Ok(response) => read(&response).ok_or_else(|| service.read(&Call::Greet, &response).detail),
            Err(NoAnswer::Unsent(cause) | NoAnswer::Lost(cause)) => Err(cause),
        };
        Some(answer.map_err(|cause| disclosable(&cause, account)))
    }

    /// Also returns the looked-up value that it used, which is never the `expired` one's cached copy.
    async fn attempt(
        &self,
        service: &dyn Service,
        account: &Account,
        call: &Call,
        expired: Option<&str>,
    ) -> (Reply, String) {
        let found = match self.find(service, account, call, expired).await {
            Ok(found) => found,
            Err(reply) => return (reply, String::new()),
        };
        let reply = match self.world.exchange(service.request(account, call, &found), account.proxy.as_deref()).await {
            Ok(response) => service.read(call, &response),
            Err(NoAnswer::Unsent(cause)) => Reply::new(Outcome::Failed, cause),
            Err(NoAnswer::Lost(cause)) => Reply::new(Outcome::Lost, cause),
        };
        (reply, found)
    }

    /// Empty where the call needs nothing looked up.
    async fn find(
        &self,
        service: &dyn Service,
        account: &Account,
        call: &Call,
        expired: Option<&str>,
    ) -> Result<String, Reply> {
        let Some(lookup) = service.lookup(account, call) else { return Ok(String::new()) };
        let slot = self.slots.borrow_mut().entry(lookup.key).or_default().clone();
        let mut slot = slot.lock().await;
        if slot.1 <= self.world.now() || expired == Some(&slot.0) {
            let response = match self.world.exchange(lookup.request, account.proxy.as_deref()).await {
                Ok(response) => response,
                Err(NoAnswer::Unsent(cause) | NoAnswer::Lost(cause)) => return Err(Reply::new(Outcome::Failed, cause)),
            };
            let (value, lasts) = (lookup.read)(&response).ok_or_else(|| match service.read(call, &response) {
                Reply { outcome: Outcome::Sent(_) | Outcome::Done | Outcome::Lost, .. } => {
                    Reply::new(Outcome::Failed, format!("HTTP {} with no usable answer", response.status))
                }
                refusal => refusal,
            })?;
            *slot = (value, self.world.now() + lasts);
        }
        Ok(slot.0.clone())
    }
}

/// A proxy's error page can quote the request.
fn disclosable(detail: &str, account: &Account) -> String {
    brief(&detail.replace(&account.secret, "…"), DETAIL_CHARS)
}
