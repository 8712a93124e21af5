//! The models, from the corpus.

use std::collections::{BTreeMap, BTreeSet};

use planrail_classify::acts::Reply;
use planrail_classify::features;
use planrail_classify::language::{self, ENGLISH, FOREIGN};
use planrail_classify::linear::Model;
use planrail_classify::message::Message;
use planrail_classify::verdict::{Models, request_odds};

use crate::corpus::{Ask, Exchange, Text};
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

/// The model of spelling, from the words of the corpus and those of other languages.
pub fn spelling(exchanges: &[Exchange], foreign: &[Text]) -> Vec<u8> {
    /// There are far fewer foreign words to learn from, so each is shown more often.
    const SHOWN: [(usize, usize); 2] = [(1, 2), (3, 4)];
    let english = exchanges.iter().filter(|it| !it.is_foreign).flat_map(|it| [&it.user.read, &it.reply.read]);
    let texts = english.map(|text| (text, ENGLISH)).chain(foreign.iter().map(|text| (&text.read, FOREIGN)));
    let mut counts = BTreeMap::<_, usize>::new();
    for (text, class) in texts {
        plain_words(text).for_each(|word| *counts.entry((word, class)).or_default() += 1);
    }
    let examples = counts.into_iter().flat_map(|((word, class), count)| {
        std::iter::repeat_n((language::features(word), class), count.clamp(SHOWN[class].0, SHOWN[class].1))
    });
    fit(&examples.collect::<Vec<_>>())
}

fn plain_words(text: &Message) -> impl Iterator<Item = &str> {
    let words = text.sentences.iter().flat_map(language::prose);
    words.filter(|word| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'\''))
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
    let replies: Vec<_> = exchanges.iter().filter(|it| !it.is_foreign).map(example).collect();
    Weights { request: without(None), reply: fit(&replies) }
}
