//! One plan's card: which call brings it up to date, and what each answer means for it.

use std::hash::{DefaultHasher, Hash, Hasher};

use planrail_core::plan::{Phase, Plan};
use planrail_core::view::{Language, PlanView, Standing};
use planrail_core::{PlanId, Timestamp};
use planrail_store::{Found, Result, Store, StoredCard};
use serde::{Deserialize, Serialize};

use super::job::{Context, MAX_LOST_SENDS, STALE};
use crate::clock::Jump;
use crate::controls::{Commands, Controls};
use crate::drawing::Form;
use crate::pacer::Rank;
use crate::phone;
use crate::service::{Call, Message, Outcome, Place};

pub struct CardJob {
    pub plan: PlanId,
    record: Record,
    /// The card is due while `changes` is ahead of `sent`.
    changes: i64,
    sent: i64,
    has_ended: bool,
    tick_at: Option<Timestamp>,
    /// The changes and the fingerprint that the call in flight carries.
    carried: (i64, u64),
    stored: (i64, Record),
}

/// What is stored of a card.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    message: Option<Message>,
    bot: String,
    /// The fingerprint of what the message shows, where that is certain.
    shown: Option<u64>,
    /// Counts the plan's messages. Each has an idempotency key of its own.
    generation: u32,
    /// Sends begun for this generation, and those of them whose answer was lost.
    sends: u32,
    lost_sends: u32,
    /// How many of the person's requests for a new card have been taken up.
    reposts: i64,
    /// The message that a repost left behind.
    old: Option<Old>,
    form: Form,
    /// A receipt gets a fresh try at the full form.
    is_receipt: bool,
    was_replaced: bool,
    is_throttled: bool,
    gave_up: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Old {
    message: Message,
    is_undeletable: bool,
}

/// The marks are read first, so that the plan is at least as new as they say. One that cannot be read has no card.
pub fn load(store: &Store, id: &PlanId) -> Result<Option<(StoredCard<Record>, Plan)>> {
    Ok(store.card(id)?.zip(store.find(id)?.and_then(Found::ok)))
}

/// For a card that can go nowhere.
pub fn let_go(store: &Store, id: &PlanId) -> Result<()> {
    match store.card::<Record>(id)?.filter(|stored| stored.changes > stored.sent) {
        Some(stored) => store.write(|write| write.save_card(id, stored.changes, &stored.record.unwrap_or_default())),
        None => Ok(()),
    }
}

impl CardJob {
    pub fn new(stored: StoredCard<Record>, plan: &Plan, now: Timestamp) -> CardJob {
        let record = stored.record.unwrap_or_default();
        CardJob {
            plan: plan.id.clone(),
            changes: stored.changes,
            sent: stored.sent,
            has_ended: Standing::of(plan).has_ended(),
            tick_at: Some(now),
            carried: (0, 0),
            stored: (stored.sent, record.clone()),
            record,
        }
    }

    pub fn knows_of(&self, changes: i64) -> bool {
        self.changes >= changes
    }

    pub fn is_posted(&self) -> bool {
        self.record.message.is_some()
    }

    pub fn learn(&mut self, stored: &StoredCard<Record>, plan: &Plan) {
        (self.changes, self.has_ended) = (stored.changes, Standing::of(plan).has_ended());
    }

    /// Its live line may have changed.
    pub fn wake(&mut self, now: Timestamp) {
        self.tick_at.get_or_insert(now);
    }

    pub fn follow(&mut self, jump: Jump) {
        self.tick_at.iter_mut().for_each(|at| jump.carry(at));
    }

    pub fn wants(&self) -> Option<(Rank, Timestamp)> {
        match self.is_due() {
            true if self.has_ended => Some((Rank::Final, Timestamp(0))),
            _ if self.is_due() || self.record.old.is_some() => Some((Rank::Change, Timestamp(0))),
            _ => self.tick_at.map(|at| (Rank::Tick, at)),
        }
    }

    pub fn start(&mut self, context: &Context, place: &Place) -> Result<Option<Call>> {
        let Some((stored, mut plan)) = load(context.store, &self.plan)? else {
            self.abandon();
            return Ok(None);
        };
        self.learn(&stored, &plan);
        let was_posted = self.is_posted();
        let phone = context.desk.phone();
        self.record.follow(stored.reposts, self.has_ended, phone.map_or(&context.account.bot, |phone| &phone.name));
        if was_posted && !self.is_posted() {
            match phone.is_some_and(|phone| phone::was_over_before(&plan, phone.wishes.since)) {
                // A newly chosen chat gets no old plans.
                true => self.abandon(),
                false => self.become_due(),
            }
        }
        if let Some(phone) = phone {
            plan.display = phone.wishes.display;
            // Nobody can ask for the card anew there, so each change gets a try.
            self.record.gave_up &= !self.is_due();
        }
        let view = PlanView::new(&plan, context.now);
        if self.is_unwanted(context, &plan) {
            self.abandon();
            return Ok(None);
        }
        if let Some(old) = self.record.old.as_ref().filter(|_| !self.is_due()) {
            return Ok(Some(old.removal(context, view.language)));
        }
        let newest_step = view.items.iter().filter_map(|item| Some(item.live.as_ref()?.since)).max();
        let age = context.now.since(newest_step.unwrap_or(context.now));
        // The phone's cards keep a group's slower pace, since a gateway may be writing in the same chat.
        let tick = context.service.pace().tick(plan.display.refresh, place.is_group || phone.is_some(), age);
        let tick = tick.filter(|_| context.may_tick && !self.record.is_throttled);
        self.tick_at = tick.filter(|_| newest_step.is_some() && !self.has_ended).map(|tick| context.now + tick);
        if tick.is_none() && !self.is_due() {
            return Ok(None);
        }
        let requester = plan.route.as_ref().and_then(|route| route.requester.as_deref());
        let controls = phone.is_none().then(|| Controls::of(context.service, context.account, place, requester));
        let content = self.record.form.draw(context.service, &view, tick.is_some(), controls);
        let mut fingerprint = DefaultHasher::new();
        content.to_string().hash(&mut fingerprint);
        self.carried = (self.changes, fingerprint.finish());
        Ok(match self.record.message.clone() {
            Some(_) if self.record.shown == Some(self.carried.1) => {
                self.sent = self.changes;
                None
            }
            Some(message) => {
                self.record.shown = None;
                Some(Call::Edit { message, content })
            }
            None => {
                self.record.sends += 1;
                let key = format!("{}-{}", PlanId::derive(&[&self.plan]), self.record.generation);
                // Whoever starts a plan at the keyboard needs no sound for that.
                let silent = self.record.generation > 0 || phone.is_some();
                Some(Call::Send { place: place.clone(), content, key, silent })
            }
        })
    }

    pub fn settle(&mut self, context: &Context, call: &Call, outcome: Outcome) {
        use Outcome::*;
        let record = &mut self.record;
        if let Call::Edit { message, .. } | Call::Delete { message } = call
            && let Some(old) = record.old.as_mut().filter(|old| old.message == *message)
        {
            match outcome {
                Rejected | Barred if !old.is_undeletable => old.is_undeletable = true,
                Sent(_) | Done | Gone | Moved(_) | Rejected | Filtered | Barred => record.old = None,
                _ => {}
            }
            return;
        }
        let is_send = matches!(call, Call::Send { .. });
        match outcome {
            // The key may have matched an earlier send, and then the message shows what that one carried.
            Sent(message) if record.sends > 1 && context.service.is_idempotent() => record.message = Some(message),
            Sent(message) => {
                (record.message, record.shown, self.sent) = (Some(message), Some(self.carried.1), self.carried.0)
            }
            Done => (record.shown, self.sent) = (Some(self.carried.1), self.carried.0),
            Lost if is_send && !context.service.is_idempotent() => record.lost_sends += 1,
            Gone if !is_send && !record.was_replaced => {
                record.was_replaced = true;
                record.start_anew();
            }
            Moved(_) => record.start_anew(),
            Rejected => record.fall_back(record.form.after_rejection()),
            Filtered => record.fall_back(record.form.after_filter()),
            Gone | Barred => record.gave_up = true,
            Throttled => record.is_throttled = true,
            RateLimited | QuotaGone | Expired | NoThread | Unauthorized | Failed | Lost => {}
        }
        // A tick can be the call that finds the message gone, or the one that takes the last live line off.
        if record.gave_up && context.desk.is_phone() {
            (self.sent, self.tick_at) = (self.carried.0, None);
        } else if record.message.is_none() {
            self.become_due();
        } else if record.shown.is_none() {
            self.wake(context.now);
        }
    }

    /// Lets go of what is due. The next change tries again.
    pub fn abandon(&mut self) {
        (self.sent, self.tick_at, self.record.old) = (self.changes, None, None);
    }

    pub fn save(&mut self, store: &Store) -> Result<()> {
        // Ticks are not recorded, so the store cannot know what a ticking card shows.
        let shown = self.record.shown.filter(|_| self.tick_at.is_none());
        let present = (self.sent, Record { shown, ..self.record.clone() });
        if present != self.stored {
            store.write(|write| write.save_card(&self.plan, present.0, &present.1))?;
            self.stored = present;
        }
        Ok(())
    }

    fn become_due(&mut self) {
        self.sent = self.sent.min(self.changes - 1);
    }

    fn is_due(&self) -> bool {
        self.changes > self.sent
    }

    fn is_unwanted(&self, context: &Context, plan: &Plan) -> bool {
        let Record { message, lost_sends, gave_up, generation, .. } = &self.record;
        // The final state has tries of its own.
        let may_send = *lost_sends < MAX_LOST_SENDS + u32::from(self.has_ended) * MAX_LOST_SENDS;
        let may_be_old = self.has_ended || context.desk.is_phone();
        let is_old_news = may_be_old && *generation == 0 && context.now.since(plan.updated_at) > STALE;
        *gave_up || plan.phase == Phase::Dormant || (message.is_none() && (is_old_news || !may_send || !self.is_due()))
    }
}

impl Record {
    /// Takes in what has changed around the card since the last call.
    fn follow(&mut self, reposts: i64, has_ended: bool, bot: &str) {
        if self.bot != bot && self.message.is_some() {
            self.old = None;
            self.start_anew();
        }
        if reposts > self.reposts {
            let old = self.message.take().map(|message| Old { message, is_undeletable: false }).or(self.old.take());
            *self = Record { old, reposts, generation: self.generation + 1, ..Record::default() };
        }
        if self.is_receipt != has_ended {
            (self.form, self.is_receipt) = (Form::Full, has_ended);
        }
        bot.clone_into(&mut self.bot);
    }

    fn start_anew(&mut self) {
        (self.message, self.shown, self.sends, self.lost_sends, self.is_throttled) = (None, None, 0, 0, false);
        self.generation += 1;
    }

    fn fall_back(&mut self, form: Option<Form>) {
        (self.form, self.gave_up) = (form.unwrap_or(self.form), form.is_none());
    }
}

impl Old {
    /// Services let a bot delete its message for a day or two, and edit it for longer.
    fn removal(&self, context: &Context, language: Language) -> Call {
        let message = self.message.clone();
        let pointer = language.pick("🗂 This plan's card has moved down.", "🗂 计划卡片已移到下方");
        match self.is_undeletable {
            false => Call::Delete { message },
            true => Call::Edit { message, content: context.service.draw_plain(pointer, &Commands::default()) },
        }
    }
}
