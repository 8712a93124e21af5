//! Changes to the config that can be undone later, after the user has edited it too.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::key::Key;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub key: Key,
    before: Option<Value>,
    after: Option<Value>,
}

/// What turns `before` into `after`. Lists change whole.
pub fn between(before: &Value, after: &Value) -> Vec<Change> {
    fn compare(key: Key, before: Option<&Value>, after: Option<&Value>, changes: &mut Vec<Change>) {
        match (before, after) {
            _ if before == after => {}
            (None | Some(Value::Object(_)), Some(Value::Object(new))) => {
                let old = before.and_then(Value::as_object).into_iter().flat_map(|old| old.keys());
                for name in old.filter(|name| !new.contains_key(*name)).chain(new.keys()) {
                    compare(key.child(name), before.and_then(|old| old.get(name)), new.get(name), changes);
                }
            }
            _ => changes.push(Change { key, before: before.cloned(), after: after.cloned() }),
        }
    }
    let mut changes = Vec::new();
    compare(Key::default(), Some(before), Some(after), &mut changes);
    changes
}

/// The changes as `openclaw config patch` takes them.
pub fn patch(changes: &[Change]) -> Value {
    let mut patch = json!({});
    changes.iter().for_each(|change| change.key.set(&mut patch, change.after.clone()));
    patch
}

impl Change {
    /// Takes this change back. A value that the user has changed since stays, and so do their edits to a list.
    pub fn undo(&self, config: &mut Value) {
        let current = self.key.get(config);
        if current == self.after.as_ref() {
            return self.key.put(config, self.before.clone());
        }
        let Some(Value::Array(current)) = current else { return };
        let (added, removed) = (missing_from(&self.before, &self.after), missing_from(&self.after, &self.before));
        let kept = current.iter().filter(|entry| !added.contains(entry));
        let list: Vec<_> = kept.chain(removed.into_iter().filter(|entry| !current.contains(entry))).cloned().collect();
        // An empty allow list allows everything, which the user did not ask for.
        if !list.is_empty() {
            self.key.set(config, list);
        }
    }
}

/// The entries of `list` that `other` lacks.
fn missing_from<'a>(other: &Option<Value>, list: &'a Option<Value>) -> Vec<&'a Value> {
    let other = other.as_ref().and_then(Value::as_array);
    let entries = list.iter().filter_map(Value::as_array).flatten();
    entries.filter(|entry| !other.is_some_and(|other| other.contains(entry))).collect()
}

/// Shows no table and no removed value: the earlier plugin's settings can hold a secret.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        let names = |entries: Vec<&Value>| entries.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        match (&self.after, missing_from(&self.before, &self.after)) {
            (None, _) => write!(f, "{key}: removed"),
            (Some(Value::Array(_)), added) if !added.is_empty() => write!(f, "{key}: added {}", names(added)),
            (Some(Value::Array(_)), _) => {
                write!(f, "{key}: removed {}", names(missing_from(&self.after, &self.before)))
            }
            (Some(Value::Bool(value)), _) => write!(f, "{key}: {value}"),
            (Some(_), _) => write!(f, "{key}: set"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn undone(before: Value, installed: Value, mut edited: Value) -> Value {
        between(&before, &installed).iter().rev().for_each(|change| change.undo(&mut edited));
        edited
    }

    #[test]
    fn undo_restores_values_lists_and_absent_tables() {
        let before = json!({"a": {"on": true, "list": ["x", "y"], "old": {"k": 1}}, "empty": {}});
        let installed = json!({"a": {"on": false, "list": ["y", "z"]}, "b": {"c": {"d": 1}}, "empty": {}});
        assert_eq!(undone(before.clone(), installed.clone(), installed), before);
    }

    #[test]
    fn undo_keeps_what_the_user_changed_since() {
        let before = json!({"list": ["x", "y"]});
        let installed = json!({"list": ["y", "z"], "b": {"ours": 1, "theirs": 1}});
        let edited = json!({"list": ["y", "z", "mine"], "b": {"ours": 1, "theirs": 2}});
        assert_eq!(undone(before, installed, edited), json!({"list": ["y", "mine", "x"], "b": {"theirs": 2}}));
    }

    #[test]
    fn undo_never_empties_an_allow_list() {
        let edited = json!({"allow": ["planning"]});
        assert_eq!(undone(json!({"allow": ["read"]}), json!({"allow": ["read", "planning"]}), edited.clone()), edited);
    }

    #[test]
    fn a_patch_removes_with_null_and_prints_no_secret() {
        let changes = between(&json!({"a": {"token": "secret", "keep": 1}}), &json!({"a": {"keep": 1, "b.c": ["x"]}}));
        assert_eq!(patch(&changes), json!({"a": {"token": null, "b.c": ["x"]}}));
        let lines: Vec<_> = changes.iter().map(Change::to_string).collect();
        assert_eq!(lines, ["a.token: removed", r#"a["b.c"]: added "x""#]);
    }
}
