//! Each chat account: its credentials, its buttons, and how its last cards went.

use std::time::Duration;

use planrail_chat::{Accounts, Ledger, Missing, Presses, Probe, Trouble, probe, probe_presses};
use planrail_core::Timestamp;
use planrail_core::view::duration;
use planrail_store::Store;
use serde_json::Value;

use super::Finding;

/// A chat that the bot was removed from on purpose must not fail the check for ever.
const RECENT: Duration = Duration::from_secs(24 * 60 * 60);

pub fn examine(gateway: &Value, report: &mut dyn FnMut(Finding)) {
    let (channels, now) = (&gateway["channels"], planrail_store::now());
    let accounts = Accounts::read(channels);
    // The store's own check reports what is wrong with it.
    let store = Store::open_default().ok();
    // A token in this shell's environment does not mean that the gateway uses the channel.
    let used: Vec<_> = accounts.list().filter(|(channel, ..)| channels[channel].is_object()).collect();
    if used.is_empty() {
        report(Finding::unchecked("cards", "the gateway has no Telegram, Feishu, Slack or Discord account"));
    }
    for (channel, id, _) in used {
        let ledger = store.as_ref().and_then(|store| Ledger::load(store, channel, id).ok()).unwrap_or_default();
        let probe = probe(&accounts, channel, id);
        report(credentials(channel, id, &probe, ledger.ticks_this_month(now)));
        if let Some(advice) = accounts.advice(channel, id) {
            report(Finding::unchecked(channel, format!("account {id}: {advice}")));
        }
        if let Some(answer) = (probe == Ok(Probe::Accepted)).then(|| probe_presses(&accounts, channel, id)).flatten() {
            report(presses(channel, id, &answer));
        }
        let works = probe == Ok(Probe::Accepted) && !ledger.is_quota_gone(now);
        ledger.troubles().for_each(|trouble| report(delivery(channel, id, trouble, works, now)));
    }
}

fn credentials(channel: &str, id: &str, probe: &Result<Probe, Missing>, ticks: u32) -> Finding {
    let setting =
        if id == "default" { format!("channels.{channel}") } else { format!("channels.{channel}.accounts.{id}") };
    let (say, correct) =
        (|text: &str| format!("account {id}: {text}"), format!("Correct {setting} in the gateway's config."));
    match probe {
        Ok(Probe::Accepted) if ticks > 0 => {
            Finding::well(channel, say(&format!("its credentials work. Live-line edits this month: {ticks}")))
        }
        Ok(Probe::Accepted) => Finding::well(channel, say("its credentials work")),
        Ok(Probe::Refused(why)) => {
            Finding::problem(channel, say(&format!("its credentials were refused ({why})")), correct)
        }
        Ok(Probe::Unanswered(why)) => {
            let fix = format!("Check the network, and the address and proxy in {setting}.");
            Finding::problem(channel, say(&format!("the service could not be asked ({why})")), fix)
        }
        Err(missing @ Missing::Reference(_)) => Finding::unchecked(channel, say(&missing.to_string())),
        Err(missing @ Missing::Setting(_)) if id == "default" && channel != "feishu" => {
            Finding::unchecked(channel, say(&format!("{missing}. The gateway may have it in its own environment")))
        }
        Err(missing) => Finding::problem(channel, say(&missing.to_string()), correct),
    }
}

/// Only Feishu tells. Without the subscription, a press shows its error 200340.
fn presses(channel: &str, id: &str, answer: &Presses) -> Finding {
    let say = |text: &str| format!("account {id}: {text}");
    match answer {
        Presses::Sent => Finding::well(channel, say("the app subscribes to presses of buttons")),
        Presses::Untold(why) => Finding::unchecked(
            channel,
            say(&format!("buttons need the app's card.action.trigger callback, which could not be looked up ({why})")),
        ),
        _ => Finding::problem(
            channel,
            say("the app does not subscribe to presses, so buttons fail with error 200340"),
            "Add the callback card.action.trigger in the developer console, and publish the app. /plan works without it.",
        ),
    }
}

/// `works` says that the account has just answered, which settles a failure of the whole account.
fn delivery(channel: &str, id: &str, trouble: &Trouble, works: bool, now: Timestamp) -> Finding {
    let age = now.since(trouble.at);
    let place = trouble.chat.as_ref().map(|chat| format!(" in chat {chat}")).unwrap_or_default();
    let text = format!("account {id}: a card failed{place} {} ago ({})", duration(age), trouble.text);
    match age > RECENT || (works && trouble.chat.is_none()) {
        true => Finding::well(channel, text),
        false => Finding::problem(channel, text, &trouble.fix),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::Verdict;

    #[test]
    fn only_what_this_shell_can_see_is_a_problem() {
        let verdict = |channel, id, probe| credentials(channel, id, &probe, 0).verdict;
        let fix = "Correct channels.slack.accounts.ops in the gateway's config.".to_owned();
        assert!(verdict("slack", "ops", Err(Missing::Setting("botToken"))) == Verdict::Problem { fix: fix.clone() });
        assert!(verdict("slack", "ops", Ok(Probe::Refused("invalid_auth".into()))) == Verdict::Problem { fix });
        assert!(verdict("slack", "default", Err(Missing::Setting("botToken"))) == Verdict::Unchecked);
        assert!(verdict("feishu", "ops", Err(Missing::Reference("appSecret"))) == Verdict::Unchecked);
    }

    #[test]
    fn buttons_are_a_problem_only_when_feishu_says_so() {
        let finding = |answer| presses("feishu", "default", &answer);
        assert!(
            matches!(finding(Presses::NotSent).verdict, Verdict::Problem { fix } if fix.contains("card.action.trigger"))
        );
        assert!(finding(Presses::Untold("99991672".into())).verdict == Verdict::Unchecked);
        assert!(finding(Presses::Sent).verdict == Verdict::Well);
    }

    #[test]
    fn a_failure_counts_until_it_is_settled_or_a_day_old() {
        let is_problem = |chat: Option<&str>, works, age| {
            let trouble =
                Trouble { at: Timestamp(0), chat: chat.map(Into::into), text: "403".into(), fix: "Fix.".into() };
            delivery("telegram", "default", &trouble, works, Timestamp(0) + age).verdict != Verdict::Well
        };
        assert!(is_problem(Some("-100"), true, RECENT) && is_problem(None, false, RECENT));
        assert!(!is_problem(Some("-100"), true, 2 * RECENT) && !is_problem(None, true, RECENT));
    }
}
