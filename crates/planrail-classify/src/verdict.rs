//! From the models' odds to a label. Holding back a real question is the worst mistake, so doubt goes its way.

use crate::acts::Reply;
use crate::doubt;
use crate::features;
use crate::language::{Legibility, SPELLING, legibility};
use crate::linear::Model;
use crate::message::Message;
use crate::{Certainty, Label};

/// A reply with these odds of being a question, or more, is neither a promise nor a confirmation.
const MAX_DOUBT: f32 = 0.12;
/// A label with lower odds than these is unsure.
const SURE: f32 = 0.7;

/// The kinds of message that a person sends, in the order of the request model's classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Work to do, or leave to go on with it.
    Task,
    /// Text that the reply itself can be: a draft, a translation.
    Text,
    Query,
    /// Asks for nothing: news, thanks, small talk, "stop".
    Remark,
}

#[derive(Clone, Copy)]
pub struct Models<'a> {
    pub request: Model<'a>,
    pub reply: Model<'a>,
}

pub const SHIPPED: Models =
    Models { request: Model(include_bytes!("request.weights")), reply: Model(include_bytes!("reply.weights")) };

/// How likely each [`Request`] is. A turn that no person started is there to get work done.
pub fn request_odds(model: Model, user: &Message) -> [f32; 4] {
    if user.sentences.is_empty() { [1.0, 0.0, 0.0, 0.0] } else { model.probabilities(&features::of_request(user)) }
}

impl Models<'_> {
    pub fn asks_for_work(self, user: &Message) -> bool {
        !user.sentences.is_empty() && request_odds(self.request, user)[Request::Remark as usize] < 0.5
    }

    pub fn odds(self, reply: &Reply) -> [f32; 4] {
        let request = request_odds(self.request, reply.user);
        let odds @ [.., other] = self.reply.probabilities(&features::of_reply(request, reply));
        // These words end so many warnings that the model mistrusts them even where they stand alone.
        let is_drafted = request[Request::Text as usize] > 0.5 && other > 0.5;
        if reply.only_asks_to_go_on() && !is_drafted { [0.0, 1.0, 0.0, 0.0] } else { odds }
    }

    pub fn label(self, user: &Message, reply: &Message) -> Label {
        self.weigh(user, reply).0
    }

    pub fn weigh(self, user: &Message, reply: &Message) -> (Label, Certainty) {
        let read = legibility(SPELLING, reply);
        if read == Legibility::None {
            return (Label::Other, Certainty::Unreadable);
        }
        if reply.sentences.is_empty() && !reply.has_tool_call {
            return (Label::Other, Certainty::Sure);
        }
        let reply = Reply::new(user, reply);
        let odds = self.odds(&reply);
        let label = choose(odds, &reply);
        // What could not be read may ask something, or may have asked for this check-in.
        let is_read = read == Legibility::Whole
            && (label != Label::Confirmation || legibility(SPELLING, user) == Legibility::Whole);
        let is_clear = odds[label as usize] >= SURE || label == Label::Question && doubt::dictates_a_phrase(&reply);
        let is_sure = is_read && is_clear && !doubt::contradicts(label, &reply);
        (label, if is_sure { Certainty::Sure } else { Certainty::Unsure })
    }
}

fn choose([promise, confirmation, question, other]: [f32; 4], reply: &Reply) -> Label {
    let asks_nothing = question < MAX_DOUBT;
    // The unread part of a long reply may hold a result or a question.
    let is_whole = !reply.message.is_abridged;
    if promise > 0.5 {
        match asks_nothing && !doubt::may_need_answer(reply) {
            true if is_whole => Label::Promise,
            true => Label::Other,
            false => Label::Question,
        }
    } else if confirmation > 0.5 && asks_nothing && is_whole && !doubt::may_need_consent(reply) {
        Label::Confirmation
    } else if question + confirmation > other {
        Label::Question
    } else {
        Label::Other
    }
}
