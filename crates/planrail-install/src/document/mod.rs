//! A settings file that is edited in place, so that its comments, order and spacing stay.
//!
//! A path is a list of keys, in which a list's element is named by its number.

mod json;
mod toml;

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

trait Syntax: fmt::Display {
    fn get(&self, path: &[&str]) -> Option<Value>;
    /// Makes the parents that are missing.
    fn put(&mut self, path: &[&str], value: &Value) -> Result<()>;
    fn push(&mut self, path: &[&str], value: &Value) -> Result<()>;
    fn remove(&mut self, path: &[&str]);
    fn has_comment(&self, path: &[&str]) -> bool;
}

pub struct Document {
    syntax: Box<dyn Syntax>,
    has_byte_order_mark: bool,
}

impl Document {
    pub fn parse(file: &Path, text: &str) -> Result<Self> {
        let body = text.trim_start_matches(BYTE_ORDER_MARK);
        let syntax: Box<dyn Syntax> = match file.extension() {
            Some(extension) if extension == "toml" => Box::new(toml::Toml::parse(body)?),
            _ => Box::new(json::Json::parse(body)?),
        };
        Ok(Self { syntax, has_byte_order_mark: body.len() < text.len() })
    }

    pub fn get(&self, path: &[&str]) -> Option<Value> {
        self.syntax.get(path)
    }

    /// Empty where there is no list.
    pub fn list(&self, path: &[&str]) -> Vec<Value> {
        match self.get(path) {
            Some(Value::Array(elements)) => elements,
            _ => Vec::new(),
        }
    }

    /// Whether there is a list or an object with nothing in it, not even a comment.
    pub fn is_empty(&self, path: &[&str]) -> bool {
        let has_no_members = match self.get(path) {
            Some(Value::Array(elements)) => elements.is_empty(),
            Some(Value::Object(members)) => members.is_empty(),
            _ => false,
        };
        has_no_members && !self.syntax.has_comment(path)
    }

    /// Touches only the members that differ.
    pub fn set(&mut self, path: &[&str], value: &Value) -> Result<()> {
        match (self.get(path), value) {
            (Some(present), _) if present == *value => Ok(()),
            (Some(Value::Object(present)), Value::Object(wanted)) => {
                wanted.iter().try_for_each(|(key, value)| self.set(&[path, &[key]].concat(), value))?;
                let unwanted = present.keys().filter(|key| !wanted.contains_key(*key));
                unwanted.for_each(|key| self.remove(&[path, &[key]].concat()));
                Ok(())
            }
            _ => self.syntax.put(path, value),
        }
    }

    /// Adds to the end of a list, which it makes if need be.
    pub fn push(&mut self, path: &[&str], value: &Value) -> Result<()> {
        match self.get(path) {
            None => self.syntax.put(path, &Value::Array(vec![value.clone()])),
            Some(_) => self.syntax.push(path, value),
        }
    }

    pub fn remove(&mut self, path: &[&str]) {
        self.syntax.remove(path);
    }
}

impl fmt::Display for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", if self.has_byte_order_mark { BYTE_ORDER_MARK } else { "" }, self.syntax)
    }
}

fn is_not(path: &[&str], kind: &str) -> anyhow::Error {
    anyhow::anyhow!("`{}` is not {kind}", path.join("."))
}
