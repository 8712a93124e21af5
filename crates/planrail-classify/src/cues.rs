//! The lexicon: which phrases hint at what. The phrases are in `cues.txt`.

use std::ops::{BitOr, Range};

use crate::token;
use crate::words::{Key, Word};

macro_rules! cues {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// A kind of phrase. The weights know each by its number, so a new one goes last.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Cue { $($(#[$doc])* $name,)* }

        const ALL: &[Cue] = &[$(Cue::$name,)*];
    };
}

cues! {
    /// "Sure."
    Ack,
    /// "On it."
    Accept,
    /// "I will"
    Future,
    Soon,
    Now,
    /// "One moment."
    Hold,
    /// "…and get back to you"
    Report,
    /// "Checking", "I am checking"
    Doing,
    Done,
    /// The past tense.
    Past,
    Ready,
    /// "Two of five", "the first one"
    Progress,
    /// "I can"
    Able,
    /// "Will", "would" or "会", said of a thing: a consequence.
    Effect,
    /// A verb of what a person does by hand.
    Deed,
    /// "Nothing is needed"
    Unneeded,
    /// "Here is"
    Present,
    /// "Shall I"
    Leave,
    /// "Say the word."
    Await,
    /// "If you like"
    Offer,
    Proceed,
    Wh,
    Choice,
    /// "I need you to"
    Need,
    /// Passwords and other things that only the person has.
    Access,
    /// An act that destroys.
    Harm,
    /// An act that is harmless only if it was asked for.
    Alter,
    /// A consequence worth a warning.
    Stakes,
    Cost,
    /// Other people will see it.
    Reach,
    /// Something did not go as the person expected.
    Snag,
    /// Work that was not asked for.
    Extra,
    Not,
    Refuse,
    /// "From now on"
    Standing,
    Stop,
    Social,
    Sorry,
    Advice,
    If,
    Please,
    /// To write, translate or explain.
    Compose,
    /// A piece of text short enough to be the reply.
    Wording,
    /// "FYI"
    Aside,
    Me,
    You,
    Be,
    /// Someone who is neither the agent nor the person.
    Third,
    /// A verb of work.
    Work,
    /// A complaint that something is wrong or late.
    Fault,
    /// What marks a question that has no question mark.
    Asking,
    /// "Then wait", "ask me first"
    Pause,
    /// What turns a "don't" into a pause: "until I say so".
    Until,
    /// A pause whatever stands before it: "until I say so", "先别发".
    Hasty,
    /// "Stop asking"
    Nonstop,
    /// "Before I can", "我才能": the agent's work hangs on something.
    Then,
    /// "No errors", "so far so good"
    Fine,
    /// "I think", "我觉得": the agent as the subject of no deed.
    Thinks,
    /// "Missing", "need": something is lacking, whoever is to supply it.
    Lack,
    /// "You're right", "you'll have it soon": said of the person, but asks nothing of them.
    Courtesy,
    /// "看看", "see": what follows is something to find out, not a question to the person.
    FindOut,
    /// To hand something to other people.
    Send,
    /// "Or is that enough?": the other half of a choice that is no choice.
    OrNot,
    /// "Waiting", "blocked", "pending"
    Waiting,
    /// What only a person can give: feedback, approval, an answer.
    Input,
    /// "Reply with", "请输入": a phrase to type back follows.
    Dictates,
    /// A verb of finding something out for oneself.
    Lookup,
    /// "接着", "现在": what opens a step in Chinese narration, which has no subject.
    Step,
    /// English function words.
    English,
    /// Chinese ones.
    Grammar,
    /// Those of other languages in Latin script.
    Foreign,
    /// The work as a whole is not to begin: "just plan it", "don't start".
    Withholds,
}

/// A set of cues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cues(u128);

impl Cues {
    pub fn of(cues: &[Cue]) -> Self {
        Self(cues.iter().fold(0, |bits, &cue| bits | 1 << cue as u32))
    }

    pub fn has(self, cue: Cue) -> bool {
        self.any(&[cue])
    }

    pub fn any(self, cues: &[Cue]) -> bool {
        self.0 & Self::of(cues).0 != 0
    }

    pub fn without(self, cues: &[Cue]) -> Self {
        Self(self.0 & !Self::of(cues).0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Cue> {
        let rest = std::iter::successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)));
        rest.take_while(|&bits| bits != 0).map(|bits| ALL[bits.trailing_zeros() as usize])
    }
}

impl BitOr for Cues {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<Cues> for Cues {
    fn from_iter<I: IntoIterator<Item = Cues>>(sets: I) -> Self {
        sets.into_iter().fold(Self::default(), BitOr::bitor)
    }
}

/// Words of a clause that the lexicon knows.
#[derive(Debug)]
pub struct Phrase {
    pub words: Range<usize>,
    pub cues: Cues,
}

const START: Key = Key::of("^");
const END: Key = Key::of("$");

/// Cues of words that mean little alone. They make no phrase, so they hide none, and only [`hints`] has them.
const FAINT: &[Cue] = &[
    Cue::Asking,
    Cue::FindOut,
    Cue::Waiting,
    Cue::Input,
    Cue::Dictates,
    Cue::Lookup,
    Cue::Step,
    Cue::Withholds,
    Cue::English,
    Cue::Grammar,
    Cue::Foreign,
];

/// A hash table that `build.rs` makes of `cues.txt`, and that is read in place: a short process could not wait for it.
/// Each slot is a key, zero if it is empty, and its place in [`SETS`].
static LEXICON: &[[u8; 10]] = include_bytes!(concat!(env!("OUT_DIR"), "/lexicon")).as_chunks().0;
static SETS: &[u128] = &include!(concat!(env!("OUT_DIR"), "/sets.rs"));

/// The start of a phrase is there too, with no cues, so that a search knows when to give up.
fn look_up(key: Key) -> Option<Cues> {
    let entry = |slot: usize| {
        let [key @ .., low, high] = LEXICON[slot];
        (u64::from_le_bytes(key), u16::from_le_bytes([low, high]))
    };
    let mut entries = token::slots(key, LEXICON.len()).map(entry).take_while(|(known, _)| *known != 0);
    entries.find(|(known, _)| *known == key.0).map(|(_, set)| Cues(SETS[usize::from(set)]))
}

/// The cues of every phrase in the clause, be it faint or inside a longer one.
pub fn hints(clause: &[Word]) -> Cues {
    let starts = (0..clause.len()).map(|start| (start, Key::EMPTY)).chain([(0, Key::EMPTY.then(START))]);
    starts.flat_map(|(start, key)| matches(clause, start, key)).map(|(_, cues)| cues).collect()
}

/// The cues of one word by itself.
pub fn of_word(word: &Word) -> Cues {
    look_up(Key::EMPTY.then(word.key)).unwrap_or_default()
}

/// The longest phrase that starts at each word, unless it lies inside an earlier one.
pub fn phrases(clause: &[Word]) -> Vec<Phrase> {
    let mut found: Vec<Phrase> = Vec::new();
    for start in 0..clause.len() {
        let anywhere = longest(clause, start, Key::EMPTY);
        let opening = if start == 0 { longest(clause, 0, Key::EMPTY.then(START)) } else { None };
        let Some(end) = anywhere.iter().chain(&opening).map(|(end, _)| *end).max() else { continue };
        if found.last().is_none_or(|last| last.words.end < end) {
            let cues = anywhere.iter().chain(&opening).filter(|found| found.0 == end).map(|found| found.1).collect();
            found.push(Phrase { words: start..end, cues });
        }
    }
    found
}

fn longest(clause: &[Word], start: usize, key: Key) -> Option<(usize, Cues)> {
    let found = matches(clause, start, key).map(|(end, cues)| (end, cues.without(FAINT)));
    found.filter(|(_, cues)| !cues.is_empty()).last()
}

/// The end and the cues of each phrase that begins with `key` and goes on at `start`.
fn matches(clause: &[Word], start: usize, mut key: Key) -> impl Iterator<Item = (usize, Cues)> {
    (start + 1..=clause.len()).map_while(move |end| {
        key = key.then(clause[end - 1].key);
        let closing = if end == clause.len() { look_up(key.then(END)) } else { None };
        Some((end, look_up(key)? | closing.unwrap_or_default()))
    })
}
