//! Compiles `src/cues.txt` into the table that `src/cues.rs` reads.

#[path = "src/token.rs"]
mod token;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{env, fs, io};

use token::Key;

type Lexicon = BTreeMap<Key, BTreeSet<&'static str>>;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/cues.txt");
    let lexicon = lexicon();
    let sets = Vec::from_iter(BTreeSet::from_iter(lexicon.values()));
    let mut table = vec![[0; 10]; (lexicon.len() * 2).next_power_of_two()];
    for (key, cues) in &lexicon {
        let slot = token::slots(*key, table.len()).find(|slot| table[*slot] == [0; 10]).expect("half is empty");
        let set = u16::try_from(sets.partition_point(|set| *set < cues)).expect("few sets of cues differ");
        table[slot][..8].copy_from_slice(&key.0.to_le_bytes());
        table[slot][8..].copy_from_slice(&set.to_le_bytes());
    }
    let bits =
        |set: &BTreeSet<&str>| Vec::from_iter(set.iter().map(|cue| format!("1 << Cue::{cue} as u32"))).join(" | ");
    let sets = Vec::from_iter(sets.iter().map(|set| if set.is_empty() { "0".to_owned() } else { bits(set) }));
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(folder.join("sets.rs"), format!("[{}]", sets.join(",\n")))?;
    fs::write(folder.join("lexicon"), table.as_flattened())
}

/// Every phrase with the names of its cues, and with none every start of one.
fn lexicon() -> Lexicon {
    let (mut lexicon, mut cue) = (Lexicon::new(), "");
    for line in include_str!("src/cues.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            cue = name;
            continue;
        }
        for phrase in line.split('|').flat_map(expand) {
            let mut key = Key::EMPTY;
            for token in token::tokens(&phrase) {
                key = key.then(Key::of(token));
                lexicon.entry(key).or_default();
            }
            lexicon.entry(key).and_modify(|cues| _ = cues.insert(cue));
        }
    }
    lexicon
}

/// Spells out `a (b/c)` as `a b` and `a c`, innermost brackets first.
fn expand(pattern: &str) -> Vec<String> {
    let Some((before, after)) = pattern.split_once(')') else { return vec![pattern.to_owned()] };
    let (before, choices) = before.rsplit_once('(').expect("the lexicon's brackets are balanced");
    choices.split('/').flat_map(|choice| expand(&[before, choice, after].concat())).collect()
}
