//! What the models are shown: of the person's message, and of the reply to it.
//!
//! The strength of each group of features was chosen by cross-validation.

use crate::acts::{Act, Reply};
use crate::cues::{Cue, Cues};
use crate::linear::Features;
use crate::message::{Clause, Message};
use crate::pause;
use crate::words::{Key, Shape};

/// For the kind of request that `user` is.
pub fn of_request(user: &Message) -> Features {
    let mut facts = vec![Key::of("bias"), Key::of("length").and(bucket(user.words().count()))];
    facts.extend(cue_keys(Key::of("cue"), user.cues()));
    facts.push(Key::of("quotes").and(user.has_material().into()));
    let (mut wording, mut outline) = (Vec::new(), Vec::new());
    // What follows "translate this:" is material to work on, whatever it says.
    let colon = user.clauses().position(|clause| clause.ends_in_colon).map_or(usize::MAX, |colon| colon + 1);
    let is_about_text = user.clauses().take(colon).any(|clause| clause.cues.any(&[Cue::Compose, Cue::Wording]));
    let own = if is_about_text { colon } else { usize::MAX };
    for clause in user.clauses().take(own) {
        ngrams(Key::of("word"), clause.words.iter().map(|word| word.key), &mut wording);
        ngrams(Key::of("outline"), clause_outline(clause), &mut outline);
        facts.extend(cue_keys(Key::of("own cue"), clause.cues));
        facts.extend(cue_keys(Key::of("opens"), clause.opening()));
    }
    facts.extend(user.clauses().next().map(|clause| clause_outline(clause).take(2).fold(Key::of("start"), Key::then)));
    facts.extend(user.words().next().map(|first| Key::of("first").then(first.key)));
    facts.extend(user.sentences.iter().map(|sentence| Key::of("asks").and(sentence.asks.into())));
    let mut features = Features::default();
    features.add_each(facts, 0.6);
    features.add_group(wording, 2.0);
    features.add_group(outline, 1.5);
    features
}

/// For the label of `reply`. `request` is how likely each kind of request is.
pub fn of_reply(request: [f32; 4], reply: &Reply) -> Features {
    let summary = summary(reply);
    let mut features = Features::default();
    // The same words differ by what was asked.
    for (kind, likelihood) in request.into_iter().enumerate() {
        features.add_each(summary.iter().map(|key| key.and(kind as u64)).collect(), likelihood * 0.8);
    }
    let mut details = details(reply);
    details.sort_unstable();
    details.dedup();
    for (kind, likelihood) in request.into_iter().enumerate() {
        features.add_each(details.iter().map(|key| key.and(kind as u64)).collect(), likelihood * 0.3);
    }
    let rule = reply.by_rule() as u64;
    let under_rule = summary.iter().map(|key| key.then(Key::of("rule")).and(rule));
    features.add_each(under_rule.collect(), 0.3);
    features.add_each(summary, 0.35);
    features.add_each(details, 0.4);

    let (mut wording, mut outline) = (Vec::new(), Vec::new());
    for (clause, act) in reply.clauses() {
        let mood = u64::from(act.wants_answer());
        ngrams(Key::of("word").and(mood), clause.words.iter().map(|word| word.key), &mut wording);
        ngrams(Key::of("outline").and(mood), clause_outline(clause), &mut outline);
    }
    features.add_group(wording, 2.0);
    features.add_group(outline, 1.5);

    // However much a reply has told, its closing says whose move is next.
    let mut closing = Vec::new();
    for (clause, _) in reply.closing() {
        ngrams(Key::of("closing"), clause_outline(clause), &mut closing);
    }
    features.add_group(closing, 1.5);
    features
}

/// The few facts that say most about a reply.
fn summary(reply: &Reply) -> Vec<Key> {
    let message = reply.message;
    let acts = || reply.clauses().map(|(_, act)| act);
    let all_acts = acts().fold(0, |set, act| set | 1 << act as u64);
    let mut facts = vec![Key::of("bias"), Key::of("acts").and(all_acts), Key::of("rule").and(reply.by_rule() as u64)];
    facts.extend(acts().map(|act| Key::of("act").and(act as u64)));
    facts.extend(acts().next().map(|act| Key::of("first act").and(act as u64)));
    facts.extend(acts().last().map(|act| Key::of("last act").and(act as u64)));
    facts.extend(at_least(Key::of("told"), reply.new_in(&[Act::Tells, Act::Intends])));
    facts.extend(at_least(Key::of("news"), reply.new_in(&[Act::Tells, Act::Reports, Act::Directs])));
    facts.extend(at_least(Key::of("echoed"), reply.echoed_in(&[Act::Commits, Act::AsksLeave, Act::Offers])));
    facts.extend(cue_keys(Key::of("cue"), message.cues()));
    let says = |act: Act, cues: &[Cue]| reply.clauses().any(|(clause, its)| its == act && clause.cues.any(cues));
    let user = reply.user.cues() | reply.user.quoted;
    let step = reply.next_step();
    let follows_news = reply.new_in(&[Act::Tells, Act::Reports, Act::Updates]) > 1;
    facts.extend(reply.closing().map(|(_, act)| Key::of("closing act").and(act as u64).and(follows_news.into())));
    let marks = [
        ("next step", step.is_some()),
        ("next step after news", step.is_some() && follows_news),
        ("next step is work", step.is_some_and(|step| step.hints.any(&[Cue::Work, Cue::Lookup, Cue::Proceed]))),
        ("left open", message.is_left_open),
        ("waits", message.clauses().any(Clause::waits_for_the_person)),
        ("dictates", message.clauses().any(|clause| clause.hints.has(Cue::Dictates))),
        // "I'll draft it" is about the text that was asked for. "I'll call you" may be that text.
        ("will compose", says(Act::Commits, &[Cue::Compose, Cue::Hold])),
        ("may compose", says(Act::AsksLeave, &[Cue::Compose])),
        ("user commits", user.any(&[Cue::Future, Cue::Accept, Cue::Soon])),
        ("user asks leave", user.has(Cue::Leave)),
        ("bare", message.clauses().all(|clause| clause.topic().next().is_none())),
        ("block", message.has_block && !message.has_tool_call),
        ("quotation", message.has_quotation),
        ("tool call", message.has_tool_call),
        ("colon", message.clauses().any(|clause| clause.ends_in_colon)),
        ("number", message.words().any(|word| word.shape == Shape::Number)),
        ("question mark", message.sentences.iter().any(|sentence| sentence.has_question_mark)),
        ("pause", pause::is_requested(reply.user)),
        ("material", reply.user.has_material()),
    ];
    facts.extend(marks.into_iter().filter(|&(_, present)| present).map(|(name, _)| Key::of(name)));
    facts
}

/// Where each cue stands, and how much each act brings up that the person did not.
fn details(reply: &Reply) -> Vec<Key> {
    let mut facts: Vec<_> = cue_keys(Key::of("user cue").and(reply.by_rule() as u64), reply.user.cues()).collect();
    let mut acts = Vec::new();
    let asks_leave = reply.has(Act::AsksLeave);
    for (clause, act) in reply.clauses() {
        facts.extend(cue_keys(Key::of("cue in").and(act as u64), clause.cues));
        facts.extend(cue_keys(
            Key::of("fresh cue").and(act.wants_answer().into()).and(asks_leave.into()),
            reply.fresh_cues(clause),
        ));
        if act.wants_answer() {
            facts.extend(
                clause
                    .topic()
                    .map(|word| Key::of("asked about").and(reply.is_given(word).into()).and(word.shape as u64)),
            );
        }
        acts.push(act);
    }
    facts.extend(acts.windows(2).map(|pair| Key::of("act after").and(pair[0] as u64).and(pair[1] as u64)));
    facts.extend(question_shape(reply));
    acts.sort_unstable_by_key(|&act| act as u8);
    acts.dedup();
    for act in acts {
        let (echoed, new) = (reply.echoed_in(&[act]), reply.new_in(&[act]));
        facts.extend(at_least(Key::of("new in").and(act as u64), new));
        facts.push(Key::of("echo").and(act as u64).and(echoed.min(1) as u64).and(new.min(2) as u64));
    }
    facts
}

/// Leave to go on names nothing new, and follows no news. The model cannot join these facts by itself.
fn question_shape(reply: &Reply) -> Vec<Key> {
    let asking = || reply.clauses().filter(|(_, act)| act.wants_answer()).map(|(clause, _)| clause);
    if asking().next().is_none() {
        return Vec::new();
    }
    let cues: Cues = asking().map(|clause| clause.cues).collect();
    let said = reply.message.cues();
    let traits = [
        asking().map(|clause| reply.news_in(clause)).sum::<usize>().min(3),
        asking().flat_map(Clause::topic).any(|word| reply.is_given(word)).into(),
        reply.most_news().min(3),
        cues.any(&[Cue::Wh, Cue::Choice, Cue::Need]).into(),
        cues.any(&[Cue::Proceed, Cue::Now]).into(),
        said.any(&[Cue::Progress, Cue::Ready, Cue::Fine]).into(),
        said.any(&[Cue::Snag, Cue::Not, Cue::Effect, Cue::Lack, Cue::Third]).into(),
        said.any(&[Cue::Harm, Cue::Stakes, Cue::Cost, Cue::Reach, Cue::Extra]).into(),
    ];
    let traits: Vec<_> =
        (0..).zip(traits).map(|(index, value)| Key::of("trait").and(index).and(value as u64)).collect();
    let pairs = (0..traits.len()).flat_map(|first| (first..traits.len()).map(move |second| (first, second)));
    pairs.map(|(first, second)| traits[first].then(traits[second])).collect()
}

fn cue_keys(name: Key, cues: Cues) -> impl Iterator<Item = Key> {
    cues.iter().map(move |cue: Cue| name.and(cue as u64))
}

fn bucket(count: usize) -> u64 {
    (count + 1).ilog2().into()
}

/// One feature for each power of two that `count` reaches.
fn at_least(name: Key, count: usize) -> impl Iterator<Item = Key> {
    (0..bucket(count).min(6)).map(move |step| name.and(step))
}

/// A clause with its phrases replaced by their cues and its topic by a blank: "shall I resize it" is `Leave _ it`.
fn clause_outline(clause: &Clause) -> impl Iterator<Item = Key> {
    let phrase_at = |index| {
        let first_open = clause.phrases.partition_point(|phrase| phrase.words.end <= index);
        clause.phrases.get(first_open).filter(|phrase| phrase.words.contains(&index))
    };
    let mut outline: Vec<_> = (clause.words.iter().enumerate())
        .map(|(index, word)| match phrase_at(index) {
            Some(phrase) => phrase.cues.iter().fold(Key::of("cues"), |key, cue| key.and(cue as u64)),
            None if word.is_grammar() => word.key,
            None => Key::of("shape").and(word.shape as u64),
        })
        .collect();
    outline.dedup();
    outline.into_iter()
}

/// Every run of one to three keys, with the two ends counted as keys.
fn ngrams(name: Key, keys: impl Iterator<Item = Key>, out: &mut Vec<Key>) {
    let (mut before, mut last) = (None, Key::of("^"));
    for key in keys.chain([Key::of("$")]) {
        let pair = name.then(key).then(last);
        out.extend([name.then(key), pair]);
        out.extend(before.map(|before| pair.then(before)));
        (before, last) = (Some(last), key);
    }
}

/// The runs of words in a message, with no help from the lexicon.
pub fn wording(name: &str, message: &Message) -> Vec<Key> {
    let mut keys = Vec::new();
    for sentence in &message.sentences {
        let name = Key::of(name).and(sentence.has_question_mark.into());
        for clause in &sentence.clauses {
            ngrams(name, clause.words.iter().map(|word| word.key), &mut keys);
        }
    }
    keys
}
