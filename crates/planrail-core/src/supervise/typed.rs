//! Which plan and item a typed command means.

use std::collections::HashSet;

use super::Supervisor;
use crate::command::Verb;
use crate::host::Sender;
use crate::plan::{Item, Phase, Plan, Status};
use crate::text::{brief, gist};
use crate::view::{Action, Choice, Standing};

pub(super) const USAGE: &str = "/plan [PLAN]\n/plan start|pause|resume|cancel [PLAN]\n/plan retry|skip|approve|ask|keep ITEM [PLAN]\n/plan redo ITEM REASON\n/plan again PLAN\n/plan list";

/// What follows the verb.
struct Operands<'w, 'p> {
    item: &'w str,
    reason: &'w str,
    plans: Vec<&'p Plan>,
}

impl Supervisor<'_> {
    /// The one thing that the words can mean, and the reason that they give for it.
    pub(super) fn interpret<'w>(
        &self,
        sender: &Sender,
        verb: Verb,
        rest: &'w str,
    ) -> Result<(&Plan, Choice, &'w str), String> {
        let Operands { item, reason, plans } = self.operands(verb, rest)?;
        let mut plans: Vec<&Plan> = self.steered_by(sender, plans)?.into_iter().map(|(plan, _)| plan).collect();
        if verb == Verb::Redo {
            narrow_for_redo(&mut plans, item);
        }
        let mut choices = Vec::new();
        for &plan in &plans {
            choices.extend(self.commands_for(plan, verb, item).into_iter().map(|command| (plan, command)));
        }
        // `approve` also starts a proposed plan. An item's id or number is no part of a title.
        if verb == Verb::Approve && !choices.iter().any(|(plan, _)| by_id_or_number(plan, item).is_some()) {
            let named = self.plans_named(rest).and_then(|plans| self.steered_by(sender, plans)).unwrap_or_default();
            let proposed = named.into_iter().filter(|(plan, _)| Standing::of(plan) == Standing::Proposed);
            for (plan, _) in proposed {
                choices.retain(|(other, _)| other.id != plan.id);
                choices.push((plan, Choice::Start));
            }
        }
        if verb != Verb::Redo && choices.iter().any(|(plan, _)| plan.is_active()) {
            choices.retain(|(plan, _)| plan.is_active());
        }
        match choices.as_slice() {
            [(plan, command)] => Ok((plan, command.clone(), reason)),
            [] => Err(self.say("That does not apply to any plan or item now.", "现在没有可以这样操作的计划或步骤。")),
            several => {
                let spelt: String = several.iter().take(10).map(|(plan, command)| spell(plan, command)).collect();
                Err(self.say("Which one?", "请指明是哪一个：") + &spelt)
            }
        }
    }

    fn operands<'w>(&self, verb: Verb, rest: &'w str) -> Result<Operands<'w, '_>, String> {
        let (item, reason, plans) = match verb {
            Verb::Redo => {
                let (words, last) = rest.rsplit_once(char::is_whitespace).unwrap_or((rest, ""));
                let (words, plans) = match self.schedule.plan(&last.into()) {
                    Some(plan) => (words, vec![&**plan]),
                    None => (rest, self.plans_named("")?),
                };
                let (item, reason) = words.split_once([' ', '\n', '\u{3000}', ':', '：', '，']).unwrap_or((words, ""));
                (item.trim_end_matches(','), reason.trim(), plans)
            }
            // An item can be named by several words, so those are a plan's name only if there is such a plan.
            Verb::Retry | Verb::Skip | Verb::Approve | Verb::AskFirst | Verb::Keep => {
                match rest.split_once(char::is_whitespace).map(|(item, plan)| (item, self.plans_named(plan))) {
                    Some((item, Ok(plans))) => (item, "", plans),
                    _ => (rest, "", self.plans_named("")?),
                }
            }
            _ => ("", "", self.plans_named(rest)?),
        };
        Ok(Operands { item, reason, plans })
    }

    /// What a typed command can mean for a plan: what its buttons offer, and a little more.
    fn commands_for(&self, plan: &Plan, verb: Verb, words: &str) -> Vec<Choice> {
        if verb == Verb::Cancel {
            return self.has_something_to_stop(plan).then_some(Choice::Cancel).into_iter().collect();
        }
        let wanted = gist(words);
        let is_named = |item: &Item| match by_id_or_number(plan, words) {
            Some(named) => named.id == item.id,
            None => gist(&item.content).contains(&wanted),
        };
        let mut commands: Vec<Choice> = Action::offered(plan).into_iter().map(|action| action.choice()).collect();
        if plan.is_active() && plan.phase != Phase::Dormant {
            if matches!(plan.phase, Phase::Waiting { .. }) {
                commands.extend([Choice::Resume, Choice::Pause]);
            }
            let open = plan.items.iter().filter(|item| item.status.is_open() && !words.is_empty());
            for item in open {
                commands.push(Choice::Skip(item.id.clone()));
                commands.extend(plan.needs_approval(&item.id).then(|| Choice::Approve(item.id.clone())));
                commands.extend(Action::offered_for(plan, item).iter().map(Action::choice));
            }
        }
        let completed = plan
            .items
            .iter()
            .filter(|item| item.status == Status::Completed && verb == Verb::Redo && !words.is_empty());
        commands.extend(completed.flat_map(|item| Action::offered_for(plan, item)).map(|action| action.choice()));
        commands.retain(|command| match (verb, command) {
            (Verb::Start | Verb::Resume, Choice::Start | Choice::Resume) | (Verb::Pause, Choice::Pause) => true,
            (Verb::Retry, Choice::Retry(item))
            | (Verb::Skip, Choice::Skip(item))
            | (Verb::Approve, Choice::Approve(item))
            | (Verb::Redo, Choice::Redo(item))
            | (Verb::Keep, Choice::Keep(item))
            | (Verb::AskFirst, Choice::AskFirst(item)) => plan.items.get(item).is_some_and(is_named),
            _ => false,
        });
        // The same command can come from a button and from what only typing offers.
        let mut seen = HashSet::new();
        commands.retain(|command| seen.insert(command.item().cloned()));
        commands
    }

    /// By id, by title or by part of a title. No words name them all.
    pub(super) fn plans_named(&self, words: &str) -> Result<Vec<&Plan>, String> {
        let wanted = gist(words);
        let plans = || self.schedule.plans().map(|plan| &**plan);
        let mut named: Vec<&Plan> = plans().filter(|plan| *plan.id == wanted || gist(&plan.title) == wanted).collect();
        if named.is_empty() {
            named.extend(plans().filter(|plan| gist(&plan.title).contains(&wanted)));
        }
        match (named.is_empty(), words.is_empty()) {
            (false, _) => Ok(named),
            (true, true) => Err(self.say("There is no plan in this chat.", "这个会话里没有计划。")),
            (true, false) => Err(format!("{}\n{USAGE}", self.say("No plan has that name.", "没有这个名字的计划。"))),
        }
    }
}

/// Ids come back in every plan, and a result is rejected soon after it is seen. So of the plans that have such an item,
/// only the open ones and the latest can be meant, whether or not it is completed there.
fn narrow_for_redo(plans: &mut Vec<&Plan>, words: &str) {
    let wanted = gist(words);
    let has_words = |plan: &Plan| plan.items.iter().any(|item| gist(&item.content).contains(&wanted));
    plans.retain(|plan| by_id_or_number(plan, words).is_some() || has_words(plan));
    let latest = plans.last().map(|plan| &plan.id);
    plans.retain(|plan| plan.is_active() || Some(&plan.id) == latest);
}

fn by_id_or_number<'a>(plan: &'a Plan, words: &str) -> Option<&'a Item> {
    plan.items.get(words).or_else(|| plan.items[..].get(words.parse::<usize>().ok()?.checked_sub(1)?))
}

fn spell(plan: &Plan, command: &Choice) -> String {
    let item = command.item().map(|id| format!(" {id}")).unwrap_or_default();
    format!("\n/plan {}{item} {} · {}", command.verb(), plan.id, brief(&plan.title, 60))
}
