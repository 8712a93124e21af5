//! One HTML text as a change to another.

use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// A shorter stretch costs less to send again than to name.
const WORTH_KEEPING: usize = 24;
/// After this the pieces are still right, though no longer the fewest.
const PATIENCE: Duration = Duration::from_millis(20);

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Piece {
    /// The start and end of a stretch of the old text, in UTF-16 units as JavaScript counts.
    Kept(usize, usize),
    New(String),
}

/// The pieces that make `new`.
pub fn splice(old: &str, new: &str) -> Vec<Piece> {
    let (mut pieces, mut written) = (Vec::new(), 0);
    let (mut counted, mut units) = (0, 0);
    let mut units_up_to = |end| {
        let text = &old[std::mem::replace(&mut counted, end)..end];
        units += if text.is_ascii() { text.len() } else { text.encode_utf16().count() };
        units
    };
    for (kept, at) in shared(old, new).into_iter().filter(|(kept, _)| kept.len() >= WORTH_KEEPING) {
        pieces.extend((written < at).then(|| Piece::New(new[written..at].to_owned())));
        pieces.push(Piece::Kept(units_up_to(kept.start), units_up_to(kept.end)));
        written = at + kept.len();
    }
    pieces.extend((written < new.len()).then(|| Piece::New(new[written..].to_owned())));
    pieces
}

/// Stretches of `old`, in order, each with where it is in `new`. Tags and lines are compared, and then the ends of those
/// that differ.
fn shared(old: &str, new: &str) -> Vec<(Range<usize>, usize)> {
    if old.len() < WORTH_KEEPING {
        return Vec::new();
    }
    let [old_words, new_words] = [old, new].map(|text| text.split_inclusive(['>', '\n']).collect::<Vec<_>>());
    let edits = capture_diff_slices_deadline(Algorithm::Myers, &old_words, &new_words, Some(Instant::now() + PATIENCE));
    let mut shared: Vec<(Range<usize>, usize)> = Vec::new();
    let mut share = |start: usize, at: usize, length: usize| match shared.last_mut() {
        Some((last, last_at)) if last.end == start && *last_at + last.len() == at => last.end += length,
        _ => shared.push((start..start + length, at)),
    };
    let (mut from, mut to) = (0, 0);
    for edit in edits {
        let bytes = |words: &[&str]| words.iter().map(|word| word.len()).sum::<usize>();
        let before = &old[from..][..bytes(&old_words[edit.old_range()])];
        let after = &new[to..][..bytes(&new_words[edit.new_range()])];
        let head = if edit.tag() == DiffTag::Equal { before.len() } else { common(before.chars(), after.chars()) };
        let tail = common(before[head..].chars().rev(), after[head..].chars().rev());
        share(from, to, head);
        (from, to) = (from + before.len(), to + after.len());
        share(from - tail, to - tail, tail);
    }
    shared
}

/// How many bytes the two start with alike.
fn common(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn apply(old: &str, pieces: &[Piece]) -> String {
        let units: Vec<_> = old.encode_utf16().collect();
        let text = |piece: &Piece| match piece {
            Piece::Kept(start, end) => String::from_utf16(&units[*start..*end]).unwrap(),
            Piece::New(text) => text.clone(),
        };
        pieces.iter().map(text).collect()
    }

    #[test]
    fn changes_that_are_far_apart_do_not_send_what_is_between_them() {
        let page = |clock, end| format!("<b>{clock}</b><p>{}{end}</p>", "文字 😀 ".repeat(10_000));
        let (old, new) = (page("9s", ""), page("10s", "end"));
        let pieces = splice(&old, &new);
        assert_eq!(apply(&old, &pieces), new);
        assert!(serde_json::to_string(&pieces).unwrap().len() < 60, "{pieces:?}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_pieces_make_the_new_text(stretches in prop::collection::vec(("[aé中😀<>\n]{0,30}", 0..4), 0..12)) {
            let without = |side| stretches.iter().filter(|(_, not_in)| *not_in != side).map(|(text, _)| &**text).collect();
            let (old, new): (String, String) = (without(0), without(1));
            prop_assert_eq!(apply(&old, &splice(&old, &new)), new);
        }
    }
}
