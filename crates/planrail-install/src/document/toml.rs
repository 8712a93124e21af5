//! TOML, which Codex keeps its config in.

use std::fmt;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::{Syntax, is_not};

pub struct Toml {
    document: DocumentMut,
    /// The library writes every line's end as `\n`.
    ends_lines_with_return: bool,
}

impl Toml {
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self { document: text.parse()?, ends_lines_with_return: text.contains("\r\n") })
    }

    fn item(&self, path: &[&str]) -> Option<&Item> {
        path.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    /// Makes what is missing, as tables that have no header of their own.
    fn table(&mut self, path: &[&str]) -> Result<&mut dyn TableLike> {
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for (depth, key) in path.iter().enumerate() {
            let mut implicit = Table::new();
            implicit.set_implicit(true);
            let item = table.entry(key).or_insert(Item::Table(implicit));
            table = item.as_table_like_mut().ok_or_else(|| is_not(&path[..=depth], "a table"))?;
        }
        Ok(table)
    }
}

impl Syntax for Toml {
    fn get(&self, path: &[&str]) -> Option<Value> {
        let whole: Value = toml_edit::de::from_document(self.document.clone()).ok()?;
        path.iter().try_fold(&whole, |value, key| value.get(key)).cloned()
    }

    fn put(&mut self, path: &[&str], value: &Value) -> Result<()> {
        let (key, parent) = path.split_last().expect("no part replaces a whole file");
        let mut value = value.serialize(ValueSerializer::new())?;
        self.table(parent)?;
        // A server gets a header, as Codex writes it, unless the user keeps theirs inline.
        let takes_header = parent.len() == 1 && self.item(parent).is_some_and(Item::is_table);
        let table = self.table(parent)?;
        if let Some(present) = table.get_mut(key).and_then(Item::as_value_mut) {
            *value.decor_mut() = present.decor().clone();
            *present = value;
            return Ok(());
        }
        let item = match value {
            toml_edit::Value::InlineTable(members) if takes_header => Item::Table(members.into_table()),
            value => Item::Value(value),
        };
        table.insert(key, item);
        Ok(())
    }

    fn push(&mut self, path: &[&str], value: &Value) -> Result<()> {
        let Some(Value::Array(mut elements)) = self.get(path) else { return Err(is_not(path, "a list")) };
        elements.push(value.clone());
        self.put(path, &Value::Array(elements))
    }

    fn remove(&mut self, path: &[&str]) {
        let (Some((key, parent)), Some(_)) = (path.split_last(), self.item(path)) else { return };
        let Some(Item::Table(removed)) = self.table(parent).ok().and_then(|table| table.remove(key)) else { return };
        // The library counts the comments above a header as the table's, but they are the user's.
        let above = removed.decor().prefix().and_then(|prefix| prefix.as_str()).filter(|above| above.contains('#'));
        if let Some(above) = above {
            let trailing = format!("{above}{}", self.document.trailing().as_str().unwrap_or_default());
            self.document.set_trailing(trailing);
        }
    }

    fn has_comment(&self, path: &[&str]) -> bool {
        let decor = self.item(path).and_then(Item::as_table).map(Table::decor);
        let mut texts = decor.into_iter().flat_map(|decor| [decor.prefix(), decor.suffix()]).flatten();
        texts.any(|text| text.as_str().is_some_and(|text| text.contains('#')))
    }
}

impl fmt::Display for Toml {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.document.to_string();
        match self.ends_lines_with_return {
            true => formatter.write_str(&text.replace("\r\n", "\n").replace('\n', "\r\n")),
            false => formatter.write_str(&text),
        }
    }
}
