//! Splitting text into tokens, and their hashes. The build script shares this file, to compile the lexicon.

/// The hash of a word, a phrase or a feature. It is the same on every platform, because the weights are stored by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(pub u64);

impl Key {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub const fn of(text: &str) -> Self {
        let (mut key, mut index) = (Self::EMPTY, 0);
        while index < text.len() {
            key = key.and(text.as_bytes()[index] as u64);
            index += 1;
        }
        key
    }

    pub const fn then(self, next: Self) -> Self {
        self.and(next.0)
    }

    pub const fn and(self, value: u64) -> Self {
        Self((self.0.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }
}

pub fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    let joins = |c: char| c == '\'' || c.is_alphanumeric() && !is_han(c) && !is_kana(c);
    std::iter::from_fn(move || {
        text = text.trim_start();
        let first = text.chars().next()?;
        let end = if joins(first) { text.find(|c| !joins(c)).unwrap_or(text.len()) } else { first.len_utf8() };
        let (token, rest) = text.split_at(end);
        text = rest;
        Some(token)
    })
}

pub fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}')
}

pub fn is_kana(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}')
}

/// The slots of a table of `size` keys in which `key` may be, in the order of looking. `size` is a power of two.
pub fn slots(key: Key, size: usize) -> impl Iterator<Item = usize> {
    ((key.0 >> 40) as usize..).map(move |slot| slot & (size - 1))
}
