//! What the phone says that a gateway's chat does not. Nobody listens there, so nothing offers a button or a command.

use planrail_core::plan::{Attendance, Doing, Phase, Plan};
use planrail_core::text::brief;
use planrail_core::view::{Card, PlanView, Standing};

use crate::service::Outcome;

const NAME_CHARS: usize = 40;
const TITLE_CHARS: usize = 140;

/// `card` as the phone shows it. A card that a content filter has refused has none of the user's `words`.
pub fn card(card: &Card, view: &PlanView, has_words: bool) -> Card {
    let origin = Some(origin(view.plan)).filter(|origin| has_words && !origin.is_empty());
    let footer = origin.into_iter().chain(card.footer.clone()).reduce(|origin, rest| format!("{origin} · {rest}"));
    let notice = reworded(view).filter(|_| has_words).or_else(|| card.notice.clone());
    Card { buttons: Vec::new(), notice, footer, ..card.clone() }
}

/// A lock screen shows little more than the first line.
pub fn notice(view: &PlanView) -> String {
    let (title, label) = (brief(&view.plan.title, TITLE_CHARS), view.standing.label(view.language));
    let (mark, news) = match view.standing {
        Standing::Completed => ("✅", format!("{label} · {}", view.progress())),
        standing if standing.has_ended() => ("⏹", format!("{label} · {}", view.progress())),
        _ => ("🔔", reworded(view).or_else(|| view.notice()).unwrap_or_else(|| label.to_owned())),
    };
    format!("{mark} {title}\n{news}\n{}", origin(view.plan))
}

/// "shop · claude-code": the last part of the project's folder, and the agent.
pub fn origin(plan: &Plan) -> String {
    let project = plan.project().map(|folder| folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy());
    let names = project.as_deref().into_iter().chain([plan.source.as_str()]).map(|name| brief(name, NAME_CHARS));
    Vec::from_iter(names.filter(|name| !name.is_empty())).join(" · ")
}

/// In place of a notice that tells the reader to press or to write.
fn reworded(view: &PlanView) -> Option<String> {
    let plan = view.plan;
    let is_asking = matches!(plan.attendance(), Some(Attendance::Present(Doing::Asking(_))));
    let needs_approval = plan.phase == Phase::Open && !plan.awaiting_approval().is_empty();
    let offers_controls = match view.standing {
        Standing::Proposed | Standing::Stalled | Standing::NeedsDecision => true,
        Standing::Waiting => matches!(&plan.phase, Phase::Waiting { question } if question.is_empty()),
        _ => false,
    };
    let rest = view.language.pick(". The agent waits for you at the computer.", "：智能体在电脑上等你");
    (offers_controls && !is_asking && !needs_approval).then(|| format!("{}{rest}", view.standing.label(view.language)))
}

/// For `doctor`, where the fix for a gateway's card does not apply.
pub fn fix(outcome: &Outcome) -> Option<&'static str> {
    Some(match outcome {
        Outcome::Unauthorized | Outcome::Expired => {
            "Correct the token. If it is in a variable, restart the agents that have the old one."
        }
        Outcome::Failed | Outcome::Lost => {
            "Check the network. If it takes a proxy, set `proxy` in config.toml, since agents may not pass theirs on."
        }
        Outcome::Barred => "Let the bot write in that chat, or correct `chat` and `thread` in config.toml.",
        Outcome::Rejected => "The plan's next change tries again. Report this if it stays.",
        Outcome::Filtered => "The service's filter refused the plan's words. Have the agent reword it.",
        _ => return None,
    })
}
