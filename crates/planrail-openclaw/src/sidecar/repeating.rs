//! Whose earlier plans a person or a job may run again.

use planrail_core::host::{Event, Sender};
use planrail_core::plan::{Mode, Plan, Route};
use planrail_core::write::Call;
use planrail_core::{SessionKey, recall};
use planrail_engine::{Engine, Now};

use super::config::Config;
use super::{address, keys};

/// Looks up the plan that the event asks to repeat. Any other event stays as it is. `asker` is where a command came from.
pub fn with_source(
    engine: &mut Engine<Config>,
    now: Now,
    from: &SessionKey,
    event: Event,
    asker: Option<Route>,
) -> planrail_store::Result<Event> {
    let is_owner = matches!(&event, Event::Command { sender: Sender::Owner, line } if line.source().is_some());
    let owners_chats: Vec<Route> = match is_owner {
        true => engine.session(now, from)?.into_iter().flat_map(|session| session.routes()).cloned().collect(),
        false => Vec::new(),
    };
    let is_of_a_job_here =
        |route: &Route| route.requester.is_none() && owners_chats.iter().any(|chat| address::is_same_chat(route, chat));
    let mut find = |words: &str, route: Option<&Route>| {
        engine.plan_to_repeat(now, from, words, |config, plan| match keys::is_job(from) {
            true => is_open_to_job(config, plan, words, route),
            false => {
                (plan.session == *from && recall::is_own(plan, route))
                    || plan.route.as_ref().is_some_and(is_of_a_job_here)
            }
        })
    };
    Ok(match event {
        Event::Write { arguments, route } if arguments.is_string() || arguments.get("from").is_some() => {
            match Call::read(&arguments).ok().as_ref().and_then(Call::source) {
                Some(words) => Event::WriteFrom { source: find(words, route.as_ref())?, arguments, route },
                None => Event::Write { arguments, route },
            }
        }
        Event::Command { sender, line } => match line.source().filter(|words| !words.is_empty()) {
            Some(words) => Event::RunAgain { source: find(words, asker.as_ref())?, sender },
            None => Event::Command { sender, line },
        },
        other => other,
    })
}

/// A job has an owner's rights. Any member of a group could write a plan with the title that it names, so there the plan
/// must be an owner's too.
fn is_open_to_job(config: &Config, plan: &Plan, words: &str, delivery: Option<&Route>) -> bool {
    let is_trusted = |route: &Route| {
        let is_owner = |id: &String| config.sender(route.channel.clone(), id.clone()) == Sender::Owner;
        route.requester.as_ref().is_none_or(is_owner) || address::is_direct(route)
    };
    let is_of_its_chat = match (delivery, &plan.route) {
        (Some(delivery), Some(route)) => address::is_same_chat(delivery, route) && is_trusted(route),
        (delivery, route) => delivery.is_none() && route.is_none(),
    };
    plan.mode == Mode::Steered && (is_of_its_chat || *plan.id == *words.trim())
}
