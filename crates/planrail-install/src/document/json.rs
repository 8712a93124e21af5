//! JSON, with comments and trailing commas.

use std::fmt;

use anyhow::{Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::{Syntax, is_not};

/// No agent reads the parser's other extensions.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Json(CstRootNode);

impl Json {
    pub fn parse(text: &str) -> Result<Self> {
        let root = CstRootNode::parse(text, &DIALECT)?;
        ensure!(root.value().is_none_or(|value| value.as_object().is_some()), "it does not hold a JSON object");
        Ok(Self(root))
    }

    fn node(&self, path: &[&str]) -> Option<CstNode> {
        path.iter().try_fold(self.0.value()?, |node, key| match node.as_array() {
            Some(list) => list.elements().into_iter().nth(key.parse().ok()?),
            None => property(&node.as_object()?, key)?.value(),
        })
    }

    fn object(&mut self, path: &[&str]) -> Result<CstObject> {
        if path.is_empty() {
            return Ok(self.0.object_value_or_set());
        }
        if self.node(path).is_none() {
            self.put(path, &Value::Object(Default::default()))?;
        }
        self.node(path).and_then(|node| node.as_object()).ok_or_else(|| is_not(path, "an object"))
    }
}

impl Syntax for Json {
    fn get(&self, path: &[&str]) -> Option<Value> {
        self.node(path)?.to_serde_value()
    }

    fn put(&mut self, path: &[&str], value: &Value) -> Result<()> {
        let (key, parent) = path.split_last().expect("no part replaces a whole file");
        let parent = self.object(parent)?;
        match property(&parent, key) {
            Some(present) => present.set_value(input(value)),
            None => drop(parent.append(key, input(value))),
        }
        Ok(())
    }

    fn push(&mut self, path: &[&str], value: &Value) -> Result<()> {
        self.node(path).and_then(|node| node.as_array()).ok_or_else(|| is_not(path, "a list"))?.append(input(value));
        Ok(())
    }

    fn remove(&mut self, path: &[&str]) {
        let Some(node) = self.node(path) else { return };
        match node.parent().and_then(|parent| parent.as_object_prop()) {
            Some(property) => property.remove(),
            None => node.remove(),
        }
    }

    fn has_comment(&self, path: &[&str]) -> bool {
        self.node(path).is_some_and(|node| node.children().iter().any(CstNode::is_comment))
    }
}

impl fmt::Display for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Of two with one name, the agents read the last.
fn property(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|property| property.decoded_name().as_deref() == Some(name))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(elements) => CstInputValue::Array(elements.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
