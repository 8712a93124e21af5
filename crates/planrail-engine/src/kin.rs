//! What reaches from one session into another of the same agent: repeating a plan, and handing one over.

use planrail_core::host::{Event, Source};
use planrail_core::plan::{Plan, Route};
use planrail_core::{SessionKey, repeat};
use planrail_store::Result;

use crate::{Engine, Host, Now};

impl<H: Host> Engine<H> {
    /// The plan that `words` name, among those of the session and its kin that the asker `may_repeat`. It is kept for good.
    pub fn plan_to_repeat(
        &mut self,
        now: Now,
        from: &SessionKey,
        words: &str,
        may_repeat: impl Fn(&H, &Plan) -> bool,
    ) -> Result<Source> {
        self.flush(now)?;
        let headings = self.store.headings_under(self.host.kin(from))?;
        let mut plans = Vec::new();
        for heading in headings.iter().filter(|heading| repeat::may_name(words, &heading.id, &heading.title)) {
            let plan = self.store.find(&heading.id)?.and_then(|found| found.ok());
            plans.extend(plan.filter(|plan| may_repeat(&self.host, plan)));
        }
        let source = repeat::choose(words, plans);
        if let Ok(plan) = &source {
            self.store.write(|write| write.keep_plan(&plan.id))?;
            self.commits += 1;
        }
        Ok(source.map(Box::new))
    }

    /// A person writes in `chat`. Its session takes over what waits for them in sessions whose key begins with `prefix`.
    pub fn claim_plans(&mut self, now: Now, heir: &SessionKey, chat: &Route, prefix: &str) -> Result<()> {
        self.read_clock(now);
        for from in self.store.sessions_that_need_people(prefix)? {
            self.load(&from)?;
            self.hand_over(&from, &[(heir.clone(), chat.clone())])?;
        }
        Ok(())
    }

    /// A press needs a turn too, so this does not wait until somebody writes.
    pub(crate) fn hand_over_plans(&mut self, from: &SessionKey) -> Result<()> {
        if self.loaded(from).is_none_or(|session| session.plan_left_to_chat().is_none()) {
            return Ok(());
        }
        let chats = self.store.chats_of_sessions(self.host.kin(from))?;
        self.hand_over(from, &chats)
    }

    /// One commit moves a plan. The session that had it is loaded anew, and then does without.
    fn hand_over(&mut self, from: &SessionKey, chats: &[(SessionKey, Route)]) -> Result<()> {
        while let Some(mut plan) = self.loaded(from).and_then(|session| session.plan_left_to_chat()).cloned() {
            let is_its_chat = |chat| plan.route.as_ref().is_some_and(|route| self.host.is_same_chat(route, chat));
            let Some((heir, chat)) = chats.iter().find(|(key, chat)| key != from && is_its_chat(chat)) else { break };
            if self.load(heir)?.is_none() {
                break;
            }
            // The same chat, as that session spells it.
            plan.route = Some(Route { request: None, requester: None, ..chat.clone() });
            self.commit(from)?;
            self.let_go(from);
            self.apply(heir, heir, Event::HandedOver(Box::new(plan)), None)?;
            self.load(from)?;
        }
        Ok(())
    }
}
