//! Whether a message is in English or Chinese. Each word votes: by its script, the lexicon, or else its spelling.

use crate::cues::{self, Cue};
use crate::linear::{Features, Model};
use crate::message::{Message, Sentence};
use crate::words::{self, Key, Shape, Word};

/// The classes of the model of spelling.
pub const ENGLISH: usize = 0;
pub const FOREIGN: usize = 1;
pub const SPELLING: Model = Model(include_bytes!("spelling.weights"));

/// The vote of a word that is surely foreign.
const FOREIGN_WORD: f32 = 3.0;
/// A word in Latin letters with an accent may be a name.
const ACCENTED_WORD: f32 = 2.0;
/// An English word counts for less, because other languages borrow them. A Chinese character counts for half of
/// that, because Japanese has them too.
const ENGLISH_WORD: f32 = -2.0;
/// A name or a piece of jargon must not tip a whole message, nor two of them a sentence.
const FOREIGN_MESSAGE: f32 = 1.0;
const FOREIGN_SENTENCE: f32 = 6.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Legibility {
    Whole,
    /// A sentence of it is in another language, such as the request above a pasted log.
    Part,
    None,
}

pub fn legibility(spelling: Model, message: &Message) -> Legibility {
    let votes: Vec<_> = message.sentences.iter().map(|sentence| votes(spelling, sentence)).collect();
    if votes.iter().sum::<f32>() > FOREIGN_MESSAGE {
        Legibility::None
    } else if votes.iter().any(|&vote| vote > FOREIGN_SENTENCE) {
        Legibility::Part
    } else {
        Legibility::Whole
    }
}

fn votes(spelling: Model, sentence: &Sentence) -> f32 {
    prose(sentence).map(|token| vote(spelling, token)).sum()
}

/// The words of a sentence, without paths, flags and other code.
pub fn prose(sentence: &Sentence) -> impl Iterator<Item = &str> {
    let is_code = |chunk: &str| {
        let inner = chunk.trim_matches(['*', '_']).trim_end_matches(['.', '*', '_']);
        let is_mark = |c: char| c.is_ascii_digit() || "_./\\={}<>@#¤".contains(c);
        chunk.is_ascii() && (inner.starts_with('-') || inner.contains(is_mark))
    };
    let chunks = sentence.clauses.iter().flat_map(|clause| clause.text().split_whitespace());
    let tokens = chunks.filter(move |chunk| !is_code(chunk)).flat_map(words::tokens);
    tokens.map(|token| token.trim_matches('\'')).filter(|token| !matches!(*token, "" | "coded" | "quoted"))
}

fn vote(spelling: Model, token: &str) -> f32 {
    let word = Word::new(words::spell_out(token).0);
    let cues = cues::of_word(&word);
    match word.shape {
        Shape::Number | Shape::Symbol => 0.0,
        Shape::Han => ENGLISH_WORD / 2.0,
        _ if cues.has(Cue::Foreign) => FOREIGN_WORD,
        Shape::Foreign if token.contains(|c: char| c.is_ascii_alphabetic()) => ACCENTED_WORD,
        Shape::Foreign => FOREIGN_WORD,
        // "a" and "i" are words in half of Europe.
        _ if token.len() == 1 => 0.0,
        _ if !cues.is_empty() => ENGLISH_WORD,
        _ => {
            let odds = spelling.probabilities(&features(token));
            odds[FOREIGN] * FOREIGN_WORD + odds[ENGLISH] * ENGLISH_WORD
        }
    }
}

/// A word, and its runs of two and three letters.
pub fn features(token: &str) -> Features {
    let letters = [b"^", token.as_bytes(), b"$"].concat();
    let runs = letters.windows(2).chain(letters.windows(3));
    let mut features = Features::default();
    features.add_each(vec![Key::of("bias"), Key::of("word").then(Key::of(token))], 1.5);
    features.add_each(runs.map(|run| run.iter().fold(Key::EMPTY, |key, &byte| key.and(byte.into()))).collect(), 0.7);
    features
}
