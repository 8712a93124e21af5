//! The queue of one account: whose turn it is, within the account's and each chat's limits.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use planrail_core::Timestamp;
use planrail_store::{Result, Store};

use super::card::CardJob;
use super::job::{Context, Job, JobId, Task};
use super::{Errand, warn_of};
use crate::accounts::Account;
use crate::clock::Jump;
use crate::desk::Desk;
use crate::pacer::{Rank, Window};
use crate::phone;
use crate::service::{Call, Outcome, Place, Reply, Service};
use crate::{Config, Ledger};

/// Refused credentials are tried again after this long, or as soon as they change.
const LOCKOUT: Duration = Duration::from_secs(5 * 60);

pub struct Line<'a> {
    store: &'a Store,
    desk: &'a Desk,
    service: &'static dyn Service,
    id: String,
    /// Without one, jobs wait.
    account: Option<Arc<Account>>,
    locked_out_until: Timestamp,
    last_notice_at: Timestamp,
    monthly_ticks: u32,
    ledger: Ledger,
    stored_ledger: Ledger,
    /// The other courier's, which may use the same bot. Its waits hold here too.
    neighbours: Vec<Ledger>,
    window: Window,
    send_window: Window,
    chats: HashMap<String, Window>,
    jobs: BTreeMap<JobId, Job>,
}

impl<'a> Line<'a> {
    pub fn open(store: &'a Store, desk: &'a Desk, service: &'static dyn Service, id: String) -> Result<Self> {
        let ledger = Ledger::load(store, service.name(), &id)?;
        Ok(Line {
            store,
            desk,
            service,
            id,
            account: None,
            locked_out_until: Timestamp(0),
            last_notice_at: Timestamp(0),
            monthly_ticks: 0,
            stored_ledger: ledger.clone(),
            ledger,
            neighbours: Vec::new(),
            window: Window::default(),
            send_window: Window::default(),
            chats: HashMap::new(),
            jobs: BTreeMap::new(),
        })
    }

    /// Also the moment to tidy up, and to save what could not be saved before.
    pub fn configure(&mut self, config: &Config, now: Timestamp) {
        self.ledger.keep_lengths_of_waits(now);
        warn_of(self.read_neighbours(now));
        self.monthly_ticks = config.feishu_monthly_ticks;
        let account = config.accounts.get(self.service.name(), &self.id);
        if let Err(missing) = &account
            && !self.jobs.is_empty()
            && !self.ledger.troubles().any(|trouble| trouble.text == missing.to_string())
        {
            tracing::warn!(channel = self.service.name(), account = self.id, %missing, "cards are waiting");
            self.ledger.complain(None, &missing.to_string(), "Correct this account in the gateway's config.", now);
        }
        if account.as_ref().ok() != self.account.as_ref() {
            self.locked_out_until = Timestamp(0);
        }
        self.account = account.ok();
        self.chats.retain(|_, window| !window.is_idle(now));
        self.jobs.retain(|_, job| !job.is_over() || job.save(self.store).is_err());
        self.save_ledger();
    }

    pub fn add(&mut self, mut place: Place, task: Task) {
        place.chat = self.ledger.present_id(place.chat);
        let (id, mut job) = (task.id(), Job::new(place, task, self.desk));
        if let JobId::Notice(_) = id {
            // Notices go in the order of their making, whatever their dates say.
            self.last_notice_at = self.last_notice_at.max(job.last_start);
            job.last_start = self.last_notice_at;
        }
        self.jobs.insert(id, job);
    }

    pub fn card(&mut self, id: &JobId) -> Option<&mut CardJob> {
        self.jobs.get_mut(id)?.card()
    }

    /// Adds the calls that may start now to `errands`, and returns when the next one may.
    pub fn take(&mut self, now: Timestamp, with_ticks: bool, errands: &mut Vec<Errand>) -> Option<Timestamp> {
        let account = self.account.clone()?;
        loop {
            let (id, rank) = match self.next_turn(now, with_ticks) {
                Ok(turn) => turn,
                Err(wake) => return wake,
            };
            let context = self.context(&account, now);
            let job = self.jobs.get_mut(&id)?;
            let Some(call) = job.start(&context) else { continue };
            let chat = job.place.chat.clone();
            self.account_window(&call).start(now);
            self.chats.entry(chat.clone()).or_default().start(now);
            if rank == Rank::Tick && self.service.pace().is_metered {
                self.ledger.spend_tick(now);
                self.save_ledger();
            }
            let (service, account, account_id) = (self.service, account.clone(), self.id.clone());
            errands.push(Errand { service, account, call, account_id, job: id, chat });
        }
    }

    pub fn settle(&mut self, errand: &Errand, reply: Reply, now: Timestamp) {
        self.account_window(&errand.call).finish(now);
        self.chats.entry(errand.chat.clone()).and_modify(|window| window.finish(now));
        if !reply.detail.is_empty() && reply.outcome != Outcome::Done {
            let (channel, chat) = (self.service.name(), &errand.chat);
            tracing::warn!(channel, account = self.id, chat, answer = reply.detail, "a call to the chat failed");
        }
        self.ledger.note(&errand.chat, &reply, self.desk, now);
        self.save_ledger();
        match &reply.outcome {
            Outcome::Unauthorized if self.account.as_ref() == Some(&errand.account) => {
                self.locked_out_until = now + LOCKOUT;
            }
            Outcome::Moved(to) => {
                let places = self.jobs.values_mut().map(|job| &mut job.place);
                places.filter(|place| place.chat == errand.chat).for_each(|place| place.chat = to.clone());
            }
            _ => {}
        }
        let context = self.context(&errand.account, now);
        if let Some(job) = self.jobs.get_mut(&errand.job) {
            job.settle(&context, &errand.call, reply.outcome);
        }
    }

    pub fn follow(&mut self, jump: Jump) {
        self.chats.values_mut().chain([&mut self.window, &mut self.send_window]).for_each(|window| window.follow(jump));
        self.jobs.values_mut().for_each(|job| job.follow(jump));
        [&mut self.locked_out_until, &mut self.last_notice_at].into_iter().for_each(|at| jump.carry(at));
        self.ledger.follow(jump);
    }

    /// The job whose turn it is, or else when there may be one. Among equals, the chat and then the job that has gone
    /// longest without a call is first.
    fn next_turn(&self, now: Timestamp, with_ticks: bool) -> std::result::Result<(JobId, Rank), Option<Timestamp>> {
        let pace = self.service.pace();
        let opening =
            |window: &Window, rates| [Rank::Final, Rank::Change, Rank::Tick].map(|rank| window.opens_at(rates, rank));
        let for_edits = opening(&self.window, pace.account);
        let for_sends = pace.account_sends.map_or(for_edits, |rates| opening(&self.send_window, rates));
        let unused = Window::default();
        let mut earliest = Timestamp(i64::MAX);
        let turns = self.jobs.iter().filter_map(|(id, job)| {
            let (rank, wanted) = job.wants().filter(|(rank, _)| with_ticks || *rank != Rank::Tick)?;
            let account = if job.will_send() { for_sends } else { for_edits }[rank as usize]?;
            let ready = Some(wanted.max(account).max(self.locked_out_until).max(now)).filter(|at| *at <= earliest)?;
            // One call at a time in a chat: the next must know of any wait that this one is told.
            let chat = Some(self.chats.get(&job.place.chat).unwrap_or(&unused)).filter(|chat| chat.in_flight == 0)?;
            let opens = chat.opens_at(if job.place.is_group { pace.group } else { pace.direct }, rank)?;
            let waits = self.neighbours.iter().chain([&self.ledger]).map(|ledger| ledger.waits_until(&job.place.chat));
            let at = waits.fold(ready.max(opens), Timestamp::max);
            earliest = earliest.min(at);
            Some((at, rank, chat.last_start, job.last_start, id))
        });
        match turns.min() {
            Some((at, rank, _, _, id)) if at == now => Ok((id.clone(), rank)),
            later => Err(later.map(|(at, ..)| at)),
        }
    }

    fn read_neighbours(&mut self, now: Timestamp) -> Result<()> {
        if !self.jobs.is_empty() {
            let is_neighbour = |(id, ledger): &(String, Ledger)| {
                (id == phone::ACCOUNT) != self.desk.is_phone() && !ledger.is_ahead_of(now)
            };
            let ledgers = self.store.chat_ledgers(self.service.name())?.into_iter();
            self.neighbours = ledgers.filter(is_neighbour).map(|(_, ledger)| ledger).collect();
        }
        Ok(())
    }

    fn account_window(&mut self, call: &Call) -> &mut Window {
        let is_apart = matches!(call, Call::Send { .. }) && self.service.pace().account_sends.is_some();
        if is_apart { &mut self.send_window } else { &mut self.window }
    }

    fn context<'b>(&self, account: &'b Account, now: Timestamp) -> Context<'b>
    where
        'a: 'b,
    {
        let has_budget = self.ledger.ticks_this_month(now) < self.monthly_ticks && !self.ledger.is_quota_gone(now);
        let may_tick = has_budget || !self.service.pace().is_metered;
        Context { store: self.store, desk: self.desk, service: self.service, account, may_tick, now }
    }

    fn save_ledger(&mut self) {
        if self.ledger != self.stored_ledger {
            let saved = self.store.write(|write| write.save_chat_ledger(self.service.name(), &self.id, &self.ledger));
            warn_of(saved.map(|()| self.stored_ledger = self.ledger.clone()));
        }
    }
}
