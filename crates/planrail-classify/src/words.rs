//! One spelling for each word, however it was typed.

use crate::cues::{self, Cue};
pub use crate::token::is_han;
pub(crate) use crate::token::is_kana;
pub use crate::token::{Key, tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Latin,
    /// Ends in "-ing".
    Gerund,
    /// Ends in "-ed".
    Past,
    Han,
    Number,
    Symbol,
    /// Has a letter that neither English nor Chinese has.
    Foreign,
}

#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub key: Key,
    /// Equal for "convert", "converts" and "converting".
    pub stem: Key,
    pub shape: Shape,
}

const NOT_GERUNDS: &[&str] =
    &["nothing", "something", "anything", "everything", "morning", "evening", "thing", "bring", "during", "string"];

impl Word {
    pub(crate) fn new(token: &str) -> Self {
        let shape = match token.chars().next() {
            Some(first) if is_han(first) => Shape::Han,
            Some(first) if !first.is_alphanumeric() => Shape::Symbol,
            _ if token.bytes().all(|byte| byte.is_ascii_digit()) => Shape::Number,
            // A letter by itself is part of a face: (๑•̀ㅂ•́)و
            Some(first) if token.len() == first.len_utf8() && !first.is_ascii() && !is_syllable(first) => Shape::Symbol,
            _ if !token.is_ascii() => Shape::Foreign,
            _ if token.len() > 4 && token.ends_with("ing") && !NOT_GERUNDS.contains(&token) => Shape::Gerund,
            _ if token.len() > 4 && token.ends_with("ed") && !token.ends_with("eed") => Shape::Past,
            _ => Shape::Latin,
        };
        let bare = ["ing", "ed", "es", "s", "e"].iter().find_map(|end| token.strip_suffix(end)).unwrap_or(token);
        let stem = Key::of(bare.get(..5).unwrap_or(bare));
        Self { key: Key::of(if shape == Shape::Number { "0" } else { token }), stem, shape }
    }

    /// Whether it is a word like "the" or "的", which any topic has.
    pub fn is_grammar(&self) -> bool {
        cues::of_word(self).any(&[Cue::English, Cue::Grammar])
    }
}

/// How many words there are, at two Chinese characters a word.
pub fn length<'a>(words: impl IntoIterator<Item = &'a Word>) -> usize {
    words.into_iter().map(|word| if word.shape == Shape::Han { 1 } else { 2 }).sum::<usize>().div_ceil(2)
}

/// The words of folded text, with contractions spelled out. Each Chinese character and each symbol is a word.
pub fn words(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    for token in tokens(text) {
        let (first, second) = spell_out(token.trim_matches('\''));
        words.extend([first, second].into_iter().filter(|part| !is_filler(part)).map(Word::new));
    }
    words.dedup_by(|next, last| next.shape == Shape::Number && last.shape == Shape::Number);
    words
}

fn is_filler(token: &str) -> bool {
    token.chars().all(|c| {
        c.is_ascii_punctuation() && !"=%".contains(c) || matches!(c, '\u{fe0f}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
    })
}

pub(crate) fn spell_out(token: &str) -> (&str, &str) {
    match token {
        "won't" | "wont" => ("will", "not"),
        "can't" | "cant" | "cannot" => ("can", "not"),
        "dont" => ("do", "not"),
        "let's" | "lets" => ("let", "us"),
        "im" => ("i", "am"),
        "ill" => ("i", "will"),
        "u" => ("you", ""),
        _ => match token.split_once('\'') {
            Some((verb, "t")) => (verb.strip_suffix('n').unwrap_or(verb), "not"),
            Some((who, "ll")) => (who, "will"),
            Some((who, "m")) => (who, "am"),
            Some((who, "re")) => (who, "are"),
            Some((who, "ve")) => (who, "have"),
            Some((who, "d")) => (who, "would"),
            Some((who @ ("it" | "that" | "here" | "there" | "what" | "who" | "where" | "how" | "he" | "she"), "s")) => {
                (who, "is")
            }
            Some(parts) => parts,
            None => (token, ""),
        },
    }
}

fn is_syllable(c: char) -> bool {
    is_kana(c) || matches!(c, '가'..='힣')
}

pub fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2300}'..='\u{23ff}' | '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}

/// Lower case, simplified characters and ASCII punctuation.
pub fn fold(text: &str) -> String {
    let fold = |c: char| match c {
        '$' | '€' | '£' | '¥' | '￥' | '₹' => '¤',
        '‘' | '’' | 'ʼ' => '\'',
        '“' | '”' | '「' | '」' | '『' | '』' | '«' | '»' | '《' | '》' => '"',
        '。' | '…' => '!',
        '❓' | '❔' => '?',
        '、' | '—' | '–' | '～' => ',',
        '【' => '[',
        '】' => ']',
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        _ if is_han(c) => simplify(c),
        _ => c,
    };
    text.chars().map(fold).flat_map(char::to_lowercase).collect()
}

/// `han.txt` is sorted pairs of a variant and its common simplified character, three bytes each.
fn simplify(c: char) -> char {
    const PAIRS: &str = include_str!("han.txt");
    let mut buffer = [0; 4];
    let variant = c.encode_utf8(&mut buffer).as_bytes();
    let found = PAIRS.as_bytes().as_chunks::<6>().0.binary_search_by(|pair| pair[..3].cmp(variant));
    found.ok().and_then(|index| PAIRS[index * 6 + 3..].chars().next()).unwrap_or(c)
}
