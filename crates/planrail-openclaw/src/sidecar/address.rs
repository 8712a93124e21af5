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
    let account = |route: &Route| route.account.clone().unwrap_or_else(|| "default".to_owned());
    one.channel == other.channel && account(one) == account(other) && thread(one) == thread(other) && is_there
}

/// Nobody is in it but the person who asked.
pub fn is_direct(route: &Route) -> bool {
    route.requester.as_ref().is_some_and(|person| id(&route.to, route).eq_ignore_ascii_case(person))
}

/// `-100` of `telegram:group:-100:topic:7`.
fn id<'a>(address: &'a str, route: &Route) -> &'a str {
    address.trim().split(':').find(|part| *part != route.channel && !KINDS.contains(part)).unwrap_or(address)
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
}
