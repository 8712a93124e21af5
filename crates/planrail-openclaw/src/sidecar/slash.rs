//! Slack's and Discord's own `/stop`. It comes in a session of the sender's, so the one that it is for is found by its chat.

use planrail_core::host::{Event, Sender};
use planrail_core::plan::Route;
use planrail_engine::{Engine, Now};
use planrail_store::Result;

use super::config::Config;
use super::wire::Who;
use super::{address, keys};

pub fn stop(engine: &mut Engine<Config>, now: Now, who: Who, chat: Option<&Route>) -> Result<()> {
    let person = who.place().and_then(|place| place.requester);
    let sender = who.into_sender(engine.host());
    // Each is told before any failure is returned, so that one damaged session does not keep the stop from the rest.
    let mut outcome = Ok(());
    for key in engine.active_sessions(now)? {
        let heard = engine.session(now, &key).map(|session| {
            // A job only delivers to its chat.
            let session = session.filter(|session| *session.key() == key && !keys::is_unattended(&key))?;
            heard_as(&sender, person.as_deref(), chat?, &Vec::from_iter(session.routes()))
        });
        let event = heard.map(|heard| heard.map_or_else(|| Event::StopElsewhere(sender.clone()), Event::StopHeard));
        outcome = outcome.and(event.and_then(|event| engine.handle(now, &key, event).map(drop)));
    }
    outcome
}

/// Whose stop a session with these routes hears, if it hears one. Slack takes no slash command in a thread, so one in the
/// channel is for the person's own threads too. There even an owner stops only what they asked for.
fn heard_as(sender: &Sender, person: Option<&str>, chat: &Route, routes: &[&Route]) -> Option<Sender> {
    let routes = || routes.iter().filter(|route| address::is_within(route, chat));
    let thread = |route: &Route| route.thread.clone().filter(|thread| *thread != address::chat_of(route));
    if routes().any(|route| thread(route) == thread(chat)) {
        return Some(sender.clone());
    }
    let id = person.filter(|_| thread(chat).is_none())?;
    let has_asked = routes().any(|route| route.requester.as_deref() == Some(id));
    has_asked.then(|| Sender::Member { channel: chat.channel.clone(), id: id.to_owned() })
}
