//! Which plan and which step a command means. In doubt it means none.

use anyhow::{Result, bail, ensure};
use planrail_core::plan::{Item, Mode, Phase, Plan};
use planrail_core::text::{brief, fold, gist, one_line};
use planrail_core::view::{Action, Choice, PlanView, Standing};
use planrail_store::Store;

use crate::lookup;

const CANDIDATES: u32 = 20;
const LISTED: usize = 10;
/// A shorter word is too easily the start of some plan's id, or part of a title.
const NAME_CHARS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Pause,
    Resume,
    Cancel,
    Approve,
    Redo,
    Retry,
    Skip,
    Keep,
}

/// What the person typed, with the plans that it can be for.
pub struct Order {
    pub verb: Verb,
    pub plans: Vec<Plan>,
    /// Empty if none was named.
    step: String,
    pub reason: String,
}

impl Verb {
    fn word(self) -> &'static str {
        match self {
            Verb::Pause => "pause",
            Verb::Resume => "resume",
            Verb::Cancel => "cancel",
            Verb::Approve => "approve",
            Verb::Redo => "redo",
            Verb::Retry => "retry",
            Verb::Skip => "skip",
            Verb::Keep => "keep",
        }
    }

    fn gives(self, choice: &Choice) -> bool {
        choice.verb() == self.word() || (self, choice) == (Verb::Resume, &Choice::Start)
    }
}

impl Order {
    pub fn for_plan(store: &Store, verb: Verb, name: Option<String>) -> Result<Order> {
        let plans = match name {
            Some(name) => vec![named(store, &name)?],
            None => here(store, |_, _| false)?,
        };
        Order::new(verb, plans, &[])
    }

    /// The first word is the plan, unless the words name a step of this folder's plan.
    pub fn for_step(store: &Store, verb: Verb, words: &[String]) -> Result<Order> {
        // A step of a plan that has just ended is as likely to be meant as one of a plan that was left before that.
        let ended_since = |ended: &Plan, open: &Plan| ended.updated_at > open.created_at;
        let mut local = Order::new(verb, here(store, ended_since)?, words)?;
        let Some((first, rest)) = words.split_first() else { return Ok(local) };
        let is_whole_name = |plan: &Plan| *plan.id == **first || fold(&plan.title) == fold(first);
        let is_plan = store.plans_named(first, 1)?.iter().any(is_whole_name);
        let is_step_id = local.plans.iter().any(|plan| by_id_or_number(plan, &local.step).is_some());
        if is_step_id || (!is_plan && local.plans.iter().any(|plan| !local.steps_of(plan).is_empty())) {
            local.plans.retain(|plan| !is_step_id || by_id_or_number(plan, &local.step).is_some());
            return Ok(local);
        }
        // A slip in naming a step must not steer another plan that happens to have those letters in its title.
        let may_be_part = local.plans.is_empty() || !store.plans_named(first, 1)?.is_empty();
        if is_plan || (may_be_part && first.chars().count() >= NAME_CHARS) {
            return Order::new(verb, vec![named(store, first)?], rest);
        }
        Ok(local)
    }

    fn new(verb: Verb, plans: Vec<Plan>, words: &[String]) -> Result<Order> {
        let (step, reason) = words.split_at(if verb == Verb::Redo { words.len().min(1) } else { words.len() });
        ensure!(step.iter().all(|word| !word.trim().is_empty()), "a name cannot be empty.");
        Ok(Order { verb, plans, step: step.join(" "), reason: reason.join(" ") })
    }

    /// The one thing that it can mean.
    pub fn action(&self) -> Result<(&Plan, Action)> {
        let word = self.verb.word();
        ensure!(!self.plans.is_empty(), "no plan belongs to this folder. Name one: `planrail ls` lists them.");
        let mut meant = Vec::from_iter(self.plans.iter().flat_map(|plan| self.actions(plan).map(move |it| (plan, it))));
        match meant.len() {
            0 => bail!("{}", Vec::from_iter(self.plans.iter().map(|plan| self.obstacle(plan))).join("\n")),
            1 if !self.has_open_rival(meant[0].0) => Ok(meant.remove(0)),
            _ => {
                let spelt = meant.iter().take(LISTED).map(|(plan, action)| {
                    let item = action.choice().item().and_then(|id| plan.items.get(id));
                    let (step, words) = item
                        .map_or((String::new(), &plan.title), |it| (format!(" {}", name_of(plan, it)), &it.content));
                    format!("\n  planrail {word} {}{step}  # {}", plan.id, brief(words, 60))
                });
                bail!(
                    "that can mean more than one thing, so nothing was changed. Say which:{}",
                    String::from_iter(spelt)
                )
            }
        }
    }

    /// `plan` has ended, and the words name a step of one that goes on too, though that cannot take the command.
    fn has_open_rival(&self, plan: &Plan) -> bool {
        let is_rival = |other: &Plan| other.id != plan.id && !self.steps_of(other).is_empty();
        Standing::of(plan).has_ended() && self.plans.iter().any(is_rival)
    }

    fn actions(&self, plan: &Plan) -> impl Iterator<Item = Action> {
        // With no step named, only what the plan itself asks about can be meant.
        let is_for_plan = matches!(self.verb, Verb::Pause | Verb::Resume | Verb::Cancel);
        let mut actions =
            if is_for_plan || !self.step.is_empty() { Action::possible(plan) } else { Action::offered(plan) };
        let steps = self.steps_of(plan);
        let is_named = |id| self.step.is_empty() || steps.iter().any(|item| item.id == id);
        // As in a chat, approving a proposed plan starts it.
        let starts =
            self.verb == Verb::Approve && self.step.is_empty() && Standing::unattended(plan) == Standing::Proposed;
        actions.retain(|action| match action.choice() {
            choice if starts => choice == Choice::Start,
            choice => self.verb.gives(&choice) && choice.item().cloned().is_none_or(is_named),
        });
        actions.into_iter()
    }

    fn steps_of<'p>(&self, plan: &'p Plan) -> Vec<&'p Item> {
        if let Some(item) = by_id_or_number(plan, &self.step) {
            return vec![item];
        }
        // A number past the last step is a slip, and no part of a step's words.
        if self.step.parse::<usize>().is_ok() {
            return Vec::new();
        }
        let (wanted, words) = (gist(&fold(&self.step)), |item: &Item| gist(&fold(&item.content)));
        let whole = Vec::from_iter(plan.items.iter().filter(|item| words(item) == wanted));
        if whole.is_empty() { plan.items.iter().filter(|item| words(item).contains(&wanted)).collect() } else { whole }
    }

    fn obstacle(&self, plan: &Plan) -> String {
        let (word, title, steps) = (self.verb.word(), brief(&plan.title, 60), self.steps_of(plan));
        let see = format!("See `planrail show {}`.", plan.id);
        match steps.as_slice() {
            _ if plan.mode == Mode::Observed => {
                format!("\"{title}\" takes no commands: planrail only watches it. Tell its agent ({}).", plan.source)
            }
            _ if matches!(plan.phase, Phase::Stopped { .. } | Phase::Cleared) => {
                format!("\"{title}\" takes no commands: it stands as {}. {see}", Standing::of(plan).as_str())
            }
            _ if self.step.is_empty() && self.verb == Verb::Redo => {
                format!("name the step of \"{title}\" to redo. {see}")
            }
            _ if self.verb == Verb::Pause && plan.phase == Phase::Paused => format!("\"{title}\" is paused already."),
            _ if self.verb == Verb::Resume && Standing::of(plan) == Standing::Interrupted => {
                let notice = PlanView::new(plan, planrail_store::now()).notice().unwrap_or_default();
                let command = plan.resume_command().map(|command| format!("\n  {}", one_line(command)));
                format!("\"{title}\" is not held. {notice}{}", command.unwrap_or_default())
            }
            _ if self.step.is_empty() => {
                format!("\"{title}\" has nothing to {word}: it stands as {}. {see}", Standing::of(plan).as_str())
            }
            [] => format!("\"{title}\" has no step \"{}\". {see}", brief(&self.step, 60)),
            [item] if self.verb == Verb::Approve && item.status.is_open() => {
                format!("\"{}\" needs no approval, or has it already. {see}", brief(&item.content, 60))
            }
            [item] => {
                format!("cannot {word} \"{}\", which is {}. {see}", brief(&item.content, 60), item.status.as_str())
            }
            _ => format!("cannot {word} any step of \"{title}\" that has those words. {see}"),
        }
    }
}

fn named(store: &Store, name: &str) -> Result<Plan> {
    // An unset variable in a script must not name the only plan.
    ensure!(!name.trim().is_empty(), "a name cannot be empty.");
    lookup::best(store, name)
}

/// The open plans of the current folder. The one that ended last counts if there is none, or if it `rivals` one.
fn here(store: &Store, rivals: fn(&Plan, &Plan) -> bool) -> Result<Vec<Plan>> {
    let Ok(folder) = std::env::current_dir() else { return Ok(Vec::new()) };
    let (mut ended, open): (Vec<_>, Vec<_>) =
        lookup::of_folder(store, &folder, CANDIDATES)?.into_iter().partition(|plan| Standing::of(plan).has_ended());
    ended.retain(|ended| open.is_empty() || open.iter().any(|open| rivals(ended, open)));
    Ok(open.into_iter().chain(ended).collect())
}

/// Its number, unless that is another step's id.
fn name_of(plan: &Plan, item: &Item) -> String {
    let number = plan.items.position(&item.id).map(|at| (at + 1).to_string());
    let number = number.filter(|number| by_id_or_number(plan, number).is_some_and(|named| named.id == item.id));
    number.unwrap_or_else(|| shlex::try_quote(&one_line(&item.id)).unwrap_or_default().into_owned())
}

fn by_id_or_number<'p>(plan: &'p Plan, word: &str) -> Option<&'p Item> {
    plan.items.get(word).or_else(|| plan.items[..].get(word.parse::<usize>().ok()?.checked_sub(1)?))
}
