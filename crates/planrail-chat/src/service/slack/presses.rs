//! Whose presses the gateway's Slack plugin passes on, by an account's settings.

use serde_json::Value;

/// `member` is who would press in a channel. Where the settings leave a doubt, they arrive.
pub fn arrive(settings: &Value, member: Option<&str>) -> bool {
    !is_relayed(settings) && member.is_none_or(|member| !is_left_out(settings, member))
}

pub fn advice(settings: &Value) -> String {
    let interactivity = "buttons need Interactivity turned on in the Slack app";
    match is_relayed(settings) {
        true => "a relay passes on no presses, so cards show commands".to_owned(),
        false if allowed(settings).is_empty() => interactivity.to_owned(),
        false => format!(
            "{interactivity}. In a channel the gateway refuses a press from outside allowFrom and the channel's users, \
             and its refusal replaces the card until the next change"
        ),
    }
}

fn is_relayed(settings: &Value) -> bool {
    settings["mode"] == "relay"
}

/// Anybody may write in an open channel, but once `allowFrom` names people, only they and the channel's `users` may press.
fn is_left_out(settings: &Value, member: &str) -> bool {
    let channels = settings["channels"].as_object().into_iter().flatten();
    let users = channels.flat_map(|(_, channel)| entries(&channel["users"]));
    let allowed = allowed(settings);
    !allowed.is_empty() && allowed.into_iter().chain(users).all(|entry| is_another(entry, member))
}

/// Empty where it lets everybody in.
fn allowed(settings: &Value) -> Vec<&str> {
    let listed: Vec<&str> = entries(&settings["allowFrom"]).collect();
    if listed.contains(&"*") { Vec::new() } else { listed }
}

fn entries(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(|entry| Some(entry.as_str()?.trim()))
}

/// It is surely the id of somebody else. A name or an access group may stand for anybody.
fn is_another(entry: &str, member: &str) -> bool {
    let id = ["slack:", "user:"].iter().fold(entry, |rest, prefix| rest.strip_prefix(prefix).unwrap_or(rest));
    let is_id = id.starts_with(['U', 'W']) && id.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
    is_id && !id.eq_ignore_ascii_case(member)
}
