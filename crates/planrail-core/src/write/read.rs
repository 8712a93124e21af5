//! Arguments as models really send them.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::{Draft, Refusal, Write, loose};
use crate::limits;
use crate::plan::{GraphError, Status};
use crate::text::{gist, quote};

const LIST: &[&str] = &["items", "todos", "steps", "tasks", "plan", "item"];
const CONTENT: &[&str] = &["content", "text", "step", "title", "task", "name", "description", "subject"];
const DEPENDENCIES: &[&str] = &["blockedby", "dependson", "dependencies", "deps"];

impl Write {
    pub fn read(arguments: &Value) -> Result<Write, Refusal> {
        let arguments = unpack(arguments, "the arguments")?;
        let object = arguments.as_object();
        let fields = Fields::new(object.ok_or_else(|| Refusal("send an object with title and items.".into()))?, "");
        Ok(Write {
            title: fields.words("title", &["title"])?.filter(|title| !title.is_empty()),
            items: fields.get(LIST).filter(|list| *list != "").map(Draft::read_list).transpose()?,
            message: fields.words("message", &["message"])?,
            waiting_for: fields.words("waitingFor", &["waitingfor"])?.filter(|question| is_something(question)),
        })
    }
}

impl Draft {
    /// A list, a list in a string, or one bare item.
    pub fn read_list(value: &Value) -> Result<Vec<Draft>, Refusal> {
        let value = unpack(value, "items")?;
        let entries = match &*value {
            Value::Array(entries) => entries.as_slice(),
            Value::Object(object) => match Fields::new(object, "").get(LIST) {
                Some(inner @ Value::Array(_)) => return Draft::read_list(inner),
                _ => std::slice::from_ref(&*value),
            },
            _ => return Err(Refusal("items must be a list, as [{\"content\": \"…\"}, …].".into())),
        };
        if entries.len() > limits::ITEMS {
            return Err(GraphError::TooMany(entries.len()).into());
        }
        let written = entries.iter().enumerate().filter(|(_, entry)| !entry.is_null());
        let drafts: Vec<_> = written.map(|(index, entry)| Draft::read(index, entry)).collect::<Result<_, _>>()?;
        if drafts.is_empty() && !entries.is_empty() {
            return Err(Refusal("items holds only nulls. Send the items, or [] to clear the plan.".into()));
        }
        Ok(drafts)
    }

    fn read(index: usize, entry: &Value) -> Result<Draft, Refusal> {
        let place = format!("items[{index}]");
        let object = match entry {
            Value::Object(object) => Cow::Borrowed(object),
            Value::String(text) => Cow::Owned(match loose::parse(text) {
                Ok(Value::Object(object)) => object,
                _ => Map::from_iter([("content".to_owned(), entry.clone())]),
            }),
            _ => return Err(Refusal(format!("{place} must be an object, as {{\"content\": \"…\"}}."))),
        };
        let fields = Fields::new(&object, &format!("{place}."));
        let agent_task = fields.text("agentTask", &["agenttask"])?;
        if let Some(size) = agent_task.map(|task| task.len()).filter(|size| *size > limits::TASK_BYTES) {
            let limit = limits::TASK_BYTES;
            return Err(fields
                .refuse("agentTask", &format!("has {size} bytes and the limit is {limit}. Point to a file instead.")));
        }
        Ok(Draft {
            id: fields.words("id", &["id"])?.filter(|id| !id.is_empty()).map(Into::into),
            content: fields.words("content", CONTENT)?.filter(|content| !content.is_empty()),
            status: fields.status()?,
            active_form: fields.words("activeForm", &["activeform"])?,
            blocked_by: fields.get(DEPENDENCIES).map(|value| fields.dependencies(value)).transpose()?,
            agent_task: fields.text("agentTask", &["agenttask"])?.map(Cow::into_owned),
        })
    }
}

/// An object whose keys match in any spelling (`blockedBy`, `blocked_by`), and whose nulls count as left out.
struct Fields<'a> {
    entries: Vec<(String, &'a Value)>,
    place: String,
}

impl<'a> Fields<'a> {
    fn new(object: &'a Map<String, Value>, place: &str) -> Self {
        let entries = object.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (gist(key), value));
        Fields { entries: entries.collect(), place: place.to_owned() }
    }

    fn get(&self, keys: &[&str]) -> Option<&'a Value> {
        keys.iter().find_map(|wanted| self.entries.iter().find(|(key, _)| key == wanted)).map(|(_, value)| *value)
    }

    fn refuse(&self, field: &str, problem: &str) -> Refusal {
        Refusal(format!("{}{field} {problem}", self.place))
    }

    fn text(&self, field: &str, keys: &[&str]) -> Result<Option<Cow<'a, str>>, Refusal> {
        let written = self.get(keys).filter(|value| **value != false);
        written.map(|value| scalar(value).ok_or_else(|| self.refuse(field, "must be a string."))).transpose()
    }

    /// Text that people will read, held to the limit.
    fn words(&self, field: &str, keys: &[&str]) -> Result<Option<String>, Refusal> {
        match self.text(field, keys)? {
            Some(text) if text.chars().nth(limits::TEXT_CHARS).is_some() => {
                Err(self.refuse(field, &format!("is over the limit of {} characters. Shorten it.", limits::TEXT_CHARS)))
            }
            text => Ok(text.map(Cow::into_owned)),
        }
    }

    fn status(&self) -> Result<Option<Status>, Refusal> {
        let Some(word) = self.words("status", &["status", "state"])?.filter(|word| !word.is_empty()) else {
            return Ok(None);
        };
        let choices = Status::ALL.map(Status::as_str).join(", ");
        let unknown = || self.refuse("status", &format!("is {}. Use one of: {choices}.", quote(&word, 40)));
        Status::read(&word).map(Some).ok_or_else(unknown)
    }

    fn dependencies(&self, value: &Value) -> Result<Vec<String>, Refusal> {
        let value = unpack(value, "blockedBy").unwrap_or(Cow::Borrowed(value));
        let entries = value.as_array().map_or(std::slice::from_ref(&*value), Vec::as_slice);
        if entries.len() > limits::ITEMS {
            return Err(
                self.refuse("blockedBy", "has more entries than a plan can have items. Name each dependency once.")
            );
        }
        let named = entries.iter().filter(|entry| !entry.is_null() && *entry != "");
        let id = |entry| {
            scalar(entry).map(Cow::into_owned).ok_or_else(|| self.refuse("blockedBy", "must be a list of ids."))
        };
        named.map(id).collect()
    }
}

fn scalar(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(Cow::Borrowed(text.trim())),
        Value::Number(number) => Some(Cow::Owned(number.to_string().trim_end_matches(".0").to_owned())),
        _ => None,
    }
}

/// Models that must fill every field write "none" in the ones that do not apply.
fn is_something(text: &str) -> bool {
    !matches!(gist(text).as_str(), "" | "-" | "none" | "null" | "nothing" | "na" | "no" | "false" | "无")
}

/// The value itself, or what a string holds, however often it was encoded.
fn unpack<'a>(value: &'a Value, field: &str) -> Result<Cow<'a, Value>, Refusal> {
    match value {
        Value::String(text) if loose::looks_structured(text.trim_start().trim_start_matches('"')) => {
            let unreadable =
                |cause| Refusal(format!("{field} came as a string that is not JSON ({cause}). Send JSON."));
            Ok(Cow::Owned(unpack(&loose::parse(text).map_err(unreadable)?, field)?.into_owned()))
        }
        _ => Ok(Cow::Borrowed(value)),
    }
}
