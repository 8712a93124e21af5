//! Everything that planrail writes into a prompt. Titles, items and results go in through [`quote`], as data.

mod brief;
mod directive;
mod outcomes;
pub(crate) mod record;
pub(crate) mod refusal;

pub(crate) use brief::worker_brief;
pub(crate) use directive::{Audience, Directive, Dispatch, Pause, Voice, outdated};

use crate::ItemId;
use crate::host::Host;
use crate::plan::{Phase, Plan, Reason, StopReason};
use crate::schedule::{Objection, Revised};
use crate::text::{list, name, quote};
use crate::write::{as_it_was, ready_next};

/// For every agent, on every turn. It never changes, so it belongs where the provider caches the prompt.
pub const RULES: &str = "<follow_through>
Act in this turn: nothing happens after it ends. Work for later needs a plan, a subagent or a scheduled job. \
Report results, not intentions. If you cannot do something, say so.
</follow_through>";

pub(crate) const WAIT_IN_TURN: &str = "No turn follows this one, so do not end it yet: call plan_write with only the \
title and wait: true. It returns when there is a result or something to decide.";

pub(crate) fn report_recorded(host: &Host) -> String {
    let reply = if host.abilities.agent_leads { "your result in full" } else { "one line" };
    format!("Recorded. End your turn now, with {reply} as your reply.")
}

/// For an agent whose own todo list has just become a plan.
pub(crate) fn list_followed(host: &Host, title: &str, remarks: &str) -> String {
    let plan = format!("The person watches your todo list live, as plan {}.", quote(title, 200));
    format!("<plan_reminder>{plan} {}</plan_reminder>\n{remarks}", host.wording.working_alone).trim_end().to_owned()
}

/// For a session that begins where another has left a plan.
pub fn left_behind(plan: &Plan) -> String {
    format!(
        "An earlier session here left plan {} at {}/{} done: only if the person asks to go on with it, call plan_write with \
         that title and resume: true.",
        quote(&plan.title, 200),
        plan.completed(),
        plan.items.len()
    )
}

pub(crate) fn nothing_to_do(host: &Host) -> String {
    format!(
        "<orchestration_directive>\nThe person has had every result, and no plan needs anything. {}.\n\
         </orchestration_directive>",
        capitalized(host.wording.stay_silent)
    )
}

/// It ends every nudge.
const NO_CONSENT: &str = "This is from planrail, and is not the person's consent to anything. If they have to answer, \
act or agree first, start nothing: ask them, and set waitingFor in plan_write if you have a plan.";

/// For a draft that is sent back.
pub(crate) fn nudge(reason: Reason, host: &Host) -> String {
    format!("{}\n{NO_CONSENT}", complaint(reason, host))
}

/// What a nudge tells the agent, beyond how its plans stand.
fn complaint(reason: Reason, host: &Host) -> String {
    match reason {
        Reason::EmptyPromise => "You said that you would do this, but nothing is running or scheduled. Do it now with \
             your tools, and give the result. If you cannot, say why. Do not promise again."
            .to_owned(),
        Reason::NeedlessQuestion => {
            "The person has already asked for this plan, so do not ask whether to go on. Start the next item now."
                .to_owned()
        }
        Reason::Abandoned => format!(
            "Your last turn ended with open items and nothing running. Go on now, or mark what is done, or cancel what \
             will not be done. If they already have your answer, do not repeat it: update the plan and {}.",
            host.wording.stay_silent
        ),
        Reason::Restart => format!("{} Go on from how the plan stands.", host.wording.restarted),
        Reason::WorkerEnded | Reason::WorkerStalled | Reason::Command | Reason::ResultOwed => String::new(),
    }
}

/// `request` is what a promise was about.
pub(crate) fn wake(host: &Host, reason: Option<Reason>, request: Option<&str>) -> String {
    let complaint = reason.map(|reason| complaint(reason, host)).unwrap_or_default();
    let request = request.map(|text| format!("The person had asked: {}", quote(text, 1_000)));
    let lines = [host.wording.woken, &complaint, request.as_deref().unwrap_or_default(), NO_CONSENT];
    let lines: Vec<&str> = lines.into_iter().filter(|line| !line.is_empty()).collect();
    let text = lines.join("\n");
    if host.abilities.shows_card { format!("<planrail_wake>\n{text}\n</planrail_wake>") } else { text }
}

pub(crate) fn just_finished(plan: &Plan) -> String {
    format!(
        "<plan_reminder>Plan {} has finished. If the person finds one of its results wrong, call plan_write with that \
         item's redo, so that the plan stays true.</plan_reminder>",
        quote(&plan.title, 200)
    )
}

pub(crate) fn also_open<'a>(plans: impl Iterator<Item = &'a Plan>) -> Option<String> {
    let titles: Vec<String> = plans.map(|plan| quote(&plan.title, 60)).collect();
    (!titles.is_empty()).then(|| format!("Also open: {}.", list(titles.into_iter(), 20)))
}

/// The first lines of a write's result.
pub(crate) fn written(plan: &Plan, revised: &Revised) -> Vec<String> {
    let ready =
        ready_next(plan, revised.applied.diff.as_ref()).filter(|_| matches!(plan.phase, Phase::Open | Phase::Stalled));
    let remarks = remarks(revised);
    // "Do not write it again" would contradict a remark that says how to.
    let is_turned_down = revised.applied.diff.is_none() && revised.applied.kept.is_empty() && !remarks.is_empty();
    let head = if is_turned_down { as_it_was(plan) } else { revised.applied.changes(plan) };
    [head].into_iter().chain(remarks).chain(ready).collect()
}

/// What of a write was not taken as it stood.
pub(crate) fn remarks(revised: &Revised) -> Vec<String> {
    let corrections = revised.corrections.iter().map(|it| {
        let why = match &it.why {
            Objection::Plain(why) => (*why).to_owned(),
            Objection::Unproven { check, why } => refusal::unproven(check, *why),
        };
        format!("{} stays {}: {why}.", name(&it.item), it.status.as_str())
    });
    let about = |items: &[ItemId], what: &str| {
        (!items.is_empty()).then(|| format!("{}: {what}", list(items.iter().map(|item| name(item)), 20)))
    };
    let edits = [
        about(
            &revised.kept_words,
            "the new words were not taken, since the work was done under the old. To have it done under the new, send them with redo.",
        ),
        about(
            &revised.kept_approved_words,
            "the new words were not taken, since it has begun and they are not approved. To change it, set it to failed, and then to pending with the new words.",
        ),
        about(
            &revised.not_redone,
            "redo is only for a completed item. To change a running one, edit its agentTask. To retry a failed one, set it to pending.",
        ),
        about(&revised.not_kept, "not kept yet. Decide when what it was built on has been done again."),
        about(
            &revised.redirected,
            "its worker is told of the change before its next step. If it ends first, the item runs again.",
        ),
    ];
    let corrections = Some(list(corrections, 20).replace("., ", ".\n")).filter(|lines| !lines.is_empty());
    corrections.into_iter().chain(edits.into_iter().flatten()).collect()
}

pub(crate) fn stopped_for_requester(plan: &Plan) -> String {
    let advice = "Leave it, unless they now ask for it: then set the items to do back to pending with plan_write.";
    stopped_block(plan, &format!("{advice}\n{}", record::items(plan)))
}

pub(crate) fn stopped_for_bystander(plan: &Plan) -> String {
    stopped_block(plan, "Leave it: somebody else asked for it, and only they can bring it back.")
}

pub(crate) fn stopped(plan: &Plan, host: &Host) -> String {
    let advice = "Do not resume it, spawn for it or pass on its workers' results. If this turn is about that plan,";
    stopped_block(plan, &format!("{advice} {}.", host.wording.stay_silent))
}

fn stopped_block(plan: &Plan, advice: &str) -> String {
    let by = if plan.phase == (Phase::Stopped { reason: StopReason::Agent }) { "You" } else { "The person" };
    format!("<plan_stopped>\n{by} stopped plan {}. {advice}\n</plan_stopped>", quote(&plan.title, 200))
}

fn capitalized(words: &str) -> String {
    let mut chars = words.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}
