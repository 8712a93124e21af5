//! What `planrail doctor` says of the phone. Nothing here writes in the chat.

use std::time::Duration;

use planrail_chat::Probe;
use planrail_chat::phone::{Chat, Phone, unseen_plans};
use planrail_core::Timestamp;
use planrail_core::finding::Finding;
use planrail_core::view::duration;
use planrail_store::Store;

use super::Problem;
use super::config::{self, Config};
use super::desk::{Desk, Party};

const SUBJECT: &str = "phone";
/// Trouble that has not come back for this long is no longer a problem.
const RECENT: Duration = Duration::from_secs(24 * 60 * 60);

pub fn examine(report: &mut dyn FnMut(Finding)) {
    // The store's own check reports a home that cannot be found, and a store that cannot be read.
    let Ok(desk) = Desk::find() else { return };
    let config = match config::read(&desk) {
        Ok(Some(config)) => config,
        Ok(None) => {
            let text = format!("off. [phone] in {} sends plans' cards to a chat", desk.config().display());
            return report(Finding::unchecked(SUBJECT, text));
        }
        Err(problem) => return report(problem.into()),
    };
    let now = planrail_store::now();
    // What went wrong under an earlier config says nothing of this one.
    let age =
        |at: Timestamp| Some(now.since(at)).filter(|age| *age < RECENT && at >= config.wishes.since).map(duration);
    let phone = match config.phone() {
        Ok(phone) => phone,
        Err(problem) => return report(problem.into()),
    };
    let works = examine_service(&phone, &config.chat, report);
    exposure(&config).into_iter().for_each(&mut *report);
    let store = Store::open(&desk.home).ok();
    store.iter().for_each(|store| examine_deliveries(&desk, store, &phone, works, &age, report));
    // A process that cannot start a courier does no harm while another can, as an agent's hooks do for its plan tools.
    let is_left_undone =
        store.is_none_or(|store| unseen_plans(&store, &phone, now).is_ok_and(|plans| !plans.is_empty()));
    for party in Party::ALL {
        let Some((at, Problem { text, fix })) = desk.trouble(party) else { continue };
        let Some(age) = age(at.into()) else { continue };
        let (what, is_problem) = match party {
            Party::Hook => ("an agent's hook could start no courier", is_left_undone),
            Party::Server => ("`planrail mcp` or `planrail acp` could start no courier", is_left_undone),
            Party::Courier => ("the courier failed", true),
        };
        report(match is_problem {
            true => Finding::problem(SUBJECT, format!("{what} {age} ago: {text}"), fix),
            false => Finding::warning(SUBJECT, format!("{what} {age} ago: {text}. No plan has been missed. {fix}")),
        });
    }
}

impl From<Problem> for Finding {
    fn from(Problem { text, fix }: Problem) -> Finding {
        Finding::problem(SUBJECT, text, fix)
    }
}

/// Returns whether the service takes the token.
fn examine_service(phone: &Phone, chat: &Chat, report: &mut dyn FnMut(Finding)) -> bool {
    let probe = phone.probe().unwrap_or_else(|missing| Probe::Refused(missing.to_string()));
    report(match &probe {
        Probe::Refused(why) => {
            let fix = match chat.needs_app_id() {
                true => "Correct `app_id`, or the app's secret, which is the token.",
                false => "Copy the bot's token again from the service, and check `service`.",
            };
            Finding::problem(SUBJECT, format!("{chat}: the token was refused ({why})"), fix)
        }
        Probe::Unanswered(why) => Finding::problem(
            SUBJECT,
            format!("{chat}: the service could not be asked ({why})"),
            "Check the network, and `proxy` and `api_url` in config.toml.",
        ),
        Probe::Accepted => match phone.probe_chat() {
            Some(Ok(true)) => Finding::well(SUBJECT, format!("{chat}: the token works, and the bot finds the chat")),
            Some(Ok(false)) => Finding::problem(
                SUBJECT,
                format!("{chat}: the token works, but the bot does not find the chat"),
                format!("Correct `chat` in config.toml, or {}.", chat.how_to_admit()),
            ),
            Some(Err(why)) => {
                Finding::well(SUBJECT, format!("{chat}: the token works. The chat could not be looked up ({why})"))
            }
            None => Finding::well(SUBJECT, format!("{chat}: the token works. Only a card can try a direct chat")),
        },
    });
    probe == Probe::Accepted
}

/// A failure of the whole account is settled once the service answers, unless cards still wait: then the courier's
/// surroundings differ from this shell's.
fn examine_deliveries(
    desk: &Desk,
    store: &Store,
    phone: &Phone,
    works: bool,
    age: &dyn Fn(Timestamp) -> Option<String>,
    report: &mut dyn FnMut(Finding),
) {
    let ledger = phone.ledger(store).unwrap_or_default();
    let waiting = store.due_phone_cards().map_or(0, |cards| cards.len());
    for trouble in ledger.troubles().filter(|trouble| trouble.chat.is_some() || (works && waiting > 0)) {
        let finding =
            |age| Finding::problem(SUBJECT, format!("a card failed {age} ago ({})", trouble.text), &trouble.fix);
        age(trouble.at).map(finding).into_iter().for_each(&mut *report);
    }
    if waiting > 0 && !desk.has_courier() {
        let text =
            format!("cards that wait: {waiting}. They go with the next change of a plan, or with `planrail courier`");
        report(Finding::warning(SUBJECT, text));
    }
}

#[cfg(unix)]
fn exposure(config: &Config) -> Option<Finding> {
    use std::os::unix::fs::PermissionsExt;
    let path = config.token.file.as_ref()?;
    let lets_others =
        |path: &std::path::Path, bits| path.metadata().is_ok_and(|it| it.permissions().mode() & bits != 0);
    let is_exposed = lets_others(path, 0o044) && path.ancestors().skip(1).all(|folder| lets_others(folder, 0o011));
    let text = format!("other users can read the token. Run chmod 600 on {}", path.display());
    is_exposed.then(|| Finding::warning(SUBJECT, text))
}

#[cfg(not(unix))]
fn exposure(_: &Config) -> Option<Finding> {
    None
}
