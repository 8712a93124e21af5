//! The figures in `docs/classifier.md`.

use std::collections::BTreeSet;
use std::path::Path;

use planrail_classify::acts::Reply;
use planrail_classify::linear::{Features, Model};
use planrail_classify::{Certainty, Label, asks_for_work, asks_to_wait, features, read, verdict::Request};

use crate::corpus::{self, Ask, Exchange, LABELS};
use crate::fit::fit;
use crate::score::{Score, share};
use crate::train::train;

/// Scores three methods on each batch, trained on the other batches.
pub fn compare(list_misses: bool) {
    let (mut exchanges, asks) = (corpus::exchanges("replies"), corpus::asks("messages"));
    exchanges.retain(|it| !it.is_foreign);
    let [mut rules, mut wording, mut both] = <[Score; 3]>::default();
    for batch in exchanges.iter().map(|it| &it.batch).collect::<BTreeSet<_>>() {
        let (held_out, kept): (Vec<_>, Vec<_>) = exchanges.iter().partition(|it| it.batch == *batch);
        let weights = train(&kept, &asks);
        let by_wording = fit(&kept.iter().map(|it| (words_alone(it), it.label as usize)).collect::<Vec<_>>());
        for it in held_out {
            rules.add(it, Reply::new(&it.user.read, &it.reply.read).by_rule());
            wording.add(it, likeliest(Model(&by_wording).probabilities(&words_alone(it))));
            both.add(it, weights.models().label(&it.user.read, &it.reply.read));
        }
    }
    println!("rules alone\n{rules}\na model of the words alone\n{wording}\nboth, as shipped\n{both}");
    if list_misses {
        both.print_misses();
    }
}

/// Scores the committed weights on the replies in a folder.
pub fn replies(folder: &Path, list_misses: bool) {
    let (mut all, mut sure) = (Score::default(), Score::default());
    let mut unreadable = 0;
    for it in corpus::exchanges(folder) {
        let reading = read(&it.user.raw, &it.reply.raw);
        all.add(&it, reading.label);
        match reading.certainty {
            Certainty::Sure => sure.add(&it, reading.label),
            Certainty::Unsure => {}
            Certainty::Unreadable => unreadable += 1,
        }
    }
    println!("{all}\nunreadable: {}", share(unreadable, all.count()));
    println!("sure: {}\n{sure}", share(sure.count(), all.count()));
    if list_misses {
        all.print_misses();
    }
}

/// Scores the public functions on data that nothing was trained or tuned on.
pub fn unseen(list_misses: bool) {
    replies(Path::new("unseen/replies"), list_misses);
    let asks = corpus::asks("unseen/messages");
    print_yes_or_no("asks_to_wait", &asks, asks_to_wait, |ask| ask.wait);
    print_yes_or_no("asks_for_work", &asks, asks_for_work, |ask| ask.request != Request::Remark);
}

fn print_yes_or_no(name: &str, asks: &[Ask], given: fn(&str) -> bool, right: fn(&Ask) -> bool) {
    let (mut hits, mut all_given, mut all_right) = (0, 0, 0);
    for ask in asks {
        let (given, right) = (given(&ask.user.raw), right(ask));
        hits += usize::from(given && right);
        all_given += usize::from(given);
        all_right += usize::from(right);
    }
    println!("{name:13} precision {:19} recall {}", share(hits, all_given), share(hits, all_right));
}

fn words_alone(exchange: &Exchange) -> Features {
    let mut features = Features::default();
    for (name, text) in [("user", &exchange.user), ("reply", &exchange.reply)] {
        features.add_group(features::wording(name, &text.read), 3.0);
    }
    features
}

fn likeliest(odds: [f32; 4]) -> Label {
    LABELS.into_iter().max_by(|&a, &b| odds[a as usize].total_cmp(&odds[b as usize])).expect("there are labels")
}
