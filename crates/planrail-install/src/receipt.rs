//! What an install chose and displaced, kept beside the agent's settings until the uninstall.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use planrail_core::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use similar::{DiffTag, TextDiff};

use crate::disk;
use crate::launch::Launch;
use crate::place::Place;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub launch: Launch,
    /// When an install last changed something.
    pub changed_at: Timestamp,
    /// By the file's name, so that the agent's folder can move.
    pub files: BTreeMap<String, Displaced>,
    pub created_folders: BTreeSet<PathBuf>,
}

/// What one file had before the install. It is no copy of the file, which may hold secrets.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Displaced {
    pub was_missing: bool,
    /// An MCP server with planrail's name.
    pub server: Option<Value>,
    /// Permissions for planrail's tools that the user had given.
    pub rules: Vec<String>,
    /// The paths of lists and objects that were there, and empty.
    pub empty: BTreeSet<String>,
    pub spacing: Option<Spacing>,
}

/// Putting a part in and taking it out can leave a line spelt otherwise, such as `{}` opened up. This turns it back.
#[derive(Clone, Serialize, Deserialize)]
pub struct Spacing {
    /// The digest of the only text that it fits.
    fits: String,
    lines: Vec<(Range<usize>, String)>,
}

impl Receipt {
    pub fn path(place: &Place) -> PathBuf {
        place.own_folder().join("receipt.json")
    }

    pub fn read(place: &Place) -> Result<Option<Self>> {
        let path = Self::path(place);
        let unreadable = || format!("cannot read {}. Remove it, and planrail does without", path.display());
        disk::read(&path)?.map(|text| serde_json::from_str(&text).with_context(unreadable)).transpose()
    }
}

impl Spacing {
    pub fn between(undone: &str, original: &str) -> Option<Self> {
        let difference = TextDiff::from_lines(undone, original);
        let changes = difference.ops().iter().filter(|change| change.tag() != DiffTag::Equal);
        let offset = |line: usize| difference.old_slices()[..line].iter().map(|line| line.len()).sum();
        let lines = Vec::from_iter(changes.map(|change| {
            let old = change.old_range();
            (offset(old.start)..offset(old.end), difference.new_slices()[change.new_range()].concat())
        }));
        (!lines.is_empty()).then(|| Self { fits: digest(undone), lines })
    }

    /// `None` if the file has changed since the install.
    pub fn restore(&self, undone: &str) -> Option<String> {
        let (mut text, mut end) = (String::new(), 0);
        for (range, original) in &self.lines {
            text.extend([undone.get(end..range.start)?, original]);
            end = range.end;
        }
        (digest(undone) == self.fits).then_some(text + undone.get(end..)?)
    }
}

fn digest(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}
