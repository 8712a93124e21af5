//! One gateway's worth of sessions: each message goes to the session that it concerns, and the answer goes back.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use planrail_chat::{Courier, has_card};
use planrail_core::plan::{Mode, Plan};
use planrail_core::steer::{Event, Order, Reply, Sender, Session};
use planrail_core::view::PlanView;
use planrail_core::{SessionKey, Timestamp};
use planrail_store::Store;

use super::address;
use super::config::{Config, Configure};
use super::sessions::Sessions;
use super::wire::{self, Body, Hook, Message, Unreadable};
use crate::import::unclaimed_session;

/// How often the inbox is read while a session is in memory, and while none is.
const INBOX_EVERY: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(2));
/// A press that has waited longer was made while the gateway was down, and may no longer be meant.
const PRESS_LASTS: Duration = Duration::from_secs(10 * 60);
const TICKS_AT_ONCE: usize = 50;
const LAST_CARDS: Duration = Duration::from_secs(2);

pub struct Gateway {
    config: Config,
    sessions: Sessions,
    courier: Courier,
    inbox_due: Timestamp,
}

impl Gateway {
    pub fn start(store: Store, home: &Path, configure: Configure) -> Result<Self> {
        let (config, now) = (Config::read(configure)?, planrail_store::now());
        store.set_retention_days(config.shared.retention_days)?;
        let courier = Courier::spawn(home, config.courier())?;
        let mut gateway = Gateway { config, sessions: Sessions::new(store, now)?, courier, inbox_due: now };
        // Before the first message, so that the events of running subagents find their sessions.
        while gateway.tick_a_session(now) {}
        Ok(gateway)
    }

    pub fn receive(&mut self, message: Result<Message, Unreadable>, now: Timestamp) {
        let (id, reply) = match message {
            Ok(Message { id, session, body }) => (id, self.handle(session.into(), body, now)),
            Err(Unreadable { id, cause }) => (id, Err(anyhow::anyhow!(cause))),
        };
        if let Err(cause) = &reply {
            tracing::warn!("{cause:#}");
        }
        match (id, reply) {
            (Some(id), Ok(reply)) => wire::answer(id, reply),
            (Some(id), Err(cause)) => wire::fail(id, &format!("{cause:#}")),
            (None, _) => {}
        }
    }

    /// Does a bounded part of what is due.
    pub fn tick(&mut self, now: Timestamp) {
        let _ticked = (0..TICKS_AT_ONCE).take_while(|_| self.tick_a_session(now)).count();
        log(self.sessions.save_batch(now, now).map_err(Into::into));
        if self.inbox_due <= now {
            self.inbox_due = now + if self.sessions.is_empty() { INBOX_EVERY.1 } else { INBOX_EVERY.0 };
            log(self.read_inbox(now));
        }
    }

    pub fn next_deadline(&self) -> Timestamp {
        self.sessions.next_deadline().map_or(self.inbox_due, |deadline| deadline.min(self.inbox_due))
    }

    pub fn shut_down(mut self) {
        while self.sessions.save_batch(Timestamp(i64::MAX), planrail_store::now()).unwrap_or(false) {}
        self.courier.shutdown(LAST_CARDS);
    }

    fn handle(&mut self, from: SessionKey, body: Body, now: Timestamp) -> Result<Reply> {
        let hook = match body {
            Body::Configure(configure) => return self.configure(*configure).map(|()| Reply::None),
            Body::Spawned(child) => {
                self.sessions.link(&from, child);
                return Ok(Reply::None);
            }
            Body::Hook(hook) => *hook,
        };
        let adopted = match &hook {
            Hook::Prompt { session_id: Some(id), .. } => self.sessions.store.open_plans(&unclaimed_session(id))?,
            _ => Vec::new(),
        };
        let is_own_chat = |target: &str| {
            let mut routes = self.sessions.get(&from).into_iter().flat_map(Session::routes).peekable();
            routes.peek().is_none() || routes.any(|route| address::reaches(target, route))
        };
        match hook.into_event(&from, &self.config, is_own_chat) {
            Event::StopHeard(_) if from.contains(":slash:") => self.stop_heard_somewhere(now),
            Event::Command { sender, order } => self.command(from, sender, order, now),
            Event::SpawnReturned { spawn, child: Some(child) } => {
                let key = child.key.clone();
                let reply = self.apply(&from, Event::SpawnReturned { spawn, child: Some(child) }, adopted, now);
                self.sessions.link(&from, key);
                reply
            }
            event => self.apply(&from, event, adopted, now),
        }
    }

    /// Slack's and Discord's own `/stop` does not say which session it is for. The one whose workers it killed will know.
    fn stop_heard_somewhere(&mut self, now: Timestamp) -> Result<Reply> {
        let nobody = Sender::Member { channel: String::new(), id: String::new() };
        for key in self.sessions.each_mut().map(|session| session.key().clone()).collect::<Vec<_>>() {
            self.apply(&key, Event::StopHeard(nobody.clone()), Vec::new(), now)?;
        }
        Ok(Reply::None)
    }

    /// A command that names a plan goes to that plan's session, wherever it was typed.
    fn command(&mut self, from: SessionKey, sender: Sender, order: Order, now: Timestamp) -> Result<Reply> {
        let named = order.plan_id().map(|id| self.sessions.store.plan(&id)).transpose()?.flatten();
        let named = named.filter(|plan| plan.mode == Mode::Steered);
        let session = named.as_ref().map_or(from, |plan| plan.session.clone());
        self.apply(&session, Event::Command { sender, order }, named.into_iter().collect(), now)
    }

    fn apply(&mut self, from: &SessionKey, event: Event, adopted: Vec<Plan>, now: Timestamp) -> Result<Reply> {
        let root = self.sessions.root_of(from).clone();
        let settings = self.config.settings(&root);
        if !settings.enabled {
            return Ok(Reply::None);
        }
        let (step, nudge) = self.sessions.change(&root, (settings, &self.config.boot), now, |session| {
            adopted.into_iter().for_each(|plan| session.adopt(plan));
            session.handle(now, from, event)
        })?;
        if nudge {
            self.courier.nudge();
        }
        step.effects.into_iter().for_each(|effect| wire::request(&root, effect));
        Ok(self.with_cards_as_text(&root, step.reply, now))
    }

    fn with_cards_as_text(&self, root: &SessionKey, reply: Reply, now: Timestamp) -> Reply {
        let Reply::Answer { text, plans } = reply else { return reply };
        let shown = self.sessions.get(root).into_iter().flat_map(|session| session.plans());
        let cardless = shown.filter(|plan| {
            plans.contains(&plan.id) && !plan.route.as_ref().is_some_and(|route| has_card(&route.channel))
        });
        let cards = cardless.map(|plan| PlanView::new(plan, now).card_text());
        let parts: Vec<String> = Some(text).filter(|text| !text.is_empty()).into_iter().chain(cards).collect();
        Reply::Answer { text: parts.join("\n\n"), plans }
    }

    fn configure(&mut self, configure: Configure) -> Result<()> {
        self.config = Config::read(configure)?;
        self.courier.configure(self.config.courier());
        self.sessions.each_mut().for_each(|session| session.configure(self.config.settings(session.key()).clone()));
        Ok(self.sessions.store.set_retention_days(self.config.shared.retention_days)?)
    }

    fn tick_a_session(&mut self, now: Timestamp) -> bool {
        self.sessions.next_due(now).map(|key| log(self.apply(&key, Event::Tick, Vec::new(), now))).is_some()
    }

    /// Whoever can write to the store owns it. A press that a crash repeats is stale the second time.
    fn read_inbox(&mut self, now: Timestamp) -> Result<()> {
        for (number, press, at) in self.sessions.store.presses()? {
            if now.since(at) < PRESS_LASTS {
                self.command("".into(), Sender::Owner, Order::Press(press), now)?;
            }
            self.sessions.store.write(|write| write.remove_press(number))?;
        }
        Ok(())
    }
}

fn log<T>(outcome: Result<T>) {
    if let Err(cause) = outcome {
        tracing::warn!("{cause:#}");
    }
}
