//! A card has buttons only where a press would arrive.

use planrail_core::plan::Route;
use serde_json::{Value, json};

use super::rig::{Rig, pass, route};

const DIRECT: u32 = 1;
const GROUP: u32 = 2;

/// What the card of `U7` offers for Pause, with these settings of the channel.
async fn offer(channel: &str, chat: u32, settings: &Value) -> &'static str {
    let rig = Rig::new();
    rig.configure(|channels| channels[channel].as_object_mut().unwrap().extend(settings.as_object().unwrap().clone()));
    let plan = rig.start("Fix it", Route { requester: Some("U7".into()), ..route(channel, chat) }, 2);
    rig.run(pass(2)).await;
    let card = rig.only_message();
    let has = |text: &str| card.text().contains(text);
    match (has("[Pause]"), has(&format!("/plan pause {}", plan.id)), has("Mention me") || has("as a reply")) {
        (true, false, false) => "button",
        (false, true, false) => "command",
        (false, true, true) => "hinted",
        _ => panic!("{}", card.text()),
    }
}

async fn assert_offers(channel: &str, cases: &[(Value, [&str; 2])]) {
    for (settings, wanted) in cases {
        assert_eq!(
            [offer(channel, DIRECT, settings).await, offer(channel, GROUP, settings).await],
            *wanted,
            "{settings}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn telegram_follows_the_gateway_s_inline_buttons_setting() {
    let scope = |scope: &str| json!({"capabilities": {"inlineButtons": scope}});
    let own =
        |own: Value| json!({"capabilities": {"inlineButtons": "off"}, "accounts": {"default": {"capabilities": own}}});
    let cases = [
        (json!({}), ["button", "button"]),
        (scope("allowlist"), ["button", "button"]),
        (scope("off"), ["command", "command"]),
        (scope(" DM "), ["button", "command"]),
        (scope("group"), ["command", "button"]),
        (json!({"capabilities": []}), ["button", "button"]),
        (json!({"capabilities": ["other"]}), ["command", "command"]),
        (own(json!(["inlineButtons"])), ["button", "button"]),
        (own(json!([])), ["command", "command"]),
    ];
    assert_offers("telegram", &cases).await;
}

#[tokio::test(start_paused = true)]
async fn slack_has_buttons_unless_the_gateway_is_sure_to_refuse_the_requester() {
    let cases = [
        (json!({}), ["button", "button"]),
        (json!({"mode": "relay"}), ["hinted", "hinted"]),
        (json!({"allowFrom": ["U8", "slack:U9"]}), ["button", "hinted"]),
        (json!({"allowFrom": ["U8", "user:U7"]}), ["button", "button"]),
        (json!({"allowFrom": ["U8", "*"]}), ["button", "button"]),
        (json!({"allowFrom": ["accessGroup:ops"]}), ["button", "button"]),
        (json!({"allowFrom": ["U8"], "channels": {"C2": {"users": ["U7"]}}}), ["button", "button"]),
    ];
    assert_offers("slack", &cases).await;
}

#[tokio::test(start_paused = true)]
async fn discord_has_commands_and_says_how_to_send_them_in_a_channel() {
    assert_offers("discord", &[(json!({}), ["command", "hinted"])]).await;
}
