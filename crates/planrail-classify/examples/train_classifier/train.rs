//! The two models, from the corpus.

use std::collections::BTreeSet;

use planrail_classify::acts::Reply;
use planrail_classify::features;
use planrail_classify::linear::Model;
use planrail_classify::verdict::{Models, request_odds};

use crate::corpus::{Ask, Exchange};
use crate::fit::fit;

const FOLDS: u64 = 4;

pub struct Weights {
    pub request: Vec<u8>,
    pub reply: Vec<u8>,
}

impl Weights {
    pub fn models(&self) -> Models<'_> {
        Models { request: Model(&self.request), reply: Model(&self.reply) }
    }
}

pub fn train(exchanges: &[&Exchange], asks: &[Ask]) -> Weights {
    let answered = exchanges.iter().filter_map(|it| Some((&it.user, it.request?)));
    let mut seen = BTreeSet::new();
    let requests: Vec<_> = (answered.chain(asks.iter().map(|ask| (&ask.user, ask.request))))
        .filter(|(user, _)| seen.insert(&user.raw))
        .map(|(user, kind)| (user.fold(FOLDS), (features::of_request(&user.read), kind as usize)))
        .collect();
    let without = |held_out: Option<u64>| {
        let kept = requests.iter().filter(|(fold, _)| Some(*fold) != held_out);
        fit(&kept.map(|(_, example)| example.clone()).collect::<Vec<_>>())
    };
    // The reply model learns from request models that have not seen the message, so it trusts them no more than it can
    // in use.
    let unseeing: Vec<_> = (0..FOLDS).map(Some).map(without).collect();
    let example = |it: &&Exchange| {
        let request = request_odds(Model(&unseeing[it.user.fold(FOLDS) as usize]), &it.user.read);
        (features::of_reply(request, &Reply::new(&it.user.read, &it.reply.read)), it.label as usize)
    };
    let replies: Vec<_> = exchanges.iter().filter(|it| !it.reply.read.is_foreign()).map(example).collect();
    Weights { request: without(None), reply: fit(&replies) }
}
