//! OpenClaw's side of the engine: lines from the shim in, answers and effects out. It has no thread, pipe or clock, so
//! the simulation can drive it too.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use planrail_chat::{Accounts, with_command_hint};
use planrail_core::host::{CommandLine, Reply};
use planrail_core::plan::Route;
use planrail_core::view::PlanView;
use planrail_core::{SessionKey, Timestamp, recall};
use planrail_engine::{Engine, Handled, Host, Now};
use planrail_store::{Process, Store};

use super::config::{Config, Configure};
use super::presence::Owner;
use super::waking::Waking;
use super::wire::{self, Body, Hook, Message, Unreadable};
use super::{address, keys, repeating, slash};
use crate::import::unclaimed_session;

const NO_PLANS_HERE: &str = "An incognito session has no plans.";

pub struct Gateway {
    pub engine: Engine<Config>,
    /// Answers and effects for the shim, as JSON Lines.
    lines: Vec<u8>,
    /// A config that the courier has not been given.
    chat: Option<planrail_chat::Config>,
    /// `None` where no process stands behind the lines, as in the simulation.
    owner: Option<Owner>,
}

impl Config {
    /// From the shim's first line.
    pub fn from_line(line: &[u8]) -> Result<Config> {
        let Ok(Message { body: Body::Configure(configure), .. }) = wire::read(line) else { bail!("it is no config") };
        Config::read(*configure)
    }
}

impl Gateway {
    /// Every session with work under way is due at once.
    pub fn start(store: Store, config: Config, now: Now) -> Result<Self> {
        store.set_retention_days(config.shared.retention_days)?;
        let mut owner = config.pid.and_then(Process::with_id).map(Owner::new);
        owner.iter_mut().try_for_each(|owner| owner.take_over(&store, now.wall))?;
        Ok(Gateway { owner, ..Engine::start(store, config, now)?.into() })
    }

    pub fn receive_line(&mut self, line: &[u8], now: Now) {
        self.receive(wire::read(line), now);
    }

    /// What is ready for the shim.
    pub fn take_lines(&mut self) -> Vec<u8> {
        self.write_effects();
        std::mem::take(&mut self.lines)
    }

    pub(super) fn receive(&mut self, message: Result<Message, Unreadable>, now: Now) {
        let (id, reply) = match message {
            Ok(Message { id, session, body }) => (id, self.handle(session.into(), body, now)),
            Err(Unreadable { id, cause }) => (id, Err(anyhow::anyhow!(cause))),
        };
        if let Err(cause) = &reply {
            tracing::warn!("{cause:#}");
        }
        self.write_effects();
        match (id, reply) {
            (Some(id), Ok(reply)) => wire::answer(&mut self.lines, id, reply),
            (Some(id), Err(cause)) => wire::fail(&mut self.lines, id, &format!("{cause:#}")),
            (None, _) => {}
        }
    }

    /// Returns how long it is until the next tick.
    pub(super) fn tick(&mut self, now: Now) -> Duration {
        warn_of(self.owner.iter_mut().try_for_each(|owner| owner.take_over(self.engine.store(), now.wall)));
        warn_of(self.engine.tick(now).map(drop));
        self.engine.next_tick().saturating_sub(now.steady)
    }

    /// If the gateway has died, this is the last process that can make its cards say so.
    pub(super) fn pipe_closed(&mut self, now: Now) {
        if let Some(owner) = self.owner.take().filter(Owner::has_died) {
            warn_of(owner.leave(self.engine.store(), now.wall));
        }
    }

    pub(super) fn take_chat_config(&mut self) -> Option<planrail_chat::Config> {
        self.chat.take()
    }

    fn write_effects(&mut self) {
        for (root, effect) in self.engine.effects().collect::<Vec<_>>() {
            let waking = Waking::of(&self.engine, &root);
            wire::request(&mut self.lines, &root, effect, waking);
        }
    }

    fn handle(&mut self, from: SessionKey, body: Body, now: Now) -> Result<Reply> {
        match body {
            // The shim sends none of this. The promise is kept at both ends of the pipe.
            Body::Hook(hook) if keys::is_incognito(&from) && matches!(*hook, Hook::Command { .. }) => {
                return Ok(Reply::Refusal(NO_PLANS_HERE.to_owned()));
            }
            _ if keys::is_incognito(&from) || body.child().is_some_and(keys::is_incognito) => {}
            Body::Configure(configure) => self.configure(*configure)?,
            Body::Spawned(child) => self.engine.link(now, &from, &child)?,
            Body::Closing {} => {
                self.owner.take().into_iter().try_for_each(|owner| owner.leave(self.engine.store(), now.wall))?
            }
            Body::Hook(hook) => {
                let asker = hook.asker();
                let may_bring_a_plan = matches!(*hook, Hook::Prompt { .. } | Hook::Write { .. } | Hook::Command { .. });
                let reply = self.handle_hook(&from, *hook, now)?;
                if may_bring_a_plan {
                    // The event is stored by now, so its answer must go out whatever comes of this.
                    warn_of(self.attend(&from, now));
                }
                return Ok(for_asker(reply, asker));
            }
        }
        Ok(Reply::None)
    }

    /// Most sessions never have a plan, and cost no row.
    fn attend(&self, session: &SessionKey, now: Now) -> planrail_store::Result<()> {
        let has_plan = self.engine.loaded(session).is_some_and(|session| session.plans().next().is_some());
        self.owner
            .iter()
            .filter(|_| has_plan)
            .try_for_each(|owner| owner.attend(self.engine.store(), session, now.wall))
    }

    fn handle_hook(&mut self, from: &SessionKey, hook: Hook, now: Now) -> Result<Reply> {
        let mut is_own_chat = true;
        match hook {
            Hook::Stop { sender, chat, .. } if self.engine.host().is_slash_session(from) => {
                slash::stop(&mut self.engine, now, sender, chat.as_ref())?;
                return Ok(Reply::None);
            }
            Hook::Prompt { ref session_id, ref route, ref workspace, .. } => {
                if let Some((owner, folder)) = self.owner.as_mut().zip(workspace.clone()) {
                    owner.note_workspace(from, folder);
                }
                if let Some(id) = session_id {
                    self.engine.adopt_plans(now, from, unclaimed_session(id))?;
                }
                if let Some(chat) =
                    route.as_ref().filter(|route| route.requester.is_some() && !keys::is_unattended(from))
                {
                    let jobs = format!("{}cron:", self.engine.host().kin(from));
                    self.engine.claim_plans(now, from, chat, &jobs)?;
                }
            }
            Hook::AfterTool { target: Some(ref target), .. } => {
                let own = self.engine.session(now, from)?.filter(|session| session.key() == from);
                let mut routes = own.into_iter().flat_map(|session| session.routes()).peekable();
                is_own_chat = routes.peek().is_none() || routes.any(|route| address::reaches(target, route));
            }
            Hook::Read { arguments, route } => {
                let text =
                    recall::for_agent(&self.engine.recent_plans(now, from)?, route.as_ref(), &arguments, now.wall);
                return Ok(Reply::Answer { text, plans: Vec::new() });
            }
            Hook::Command { sender, arguments } if CommandLine::read(&arguments).asks_for_list() => {
                let text = recall::for_person(&self.engine.recent_plans(now, from)?, sender.place().as_ref(), now.wall);
                return Ok(Reply::Answer { text, plans: Vec::new() });
            }
            _ => {}
        }
        let asker = hook.asker();
        let event = hook.into_event(from, self.engine.host(), is_own_chat);
        let event = repeating::with_source(&mut self.engine, now, from, event, asker)?;
        let accounts = Arc::clone(&self.engine.host().accounts);
        Ok(with_cards_as_text(self.engine.handle(now, from, event)?, &accounts, now.wall))
    }

    fn configure(&mut self, configure: Configure) -> Result<()> {
        let config = Config::read(configure)?;
        let retention_days = config.shared.retention_days;
        self.chat = Some(config.courier());
        self.engine.configure(config);
        Ok(self.engine.store().set_retention_days(retention_days)?)
    }
}

impl From<Engine<Config>> for Gateway {
    fn from(engine: Engine<Config>) -> Self {
        Gateway { engine, lines: Vec::new(), chat: None, owner: None }
    }
}

impl Hook {
    /// Where a command came from.
    fn asker(&self) -> Option<Route> {
        if let Hook::Command { sender, .. } = self { sender.place() } else { None }
    }
}

fn warn_of(outcome: planrail_store::Result<()>) {
    if let Err(cause) = outcome {
        tracing::warn!("{cause}");
    }
}

fn for_asker(reply: Reply, asker: Option<Route>) -> Reply {
    match (reply, asker) {
        (Reply::Answer { text, plans }, Some(asker)) => {
            Reply::Answer { text: with_command_hint(&asker.channel, text), plans }
        }
        (Reply::Refusal(text), Some(asker)) => Reply::Refusal(with_command_hint(&asker.channel, text)),
        (reply, _) => reply,
    }
}

fn with_cards_as_text(Handled { reply, session, .. }: Handled<'_>, accounts: &Accounts, now: Timestamp) -> Reply {
    let Reply::Answer { text, plans } = reply else { return reply };
    let cardless = session
        .into_iter()
        .flat_map(|session| session.plans())
        .filter(|plan| plans.contains(&plan.id) && !plan.route.as_ref().is_some_and(|route| accounts.reach(route)));
    let cards = cardless.map(|plan| PlanView::new(plan, now).card_text());
    let parts: Vec<String> = Some(text).filter(|text| !text.is_empty()).into_iter().chain(cards).collect();
    Reply::Answer { text: parts.join("\n\n"), plans }
}
