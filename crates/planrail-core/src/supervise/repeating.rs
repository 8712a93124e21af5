//! A new plan with the steps of an earlier one, from `plan_write` or from `/plan again`.

use serde_json::Value;

use super::Supervisor;
use super::creating::Novelty;
use crate::grant::{Holder, Revise};
use crate::host::{Reply, Sender};
use crate::plan::{Plan, Reason, Route};
use crate::repeat;
use crate::schedule::{Author, Change, Outset};
use crate::text::{brief, gist, list, quote};
use crate::write::{Call, Edit, Refusal};

/// The plan that was named or, failing that, the titles that might be meant.
pub(crate) type Source<'a> = Result<&'a Plan, &'a [String]>;

impl Supervisor<'_> {
    pub fn write_from(&mut self, source: Source, arguments: &Value, route: Option<Route>) -> Reply {
        // Models go on sending `from` in their later writes.
        let title = Call::read(arguments).ok().and_then(|call| Some(call.title().or(call.source())?.to_owned()));
        if title.is_some_and(|title| self.is_under_way(&title)) {
            return self.write(arguments, route);
        }
        let source = source.map_err(|titles| match titles {
            [] => Refusal("from names no earlier plan of this person in this chat. Send the items.".into()),
            _ => Refusal(format!(
                "from takes a whole title, such as {}.",
                list(titles.iter().map(|title| quote(title, 200)), 10)
            )),
        });
        let written = Call::read(arguments).and_then(|call| {
            let source = source?;
            let whole = repeat::arguments(source, call.title().unwrap_or(&source.title));
            self.write_in_place_of(&call, (&whole, Novelty::Repeats(source)), route)
        });
        written.unwrap_or_else(|refusal| Reply::Refusal(refusal.to_string()))
    }

    pub fn run_again(&mut self, sender: &Sender, source: Source) -> Reply {
        let source = source.map_err(|titles| match titles {
            [] => self.say(
                "You have no plan with that name in this chat. See /plan list.",
                "你在这个会话里没有这个名字的计划，请看 /plan list。",
            ),
            _ => {
                let lines = titles.iter().take(10).map(|title| format!("\n/plan again {}", brief(title, 200)));
                self.say("Which one?", "请指明是哪一个：") + &lines.collect::<String>()
            }
        });
        let started = source.and_then(|source| self.start_anew(sender, source));
        started.unwrap_or_else(Reply::Refusal)
    }

    fn is_under_way(&self, title: &str) -> bool {
        self.remembered_plans().any(|plan| (plan.is_active() || plan.owes_result()) && gist(&plan.title) == gist(title))
    }

    fn start_anew(&mut self, sender: &Sender, source: &Plan) -> Result<Reply, String> {
        let (language, title) = (source.language(), brief(&source.title, 80));
        self.authorize_command(sender, source)?;
        let call = Call::read(&repeat::arguments(source, &source.title)).map_err(|Refusal(why)| why)?;
        if self.is_under_way(&source.title) {
            return Err(language.pick(format!("{title} is still open."), format!("{title} 还没有结束。")));
        }
        let rights = self.state.consent.rights(vec![self.state.consent.grant(Holder::Person(Some(sender.clone())))]);
        let permit = self.authorize_new_plan(&call, &rights).map_err(|Refusal(why)| why)?;
        let Edit::Create(revision) = call.intent(None, true).map_err(|Refusal(why)| why)? else {
            return Err(language.pick("That plan has no steps.", "这个计划没有步骤。").to_owned());
        };
        let route = source.route.clone().map(|route| Route { request: None, ..route });
        let request = &source.notes.own.request;
        let outset = Outset { title: &source.title, route, unattended: false, request, repeats: Some(&source.id) };
        let id = self.schedule.create(self.cx, permit, outset);
        self.inherit_pause(&id, source);
        let permit = self.authorize::<Revise>(&id, &rights).map_err(|Refusal(why)| why)?;
        if source.notes.own.unattended || source.notes.own.owners_only {
            self.schedule.reserve_for_owners(&permit);
        }
        if call.solo && self.cx.host.abilities.allows_solo {
            self.schedule.go_solo(&permit);
        }
        self.revise(&permit, (&call, Change::List(revision)), Author::MainAgent, None);
        self.schedule.tell(&id, "The person has asked for this plan to be run again, from its first item.".to_owned());
        self.state.consent.edit().person_commanded();
        self.watch(&id).into_iter().for_each(|watch| watch.never_shown());
        self.nudge(&id, Reason::Command, self.cx.now.steady);
        let text = language.pick(format!("Running again: {title}"), format!("再次运行：{title}"));
        Ok(Reply::Answer { text, plans: Vec::new() })
    }
}
