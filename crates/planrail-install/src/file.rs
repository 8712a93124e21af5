//! One of an agent's files, with and without planrail. Nothing here touches the disk.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::document::Document;
use crate::part::Part;
use crate::receipt::{Displaced, Spacing};

const PLUGIN_MARK: &str = "// planrail's plugin for OpenCode.";

pub struct File {
    pub path: PathBuf,
    pub content: Content,
}

pub enum Content {
    /// The user's file, of which these are planrail's.
    Parts(Vec<Part>),
    /// All of it is planrail's.
    Plugin(String),
}

pub struct Edited {
    /// `None` when there is to be no file.
    pub text: Option<String>,
    pub changes: Vec<String>,
}

impl File {
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn has_planrail(&self, text: &str) -> bool {
        match &self.content {
            Content::Parts(parts) => self.parse(text).is_ok_and(|found| parts.iter().any(|part| part.is_in(&found))),
            Content::Plugin(_) => text.starts_with(PLUGIN_MARK),
        }
    }

    /// What an install would have to add or change for the agent to work with planrail.
    pub fn lacks(&self, text: Option<&str>) -> Result<Vec<&'static str>> {
        let parts = match &self.content {
            Content::Parts(parts) => parts,
            Content::Plugin(plugin) => return Ok(Vec::from_iter((text != Some(plugin)).then_some("the plugin"))),
        };
        let mut document = self.parse(text.unwrap_or_default())?;
        let mut lacking = Vec::new();
        for part in parts.iter().filter(|part| !matches!(part, Part::StatusLine { .. })) {
            lacking.extend(part.put(&mut document)?.map(|_| part.name()));
        }
        Ok(lacking)
    }

    /// The file with planrail in it, and what [`File::without`] will need to undo that and any earlier install.
    pub fn with(&self, text: Option<&str>, earlier: Option<&Displaced>) -> Result<(Edited, Displaced)> {
        let parts = match &self.content {
            Content::Parts(parts) => parts,
            Content::Plugin(plugin) => {
                ensure!(
                    text.is_none_or(|text| self.has_planrail(text)),
                    "it is not planrail's, and needs another name"
                );
                let change =
                    format!("{} the plugin, with the hooks and the MCP server", text.map_or("added", |_| "updated"));
                let changes = Vec::from_iter((text != Some(plugin)).then_some(change));
                return Ok((Edited { text: Some(plugin.clone()), changes }, Displaced::default()));
            }
        };
        let mut document = self.parse(text.unwrap_or_default())?;
        let changes =
            parts.iter().filter_map(|part| part.put(&mut document).transpose()).collect::<Result<Vec<_>>>()?;
        let edited = if changes.is_empty() { text.unwrap_or_default().to_owned() } else { document.to_string() };

        let original = self.without(text, earlier)?.text;
        let mut displaced = Displaced::default();
        let bare = self.parse(original.as_deref().unwrap_or_default())?;
        parts.iter().for_each(|part| part.survey(&bare, &mut displaced));
        let undone = self.without(Some(&edited), Some(&displaced))?.text;
        displaced.spacing =
            original.as_ref().zip(undone).and_then(|(original, undone)| Spacing::between(&undone, original));
        displaced.was_missing = original.is_none();
        Ok((Edited { text: Some(edited), changes }, displaced))
    }

    pub fn without(&self, text: Option<&str>, displaced: Option<&Displaced>) -> Result<Edited> {
        let unchanged = Edited { text: text.map(str::to_owned), changes: Vec::new() };
        let Some(text) = text else { return Ok(unchanged) };
        let Content::Parts(parts) = &self.content else {
            let removed = Edited { text: None, changes: vec!["removed the plugin".to_owned()] };
            return Ok(if self.has_planrail(text) { removed } else { unchanged });
        };
        let mut document = self.parse(text)?;
        if displaced.is_none() && !self.has_planrail(text) {
            return Ok(unchanged);
        }
        let displaced = displaced.cloned().unwrap_or_default();
        let taken = parts.iter().rev().filter_map(|part| part.take(&mut document, &displaced).transpose());
        let mut changes = taken.collect::<Result<Vec<_>>>()?;
        if changes.is_empty() {
            return Ok(unchanged);
        }
        let undone = document.to_string();
        if displaced.was_missing && undone.chars().all(|letter| letter.is_whitespace() || "{}".contains(letter)) {
            changes.push("removed the file, which held nothing else".to_owned());
            return Ok(Edited { text: None, changes });
        }
        let restored = displaced.spacing.and_then(|spacing| spacing.restore(&undone));
        Ok(Edited { text: Some(restored.unwrap_or(undone)), changes })
    }

    fn parse(&self, text: &str) -> Result<Document> {
        Document::parse(&self.path, text)
    }
}
