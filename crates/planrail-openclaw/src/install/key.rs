//! Places in the gateway's config.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A list of names rather than a dotted string, because names such as `openai/gpt-5.4` hold dots.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(Vec<String>);

impl Key {
    /// `dotted` is fixed text, never a name out of the config.
    pub fn new(dotted: &str) -> Self {
        Self::default().join(dotted)
    }

    pub fn join(&self, dotted: &str) -> Self {
        dotted.split('.').fold(self.clone(), |key, name| key.child(name))
    }

    pub fn child(&self, name: &str) -> Self {
        Self(self.0.iter().cloned().chain([name.to_owned()]).collect())
    }

    pub fn is_within(&self, ancestor: &Self) -> bool {
        self.0.starts_with(&ancestor.0)
    }

    pub fn get<'a>(&self, config: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(config, |value, name| value.get(name))
    }

    /// The names of the table here.
    pub fn names<'a>(&self, config: &'a Value) -> Vec<&'a str> {
        self.get(config).and_then(Value::as_object).into_iter().flat_map(Map::keys).map(String::as_str).collect()
    }

    /// The strings of the list here, if there is one.
    pub fn list<'a>(&self, config: &'a Value) -> Option<Vec<&'a str>> {
        Some(self.get(config)?.as_array()?.iter().filter_map(Value::as_str).collect())
    }

    /// Makes the tables on the way.
    pub fn set(&self, config: &mut Value, value: impl Into<Value>) {
        let place = self.0.iter().fold(config, |table, name| {
            if !table.is_object() {
                *table = Map::new().into();
            }
            &mut table[name]
        });
        *place = value.into();
    }

    /// Also removes the tables that this leaves empty.
    pub fn remove(&self, config: &mut Value) {
        fn remove(names: &[String], table: &mut Value) -> bool {
            let (Some((name, rest)), Some(table)) = (names.split_first(), table.as_object_mut()) else { return false };
            let goes = table.get_mut(name).is_some_and(|inner| rest.is_empty() || remove(rest, inner));
            goes && table.shift_remove(name).is_some() && table.is_empty()
        }
        remove(&self.0, config);
    }

    pub fn put(&self, config: &mut Value, value: Option<Value>) {
        match value {
            Some(value) => self.set(config, value),
            None => self.remove(config),
        }
    }
}

/// As `openclaw config get` takes it.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, name) in self.0.iter().enumerate() {
            if name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
                write!(f, "{}{name}", if index == 0 { "" } else { "." })?;
            } else {
                write!(f, "[{name:?}]")?;
            }
        }
        Ok(())
    }
}
