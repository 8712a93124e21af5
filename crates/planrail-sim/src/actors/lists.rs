//! The arguments of `plan_write`.

use planrail_core::plan::Status;
use serde_json::{Value, json};

use crate::sight::SeenItem;
use crate::story::{Dice, GUARDED_ITEM, Story, TITLES, check_of, item_id};
use crate::world::World;

/// No graph has this item.
const FRESH_ITEM: u8 = 7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rewrite {
    StaleList,
    MarkAnything,
    DropAnItem,
    CancelTheRest,
    Clear,
    WaitForPerson,
    /// It says that the person has told it to go on.
    Resume,
    /// Or that they have approved the item that needs it.
    Approve,
    /// The same title, with other work.
    Anew,
    /// These three name one item, and merge.
    Redo,
    Keep,
    Reword,
}

pub fn new_plan(story: &Story, title: usize) -> Value {
    let items = (0..).zip(&story.graphs[title]).map(|(id, after)| item(story, id, Status::Pending, *after));
    json!({"title": TITLES[title], "items": items.collect::<Value>()})
}

impl World<'_> {
    /// It is made from a list that may be out of date.
    pub(super) fn rewrite(&mut self, how: Rewrite) -> Option<Value> {
        let agent = &mut self.chats[self.here].agent;
        agent.rewrites_left = agent.rewrites_left.checked_sub(1)?;
        let plan = self.rng.choice(&agent.remembered).filter(|plan| !plan.items.is_empty())?;
        let (title, mut items) = (TITLES[plan.title], plan.items.clone());
        let chosen = usize::from(self.rng.u8(..items.len() as u8));
        let merged = |field: &str, value: Value| Some(merge(plan.title, items[chosen].id, field, value));
        match how {
            Rewrite::Redo => return merged("redo", json!("Wrong")),
            Rewrite::Keep => return merged("keep", json!(true)),
            Rewrite::Reword => {
                // The plan may no longer have the item, and this would add one that needs no approval.
                let mut arguments = merged("content", json!(format!("Other step {chosen}")))?;
                arguments["items"][0]["approval"] =
                    json!(self.story.guards_an_item && items[chosen].id == GUARDED_ITEM);
                return Some(arguments);
            }
            Rewrite::MarkAnything => items[chosen].status = self.rng.pick(&Status::ALL),
            Rewrite::DropAnItem => _ = items.remove(chosen),
            Rewrite::Clear => items.clear(),
            Rewrite::CancelTheRest => {
                items.iter_mut().filter(|item| item.status.is_open()).for_each(|item| item.status = Status::Cancelled);
            }
            Rewrite::Anew => {
                items = vec![SeenItem {
                    id: FRESH_ITEM,
                    status: Status::Pending,
                    after: 0,
                    has_check: false,
                    done: None,
                    outdated: false,
                }]
            }
            Rewrite::StaleList | Rewrite::WaitForPerson | Rewrite::Resume | Rewrite::Approve => {}
        }
        let listed: u8 = items.iter().map(|item| 1 << item.id).sum();
        let items: Value =
            items.iter().map(|known| item(self.story, known.id, known.status, known.after & listed)).collect();
        let mut arguments = json!({"title": title, "items": items});
        match how {
            Rewrite::WaitForPerson => arguments["waitingFor"] = json!("The code"),
            Rewrite::Resume => arguments["resume"] = json!(true),
            Rewrite::Approve => arguments["approved"] = json!([item_id(GUARDED_ITEM)]),
            _ => {}
        }
        Some(arguments)
    }
}

pub fn merge(title: usize, item: u8, field: &str, value: Value) -> Value {
    json!({"title": TITLES[title], "merge": true, "items": [{"id": item_id(item), field: value}]})
}

fn item(story: &Story, id: u8, status: Status, after: u8) -> Value {
    let after: Value = (0..8).filter(|other| after >> other & 1 == 1).map(item_id).collect();
    let approval = story.guards_an_item && id == GUARDED_ITEM;
    let check = (story.checked >> id & 1 == 1).then(|| check_of(id));
    json!({"id": item_id(id), "check": check, "content": format!("Step {id}"), "status": status.as_str(), "blockedBy": after, "approval": approval})
}
