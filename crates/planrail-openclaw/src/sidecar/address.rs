//! Telling whether a target of the `message` tool is a given chat.

use planrail_core::plan::Route;

const KINDS: [&str; 5] = ["user", "chat", "channel", "group", "dm"];

/// A direct message to the person who asked reaches them too.
pub fn reaches(target: &str, route: &Route) -> bool {
    let known = [Some(&route.to), route.chat.as_ref(), route.requester.as_ref()];
    known.into_iter().flatten().any(|address| id(address, route).eq_ignore_ascii_case(id(target, route)))
}

pub fn is_same_chat(one: &Route, other: &Route) -> bool {
    let thread =
        |route: &Route| route.thread.clone().or(route.to.split_once(":topic:").map(|(_, topic)| topic.to_owned()));
    let addresses = || [Some(&other.to), other.chat.as_ref()].into_iter().flatten();
    let is_there = addresses().any(|address| id(address, other).eq_ignore_ascii_case(id(&one.to, one)));
    has_same_account(one, other) && thread(one) == thread(other) && is_there
}

/// Whether it leads to that chat or to one of its threads. A Discord thread is a chat of its own.
pub fn is_within(route: &Route, chat: &Route) -> bool {
    has_same_account(route, chat) && chat_of(route).eq_ignore_ascii_case(chat_of(chat))
}

pub fn chat_of(route: &Route) -> &str {
    id(&route.to, route)
}

fn has_same_account(one: &Route, other: &Route) -> bool {
    let account = |route: &Route| route.account.clone().unwrap_or_else(|| "default".to_owned());
    one.channel == other.channel && account(one) == account(other)
}

/// Nobody is in it but the person who asked.
pub fn is_direct(route: &Route) -> bool {
    route.requester.as_ref().is_some_and(|person| id(&route.to, route).eq_ignore_ascii_case(person))
}

/// `-100` of `telegram:group:-100:topic:7`, and `C2` of Slack's `team:T1:channel:C2`.
fn id<'a>(address: &'a str, route: &Route) -> &'a str {
    let mut parts = address.trim().split(':').filter(|part| *part != route.channel && !KINDS.contains(part));
    parts.next().and_then(|first| if first == "team" { parts.nth(1) } else { Some(first) }).unwrap_or(address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chat_is_known_in_each_spelling() {
        let (channel, to) = ("telegram".into(), "telegram:-100:topic:7".into());
        let route = Route { channel, to, requester: Some("42".into()), ..Route::default() };
        assert!(["-100", "telegram:group:-100", "-100:topic:7", "user:42"].iter().all(|to| reaches(to, &route)));
        assert!(!["-1001", "7", "@bob", "telegram:43"].iter().any(|to| reaches(to, &route)));
    }

    #[test]
    fn two_channels_of_a_slack_workspace_are_two_chats() {
        let route = Route { channel: "slack".into(), to: "team:T1:channel:C2".into(), ..Route::default() };
        assert!(["C2", "slack:channel:team:T1:channel:C2"].iter().all(|to| reaches(to, &route)));
        assert!(!reaches("team:T1:channel:C3", &route));
    }
}
