//! A request for permission that waits for the person.

use serde_json::{Value, json};

use super::Call;
use crate::dialect;
use crate::json::{self, Json};

#[derive(Debug)]
pub struct Permission {
    /// Names it to [`Client::answer`](super::Client::answer). Unlike the agent's own id, it is never used twice.
    pub serial: u64,
    pub call: Call,
    /// The agent's own options, in its order.
    pub choices: Vec<Choice>,
    /// Qwen Code puts questions to the person in a request for permission.
    pub questions: Vec<Question>,
    pub is_from_subagent: bool,
    /// The plan that this one replaces, which the person turned down.
    pub rejected_plan: Option<String>,
    pub(super) id: Value,
    pub(super) session: Option<String>,
    /// The agent no longer waits for the person, though it is still owed an answer.
    pub(super) is_withdrawn: bool,
}

#[derive(Debug)]
pub struct Choice {
    pub id: String,
    pub name: String,
    pub rejects: bool,
    /// It holds for later calls too.
    pub is_lasting: bool,
}

#[derive(Debug)]
pub struct Question {
    pub text: String,
    /// Each has a label and a description.
    pub suggestions: Vec<(String, String)>,
    pub takes_several: bool,
}

/// What the person says to a request.
#[derive(Debug, Default)]
pub struct Answer {
    /// The id of one of its choices.
    pub choice: String,
    /// It is the next prompt, whatever the choice.
    pub note: String,
    /// To its questions, by their position. Of several to a question that takes one, the last counts.
    pub replies: Vec<(usize, String)>,
}

impl Question {
    fn read(question: Json<'_>) -> Question {
        let text = |value: Json<'_>| value.as_str().unwrap_or_default().to_owned();
        let suggestion = |option: Json<'_>| (text(option.get("label")), text(option.get("description")));
        Question {
            text: text(question.get("question")),
            suggestions: json::list(question.get("options")).iter().map(suggestion).collect(),
            takes_several: question.get("multiSelect").as_bool() == Some(true),
        }
    }
}

impl Permission {
    /// The `result` that answers it with `choice`.
    pub(super) fn result(&self, choice: &Choice, replies: &[(usize, String)]) -> Value {
        let mut result = json!({"outcome": {"outcome": "selected", "optionId": choice.id}});
        for (position, question) in self.questions.iter().enumerate().filter(|_| !choice.rejects) {
            let given = replies.iter().filter(|(to, reply)| *to == position && !reply.trim().is_empty());
            let given: Vec<_> = given.map(|(_, reply)| reply.trim()).collect();
            let given = &given[if question.takes_several { 0 } else { given.len().saturating_sub(1) }..];
            if !given.is_empty() {
                result["answers"][position.to_string()] = given.join(", ").into();
            }
        }
        result
    }

    pub(super) fn new(serial: u64, id: Value, params: Json<'_>, call: Call) -> Permission {
        let choice = |option: Json<'_>| {
            let (id, kind) = (option.get("optionId").as_str()?, option.get("kind").as_str().unwrap_or_default());
            let name = option.get("name").as_str().unwrap_or(id).to_owned();
            Some(Choice {
                id: id.to_owned(),
                name,
                rejects: dialect::rejects(option),
                is_lasting: kind.ends_with("always"),
            })
        };
        Permission {
            serial,
            call,
            choices: json::list(params.get("options")).iter().filter_map(choice).collect(),
            questions: json::list(params.get("toolCall").get("_meta").get("qwenQuestions"))
                .iter()
                .map(Question::read)
                .collect(),
            is_from_subagent: false,
            rejected_plan: None,
            id,
            session: params.get("sessionId").as_str().map(Into::into),
            is_withdrawn: false,
        }
    }
}
