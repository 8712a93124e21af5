//! Writing and reading plans: through the agent's own list, and through planrail's tools.

use planrail_core::host::{Event, Reply};
use planrail_core::plan::{Plan, Status};
use planrail_core::text::{brief, gist};
use planrail_core::write::{self, Draft, OwnList};
use planrail_core::{limits, recall};
use planrail_store::Result;
use serde_json::Value;

use super::Tracker;
use crate::hook::{Call, List};
use crate::{Served, Tool};

const NO_ITEM: &str = "Not recorded: no item of a plan is yours. Give your result as your reply.";
/// How many of the plans that were left in a folder can be taken up by their titles.
const LEFT_PLANS_LOOKED_AT: u32 = 20;

impl Tracker<'_> {
    /// Returns what the agent has to be told.
    pub(super) fn list_changed(&mut self, by: Option<&str>, call: &Call, response: &Value) -> String {
        // A subagent's whole list is its own. Single entries are in the list that it shares with its parent.
        let list =
            self.dialect.list_after(&self.notes.todos, call, response).filter(|list| by.is_none() || !list.is_restated);
        list.map(|list| self.follow_list(list)).unwrap_or_default()
    }

    fn follow_list(&mut self, List { todos, is_restated, ticked }: List) -> String {
        let read = |todos: &[Value]| Draft::read_list(&Value::from(todos));
        let after = match read(&todos) {
            Ok(after) => after,
            Err(refusal) => return format!("The person's view of your list was not updated. {refusal}"),
        };
        let before = read(&std::mem::replace(&mut self.notes.todos, todos)).unwrap_or_default();
        let first = || after.first().and_then(|todo| todo.content.as_deref()).map(|words| brief(words, 80));
        let open = after.iter().filter(|todo| todo.status != Some(Status::Completed));
        let work = Vec::from_iter(open.filter_map(|todo| todo.content.as_deref())).join("\n");
        let subject = self.notes.questioned.title(&self.notes.subject, &work).to_owned();
        let subject = Some(subject).filter(|subject| !subject.is_empty()).or_else(first).unwrap_or_default();
        self.note_planning();
        let list = if is_restated { OwnList::restated } else { OwnList::edited };
        self.ask(None, Event::Listed(list(before, after, subject).ticking(ticked.as_deref())))
    }

    fn note_planning(&mut self) {
        self.notes.work.turn.iter_mut().for_each(|turn| turn.has_planned = true);
    }

    pub fn serve(&mut self, by: Option<&str>, (tool, arguments): (Tool, &Value)) -> Result<Served> {
        let answer = |text| Reply::Answer { text, plans: Vec::new() };
        let has_item = |tracker: &Self| tracker.visit.session.children().any(|child| child == tracker.key_for(by));
        let reply = match tool {
            Tool::PlanRead => answer(recall::for_agent(&self.plans_to_read()?, None, arguments, self.now)),
            Tool::PlanReport if by.is_some() && !has_item(self) => Reply::Refusal(NO_ITEM.to_owned()),
            Tool::PlanReport => self.tell(by, Event::Report(arguments.clone())),
            Tool::PlanWrite => {
                if by.is_none() {
                    self.take_up_left_plan(arguments)?;
                    self.note_planning();
                }
                self.tell(by, Event::Write { arguments: arguments.clone(), route: None })
            }
            Tool::TodoWrite => match List::written(&self.notes.todos, arguments) {
                Some(list) => answer(format!("Saved. {}", self.follow_list(list)).trim_end().to_owned()),
                None => Reply::Refusal("todos is missing. Send the whole list, or [] to clear the plan.".to_owned()),
            },
        };
        Ok(match reply {
            Reply::Refusal(text) => Served { text, is_refused: true },
            Reply::Answer { text, .. } | Reply::LastWord(text) => Served { text, is_refused: false },
            _ => Served { text: String::new(), is_refused: false },
        })
    }

    /// The session's own, the latest first, and then those that were left in its folder.
    fn plans_to_read(&self) -> Result<Vec<Plan>> {
        let ids = self.store.latest_of_session(&self.key, recall::LOOKED_AT)?;
        let own = ids.iter().filter_map(|id| self.store.find(id).transpose()).collect::<Result<Vec<_>>>()?;
        Ok(own.into_iter().flatten().chain(self.plans_left_here(LEFT_PLANS_LOOKED_AT)?).collect())
    }

    pub(super) fn plans_left_here(&self, limit: u32) -> Result<Vec<Plan>> {
        let Some(project) = &self.notes.project else { return Ok(Vec::new()) };
        let ids = self.store.plans_left_in(project, limit)?;
        let found = ids.iter().filter_map(|id| self.store.find(id).transpose()).collect::<Result<Vec<_>>>()?;
        Ok(found.into_iter().flatten().filter(|plan| plan.is_active() && plan.session != self.key).collect())
    }

    /// A write with `resume` can name a plan that an earlier session left in this folder.
    fn take_up_left_plan(&mut self, arguments: &Value) -> Result<()> {
        let call = write::Call::read(arguments).ok().filter(write::Call::resumes);
        let Some(title) = call.as_ref().and_then(write::Call::title).map(gist) else { return Ok(()) };
        let is_named = |plan: &Plan| plan.is_active() && gist(&plan.title) == title;
        if self.visit.session.plans().any(is_named) {
            return Ok(());
        }
        let Some(left) = self.plans_left_here(LEFT_PLANS_LOOKED_AT)?.into_iter().find(is_named) else { return Ok(()) };
        // That ends the subagents which it had when its agent died.
        Tracker::between_hooks(self.store, &left.session, self.now)?.map(Tracker::end).transpose()?;
        if let Some(plan) = self.store.plan(&left.id)? {
            self.tell(None, Event::HandedOver(Box::new(plan)));
            self.tell(None, Event::PersonWrote { sender: None, text: self.notes.request.clone() });
        }
        Ok(())
    }

    /// A label as the rules read it. Agents write `[todo:api] …` too, and Codex allows only names such as `api_2`.
    pub(super) fn as_label(&self, words: &str) -> String {
        let words = brief(words, limits::TEXT_CHARS);
        if let Some((before, (id, after))) =
            words.split_once("[todo:").and_then(|(before, rest)| Some((before, rest.split_once(']')?)))
        {
            return brief(format!("{}: {before}{after}", id.trim()).trim_end_matches([':', ' ']), 200);
        }
        let name = Some(words.as_str()).filter(|words| !words.contains([' ', ':']));
        let stems = name
            .into_iter()
            .flat_map(|name| [name].into_iter().chain(name.rmatch_indices('_').map(|(at, _)| &name[..at])));
        let items = || self.visit.session.plans().filter(|plan| plan.is_active()).flat_map(|plan| plan.items.iter());
        let item = stems.map(gist).find_map(|stem| items().find(|item| gist(&item.id) == stem));
        brief(&item.filter(|item| *item.id != words).map_or(words.clone(), |item| format!("{}: {words}", item.id)), 200)
    }
}

impl List {
    /// From the arguments of a tool that takes the whole list, or with `merge` a part of it.
    pub fn written(before: &[Value], arguments: &Value) -> Option<List> {
        let written = arguments["todos"].as_array().or(arguments["plan"].as_array())?;
        let mut todos = if arguments["merge"] == true {
            before.to_vec()
        } else {
            return Some(List { todos: written.clone(), is_restated: true, ticked: None });
        };
        for todo in written {
            match (
                todos.iter_mut().find(|known| known["id"] == todo["id"]).and_then(Value::as_object_mut),
                todo.as_object(),
            ) {
                (Some(known), Some(fields)) => known.extend(fields.clone()),
                _ => todos.push(todo.clone()),
            }
        }
        Some(List { todos, is_restated: true, ticked: None })
    }
}
