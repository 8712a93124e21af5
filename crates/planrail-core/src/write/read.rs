//! Arguments as models really send them.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::{Call, Check, Draft, Refusal, Terms, Write, loose};
use crate::limits::{self, MESSAGE_VALUES};
use crate::plan::{GraphError, Status};
use crate::text::{gist, quote};

const LIST: &[&str] = &["items", "todos", "steps", "tasks", "plan", "item"];
const CONTENT: &[&str] = &["content", "text", "step", "subject", "title", "task", "name", "item"];
const DEPENDENCIES: &[&str] = &["blockedby", "dependson", "dependencies", "deps"];
const APPROVAL: &[&str] = &["approval", "needsapproval", "requiresapproval", "approvalrequired"];
/// How often a value can be encoded in a string or wrapped. Each layer costs a pass over the value.
const LAYERS: usize = 16;
/// In a string that holds one item or its dependencies. Such strings nest, and what they hold adds up.
const ITEM_VALUES: usize = 10 * limits::ITEMS;

impl Call {
    pub fn read(arguments: &Value) -> Result<Call, Refusal> {
        let arguments = decode(arguments, "the arguments")?;
        let holds_list = |value: &&Value| value.as_object().is_some_and(|it| Fields::new(it, "").get(LIST).is_some());
        let arguments = Some(unwrapped(&arguments)).filter(holds_list).unwrap_or(&arguments);
        let object = arguments.as_object().ok_or_else(|| Refusal("send an object with title and items.".into()))?;
        let mut fields = Fields::new(object, "");
        let list = fields.get(LIST);
        let swallowed = list.and_then(Value::as_str).into_iter().flat_map(loose::swallowed).take(LAYERS);
        let swallowed: Vec<_> = swallowed.map(|(name, text)| (gist(name), Value::from(text))).collect();
        fields.entries.extend(swallowed.iter().map(|(name, value)| (name.clone(), value)));
        let title = fields.words("title", &["title"])?;
        let (items, terms): (Option<Vec<_>>, Option<Vec<_>>) =
            list.map(Draft::read_with_terms).transpose()?.map(|items| items.into_iter().unzip()).unzip();
        let write = Write {
            title,
            items,
            message: fields.words("message", &["message"])?.or(fields.has_text(&["message"]).then(String::new)),
            waiting_for: fields.words("waitingFor", &["waitingfor"])?.filter(|question| is_something(question)),
        };
        Ok(Call {
            write,
            merge: fields.flag(&["merge"]),
            terms: terms.unwrap_or_default(),
            resume: fields.flag(&["resume"]),
            solo: fields.flag(&["solo"]),
            wait: fields.flag(&["wait"]),
            from: fields.words("from", &["from"]).ok().flatten().filter(|name| is_something(name)),
            approved: fields.ids("approved", &["approved"]).ok().flatten().unwrap_or_default(),
            is_own_list: false,
        })
    }
}

impl Write {
    pub fn read(arguments: &Value) -> Result<Write, Refusal> {
        Call::read(arguments).map(|call| call.write)
    }
}

impl Draft {
    /// A list, a list in a string, or one bare item.
    pub fn read_list(value: &Value) -> Result<Vec<Draft>, Refusal> {
        Ok(Draft::read_with_terms(value)?.into_iter().map(|(draft, _)| draft).collect())
    }

    fn read_with_terms(value: &Value) -> Result<Vec<(Draft, Terms)>, Refusal> {
        let value = decode(value, "items")?;
        let inner = unpack(&value, "items", MESSAGE_VALUES)?;
        let list = match &*inner {
            Value::Object(object) => match Fields::new(object, "").get(LIST) {
                Some(list @ Value::Array(_)) => return Draft::read_with_terms(list),
                _ => &*inner,
            },
            Value::Array(_) => &*inner,
            Value::String(_) if value.is_object() => &*inner,
            _ => return Err(Refusal("items must be a list, as [{\"content\": \"…\"}, …].".into())),
        };
        let entries = entries(list);
        if entries.len() > limits::ITEMS {
            return Err(GraphError::TooMany(entries.len()).into());
        }
        let written = entries.iter().enumerate().filter(|(_, entry)| !entry.is_null());
        let drafts: Vec<_> = written.map(|(index, entry)| Draft::read(index, entry)).collect::<Result<_, _>>()?;
        if drafts.is_empty() && *list != Value::Array(Vec::new()) {
            return Err(Refusal("items holds only nulls. Send the items, or [] to clear the plan.".into()));
        }
        Ok(drafts)
    }

    fn read(index: usize, entry: &Value) -> Result<(Draft, Terms), Refusal> {
        let place = format!("items[{index}]");
        let unpacked = unpack(entry, "", ITEM_VALUES).ok().filter(|value| value.is_object());
        let object = match unpacked.as_deref().unwrap_or(entry) {
            Value::Object(object) => Cow::Borrowed(object),
            Value::String(_) => Cow::Owned(Map::from_iter([("content".to_owned(), entry.clone())])),
            _ => return Err(Refusal(format!("{place} must be an object, as {{\"content\": \"…\"}}."))),
        };
        let fields = Fields::new(&object, &format!("{place}."));
        // Beside a heading, a description is the brief. Alone, or beside a step's number, it is the step.
        let described = fields.has_text(&["description"]);
        let headed = fields.has_text(CONTENT);
        let content = fields.words("content", if described && !headed { &["description"] } else { CONTENT })?;
        let description = if described && headed { fields.text("description", &["description"])? } else { None };
        let description = description.filter(|description| content.as_deref() != Some(description));
        let agent_task = fields.text("agentTask", &["agenttask"])?.or(description);
        if let Some(size) = agent_task.as_ref().map(|task| task.len()).filter(|size| *size > limits::TASK_BYTES) {
            let limit = limits::TASK_BYTES;
            return Err(fields
                .refuse("agentTask", &format!("has {size} bytes and the limit is {limit}. Point to a file instead.")));
        }
        let draft = Draft {
            id: fields.words("id", &["id"])?.map(Into::into),
            content,
            status: fields.status()?,
            active_form: fields.words("activeForm", &["activeform"])?,
            blocked_by: fields.ids("blockedBy", DEPENDENCIES)?,
            agent_task: agent_task.map(Cow::into_owned),
        };
        Ok((draft, fields.terms()?))
    }
}

/// An object whose keys match in any spelling (`blockedBy`, `blocked_by`), and whose nulls and blank strings count as left out.
struct Fields<'a> {
    entries: Vec<(String, &'a Value)>,
    place: String,
}

impl<'a> Fields<'a> {
    fn new(object: &'a Map<String, Value>, place: &str) -> Self {
        let entries = object.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (gist(key), value));
        Fields { entries: entries.collect(), place: place.to_owned() }
    }

    /// The values under any of `keys`, best key first, blank ones included.
    fn all(&self, keys: &[&str]) -> impl Iterator<Item = &'a Value> {
        keys.iter()
            .flat_map(|wanted| self.entries.iter().filter(move |(key, _)| key == wanted))
            .map(|(_, value)| *value)
    }

    fn get(&self, keys: &[&str]) -> Option<&'a Value> {
        self.all(keys).find(|value| !is_blank(value))
    }

    /// Whether a string was written, if only a blank one.
    fn has_text(&self, keys: &[&str]) -> bool {
        self.all(keys).any(|value| unwrapped(value).is_string())
    }

    fn flag(&self, keys: &[&str]) -> bool {
        let is_yes = |word: Cow<str>| matches!(word.to_lowercase().as_str(), "true" | "yes" | "1" | "required");
        self.get(keys).map(unwrapped).is_some_and(|value| *value == true || scalar(value).is_some_and(is_yes))
    }

    fn refuse(&self, field: &str, problem: &str) -> Refusal {
        Refusal(format!("{}{field} {problem}", self.place))
    }

    fn text(&self, field: &str, keys: &[&str]) -> Result<Option<Cow<'a, str>>, Refusal> {
        let written = self.all(keys).map(unwrapped).filter(|value| **value != false && !is_blank(value));
        let written = written.min_by_key(|value| !value.is_string());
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

    fn terms(&self) -> Result<Terms, Refusal> {
        let check =
            self.words("check", &["check", "checkcommand"])?.and_then(|command| match gist(&command).as_str() {
                "none" => Some(Check::Removed),
                // `false` and `no` are programs.
                "-" | "null" | "na" | "无" => None,
                _ => Some(Check::Command(command)),
            });
        let redo = match self.flag(&["redo"]) {
            true => Some(self.words("reason", &["reason"])?.unwrap_or_default()),
            false => self.words("redo", &["redo"])?.filter(|reason| is_something(reason)),
        };
        let says_completed = redo.is_some() && self.status()? == Some(Status::Completed);
        Ok(Terms { approval: self.flag(APPROVAL), check, redo, keep: self.flag(&["keep"]), says_completed })
    }

    fn status(&self) -> Result<Option<Status>, Refusal> {
        let Some(word) = self.words("status", &["status", "state"])? else {
            return Ok(None);
        };
        let choices = Status::ALL.map(Status::as_str).join(", ");
        let unknown = || self.refuse("status", &format!("is {}. Use one of: {choices}.", quote(&word, 40)));
        Status::read(&word).map(Some).ok_or_else(unknown)
    }

    fn ids(&self, field: &str, keys: &[&str]) -> Result<Option<Vec<String>>, Refusal> {
        let Some(value) = self.get(keys) else { return Ok(None) };
        let value = unpack(value, field, ITEM_VALUES).unwrap_or(Cow::Borrowed(unwrapped(value)));
        let entries = entries(&value);
        if !entries.is_empty() && entries.iter().all(|entry| entry.is_string() && is_blank(entry)) {
            return Ok(None);
        }
        if entries.len() > limits::ITEMS {
            return Err(self.refuse(field, "has more entries than a plan can have items. Name each dependency once."));
        }
        let named = entries.into_iter().filter(|entry| !is_blank(entry));
        let id = |entry| scalar(entry).map(Cow::into_owned).ok_or_else(|| self.refuse(field, "must be a list of ids."));
        named.map(id).collect::<Result<_, _>>().map(Some)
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

fn is_blank(value: &Value) -> bool {
    let value = unwrapped(value);
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// What is inside `{"item": …}`. Providers that turn a model's XML into JSON leave that around any value.
fn unwrapped(mut value: &Value) -> &Value {
    while let Some(inner) = value.as_object().filter(|object| object.len() == 1).and_then(|object| object.get("item")) {
        value = inner;
    }
    value
}

/// A list's entries, those of a wrapped list inside it among them. Anything else is a list of one.
fn entries(value: &Value) -> Vec<&Value> {
    let inside = |entry| match unwrapped(entry) {
        list @ Value::Array(_) if entry.is_object() => entries(list),
        one => vec![one],
    };
    value.as_array().map_or_else(|| vec![value], |list| list.iter().flat_map(inside).collect())
}

/// The value itself, or what a string holds, however often it was encoded.
fn decode<'a>(value: &'a Value, field: &str) -> Result<Cow<'a, Value>, Refusal> {
    peel(value, field, MESSAGE_VALUES, |value| value)
}

/// As [`decode`], through wrappers too.
fn unpack<'a>(value: &'a Value, field: &str, max_values: usize) -> Result<Cow<'a, Value>, Refusal> {
    peel(unwrapped(value), field, max_values, |mut value| {
        while !std::ptr::eq(unwrapped(&value), &value) {
            value = value["item"].take();
        }
        value
    })
}

fn peel<'a>(
    value: &'a Value,
    field: &str,
    max_values: usize,
    inside: fn(Value) -> Value,
) -> Result<Cow<'a, Value>, Refusal> {
    let encodes = |text: &&str| loose::looks_structured(text.trim_start().trim_start_matches('"'));
    let unreadable = |fault| Refusal(format!("{field} came as a string that is {fault}. Send JSON."));
    let mut value = Cow::Borrowed(value);
    for _ in 0..LAYERS {
        let Some(text) = value.as_str().filter(encodes) else { break };
        value = Cow::Owned(inside(loose::parse(text, max_values).map_err(unreadable)?));
    }
    Ok(value)
}
