//! A message as sentences and clauses, with what is only quoted in it set aside.

use std::borrow::Cow;

use crate::cues::{self, Cue, Cues, Phrase};
use crate::language::{Legibility, SPELLING, legibility};
use crate::layout::{abridge, ends_link, list_item, punctuate, split_after, tool_call_start, without_address};
use crate::words::{Key, Shape, Word, fold, words};

/// The cues whose phrases are part of what a clause is about.
const TOPICAL: &[Cue] = &[
    Cue::Work,
    Cue::Send,
    Cue::Deed,
    Cue::Compose,
    Cue::Wording,
    Cue::Fault,
    Cue::Alter,
    Cue::Harm,
    Cue::Access,
    Cue::Cost,
    Cue::Reach,
];

/// What may stand before the verb in "I am now checking" and "I have just checked".
const LEAD_INS: &[Key] = &[
    Key::of("i"),
    Key::of("am"),
    Key::of("have"),
    Key::of("now"),
    Key::of("just"),
    Key::of("still"),
    Key::of("so"),
    Key::of("and"),
    Key::of("already"),
    Key::of("currently"),
    Key::of("ok"),
    Key::of("yep"),
    Key::of("also"),
    Key::of("then"),
    Key::of("first"),
    Key::of("next"),
    Key::of("re"),
    Key::of("actually"),
    Key::of("quickly"),
];

#[derive(Debug, Default)]
pub struct Message {
    pub sentences: Vec<Sentence>,
    /// The cues inside quotation marks, block quotes and code, which the writer does not say in their own voice.
    pub quoted: Cues,
    pub has_block: bool,
    pub has_tool_call: bool,
    pub has_quotation: bool,
    /// Its middle was not read.
    pub is_abridged: bool,
    /// It ends in a colon or an ellipsis, before something that never came.
    pub(crate) is_left_open: bool,
    /// Something that it quotes is more than a set phrase such as "yes" or "go on".
    pub(crate) quotes_a_topic: bool,
}

#[derive(Debug)]
pub struct Sentence {
    pub clauses: Vec<Clause>,
    pub cues: Cues,
    pub has_question_mark: bool,
    /// It has the form of a question, with the mark or without.
    pub asks: bool,
    /// An item of a list or a row of a table.
    pub is_listed: bool,
}

#[derive(Debug)]
pub struct Clause {
    pub words: Vec<Word>,
    pub phrases: Vec<Phrase>,
    pub cues: Cues,
    pub ends_in_colon: bool,
    pub(crate) hints: Cues,
    topic: Vec<Word>,
    text: String,
}

impl Message {
    pub fn read(text: &str) -> Self {
        let text = abridge(text.trim());
        let is_left_open = [":", "：", "…", "..."].iter().any(|end| text.trim_end_matches('*').ends_with(end));
        let mut message = Self { is_abridged: matches!(text, Cow::Owned(_)), is_left_open, ..Self::default() };
        let (mut in_fence, mut in_call) = (false, false);
        let text = fold(&text).replace("(y/n)", "?").replace("[y/n]", "?").replace("(是/否)", "?");
        let is_fence = |line: &str| line.starts_with("```") && line.matches("```").count() == 1;
        let mut fences_left = text.lines().map(str::trim).filter(|line| is_fence(line)).count();
        for line in text.lines().map(str::trim) {
            in_call &= !line.ends_with('?');
            let (prose, call) = line.split_at(tool_call_start(line).unwrap_or(line.len()));
            message.has_tool_call |= !call.is_empty();
            if is_fence(line) {
                // A fence that never closes would hide a question after it.
                fences_left -= 1;
                in_fence = !in_fence && fences_left > 0;
                in_call = false;
                message.has_block = true;
            } else if in_fence || in_call || line.starts_with('>') {
                message.has_block |= !in_call;
                message.set_aside(line);
                in_call &= !line.is_empty();
            } else {
                message.read_line(prose);
                in_call = !call.is_empty();
            }
        }
        message
    }

    pub fn cues(&self) -> Cues {
        self.sentences.iter().map(|sentence| sentence.cues).collect()
    }

    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.sentences.iter().flat_map(|sentence| &sentence.clauses)
    }

    pub fn words(&self) -> impl Iterator<Item = &Word> {
        self.clauses().flat_map(|clause| &clause.words)
    }

    /// Whether it brings text to work on: in quotation marks, in a block or after a colon.
    pub fn has_material(&self) -> bool {
        self.has_quotation || self.has_block || self.clauses().any(|clause| clause.ends_in_colon)
    }

    /// Whether it is in neither English nor Chinese.
    pub fn is_foreign(&self) -> bool {
        legibility(SPELLING, self) == Legibility::None
    }

    fn set_aside(&mut self, text: &str) {
        let clause = Clause::read(text);
        self.quoted = self.quoted | clause.cues;
        self.quotes_a_topic |= !clause.topic.is_empty();
    }

    fn read_line(&mut self, line: &str) {
        let item = list_item(line);
        let line = punctuate(&self.unquote(without_address(item.unwrap_or(line))));
        for sentence in split_after(&line, &['.', '!', '?']) {
            let clauses: Vec<_> = split_after(sentence, &[',', ';', ':', '(', ')', '|', '-'])
                .map(Clause::read)
                .filter(|clause| !clause.words.is_empty())
                .collect();
            if !clauses.is_empty() {
                let cues = clauses.iter().map(|clause| clause.cues).collect();
                let has_question_mark = sentence.ends_with('?');
                let asks = has_question_mark || clauses.last().is_some_and(Clause::has_form_of_question);
                self.sentences.push(Sentence { clauses, cues, has_question_mark, asks, is_listed: item.is_some() });
            } else if let Some(last) = self.sentences.last_mut() {
                last.has_question_mark |= sentence.ends_with('?');
                last.asks |= last.has_question_mark;
            }
        }
    }

    /// Puts one word in the place of each quotation, piece of code and link.
    fn unquote(&mut self, mut line: &str) -> String {
        let mut plain = String::new();
        while let Some(open) = line.find(['"', '`']) {
            let (before, mark, rest) = (&line[..open], &line[open..=open], &line[open + 1..]);
            let Some((inside, after)) = rest.split_once(mark) else { break };
            self.set_aside(inside);
            self.has_quotation |= mark == "\"";
            plain.extend([before, if mark == "`" { " coded " } else { " quoted " }]);
            line = after;
        }
        plain.push_str(line);
        while let Some(start) = plain.find("http://").or_else(|| plain.find("https://")) {
            let link = plain[start..].split(ends_link).next().unwrap_or_default();
            plain.replace_range(start..start + link.trim_end_matches(['.', '?', '!', ',']).len(), " coded ");
        }
        plain
    }
}

impl Clause {
    /// The cues of its first word.
    pub fn opening(&self) -> Cues {
        self.phrases.first().filter(|first| first.words.start == 0).map(|first| first.cues).unwrap_or_default()
    }

    fn has_form_of_question(&self) -> bool {
        self.hints.has(Cue::Asking) && !self.finds_out()
    }

    /// "查一下是哪个配置", "正在定位是哪一行": its question word names what the speaker looks for.
    pub(crate) fn finds_out(&self) -> bool {
        (self.hints.has(Cue::FindOut) || self.cues.has(Cue::Doing) && self.hints.has(Cue::Lookup))
            && !self.cues.any(&[Cue::Leave, Cue::You])
            && self.words.last().is_none_or(|last| last.key != Key::of("吗"))
    }

    /// Whether the person is its subject, by name or as the one told.
    pub fn is_for_the_person(&self) -> bool {
        let subject = self.phrases.iter().find(|phrase| phrase.cues.any(&[Cue::You, Cue::Me, Cue::Future, Cue::Then]));
        // "Load some paper and I'll resend it." The agent does not order itself about.
        let is_order = self.opening().any(&[Cue::Work, Cue::Deed])
            && self.cues.has(Cue::Then)
            && self.words[0].shape == Shape::Latin;
        is_order || self.opening().has(Cue::Deed) || subject.is_some_and(|subject| subject.cues.has(Cue::You))
    }

    /// "Waiting for your notes", "blocked on approval", "等待用户反馈"
    pub(crate) fn waits_for_the_person(&self) -> bool {
        self.hints.has(Cue::Waiting) && self.hints.has(Cue::Input) && !self.cues.has(Cue::Unneeded)
    }

    pub(crate) fn is_chinese(&self) -> bool {
        self.words.iter().any(|word| word.shape == Shape::Han)
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The words that say what it is about: no set phrases and no function words.
    pub fn topic(&self) -> impl Iterator<Item = &Word> {
        self.topic.iter()
    }

    fn read(text: &str) -> Self {
        let words = words(text);
        let phrases = cues::phrases(&words);
        let mut cues: Cues = phrases.iter().map(|phrase| phrase.cues).collect();
        let is_lead_in = |word: &&Word| word.shape == Shape::Symbol || LEAD_INS.contains(&word.key);
        match words.iter().find(|word| !is_lead_in(word)).map(|first| first.shape) {
            // Not where it is the subject: "Caching did most of it".
            Some(Shape::Gerund) if !is_subject(&phrases) => cues = cues | Cues::of(&[Cue::Doing]),
            Some(Shape::Past) if !cues.has(Cue::Ack) => cues = cues | Cues::of(&[Cue::Done]),
            _ if words.iter().any(|word| word.shape == Shape::Past) => cues = cues | Cues::of(&[Cue::Past]),
            _ => {}
        }
        let (topic, hints) = (topic(&words, &phrases), cues::hints(&words));
        Self { words, phrases, cues, ends_in_colon: text.ends_with(':'), hints, topic, text: text.to_owned() }
    }
}

/// Whether a clause has a verb of its own before any word that would start another clause.
fn is_subject(phrases: &[Phrase]) -> bool {
    let starts_another =
        |phrase: &&Phrase| phrase.cues.any(&[Cue::Me, Cue::You, Cue::Wh, Cue::Future, Cue::Report, Cue::If, Cue::Now]);
    let after = phrases.iter().filter(|phrase| phrase.words.start > 0);
    after.take_while(|phrase| !starts_another(phrase)).any(|phrase| phrase.cues.any(&[Cue::Be, Cue::Effect, Cue::Past]))
}

fn topic(words: &[Word], phrases: &[Phrase]) -> Vec<Word> {
    let mut is_free = vec![true; words.len()];
    for formula in phrases.iter().filter(|phrase| !phrase.cues.without(TOPICAL).is_empty()) {
        is_free[formula.words.clone()].fill(false);
    }
    let free = words.iter().zip(is_free).filter_map(|(word, is_free)| is_free.then_some(*word));
    free.filter(|word| word.shape != Shape::Symbol && !word.is_grammar()).collect()
}
