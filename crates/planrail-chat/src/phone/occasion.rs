//! The occasions for a notice: a plan needs the user, or has ended.

use std::time::Duration;

use planrail_core::plan::{Attendance, Doing, Language, Phase, Plan};
use planrail_core::view::{PlanView, Standing};
use planrail_core::{PlanId, Timestamp};

use super::words;

pub const END: &str = "end";
const INTERRUPTION: &str = "interruption";
/// An agent that finishes its list and adds to it at once has not ended.
const END_DELAY: Duration = Duration::from_secs(3);

pub struct Occasion {
    /// The same for as long as the occasion lasts, which gets one notice.
    pub key: String,
    /// Its text, and how long the occasion must last first. `None` while it is not the thing to say.
    pub notice: Option<(String, Duration)>,
}

/// Those that last now. `asking_since` tells one prompt of the agent's from the next.
pub fn all(view: &PlanView, asking_since: Option<Timestamp>, delay: Duration) -> Vec<Occasion> {
    let plan = view.plan;
    let occasion = |key: String, is_to_be_said: bool, delay| Occasion {
        key,
        notice: is_to_be_said.then(|| (words::notice(view), delay)),
    };
    let end = (!plan.is_active()).then(|| occasion(END.into(), view.standing.has_ended(), delay.min(END_DELAY)));
    if view.standing.has_ended() {
        return Vec::from_iter(end);
    }
    let is_interrupted = view.standing == Standing::Interrupted;
    let is_working = plan.attendance() == Some(&Attendance::Present(Doing::Working));
    // A prompt that comes while the agent's question stands is the same wait.
    let is_questioning = matches!(plan.phase, Phase::Waiting { .. });
    let prompt = asking_since.filter(|_| !is_questioning && !is_interrupted);
    let need = need_of(plan).map(|key| {
        // An agent at work may yet find its way round a step that has failed.
        let may_pass = is_working && view.standing == Standing::NeedsDecision;
        occasion(key, !is_interrupted && prompt.is_none() && !may_pass, delay)
    });
    let prompt = prompt.map(|since| occasion(format!("prompt {}", since.0), true, delay));
    let interruption = is_interrupted.then(|| occasion(INTERRUPTION.into(), true, delay));
    [end, need, prompt, interruption].into_iter().flatten().collect()
}

/// The key of what the plan itself needs of the user, whatever its agent is doing. A pause is the user's own doing.
fn need_of(plan: &Plan) -> Option<String> {
    let mut plan = plan.clone().without_attendance();
    plan.display.language = Some(Language::En);
    let view = PlanView::new(&plan, plan.updated_at);
    let need = view.notice().filter(|_| !matches!(view.standing, Standing::Paused | Standing::Interrupted))?;
    Some(PlanId::derive(&[&need]).to_string())
}
