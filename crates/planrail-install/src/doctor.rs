//! What `planrail doctor` says of each terminal agent. It changes none of their files.

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use planrail_core::finding::{Finding, Verdict};
use planrail_core::{Timestamp, view};
use planrail_hooks::Agent;
use planrail_store::Store;

use crate::launch::{HOME_VARIABLE, Launch, Shell};
use crate::place::Place;
use crate::receipt::Receipt;
use crate::{disk, layout, obstacles, setup};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn examine(report: &mut dyn FnMut(Finding)) {
    for place in Agent::ALL.into_iter().filter_map(|agent| Place::of(agent).ok()) {
        let problem = |error| Finding::problem(place.agent.name(), format!("{error:#}"), "Correct the file.");
        findings(&place).unwrap_or_else(|error| vec![problem(error)]).into_iter().for_each(&mut *report);
    }
}

pub fn findings(place: &Place) -> Result<Vec<Finding>> {
    let (name, title) = (place.agent.name(), place.agent.title());
    let Some(receipt) = Receipt::read(place)? else {
        return Ok(if setup::is_installed(place) {
            let text =
                format!("{title} has planrail's hooks from an install elsewhere. Run `planrail install {name}` here");
            vec![Finding::warning(name, text)]
        } else {
            let text = format!("{title} does not have planrail. `planrail install {name}` sets it up");
            Vec::from_iter(place.is_in_use().then(|| Finding::unchecked(name, text)))
        });
    };
    let launch = &receipt.launch;
    let home = launch.home.as_ref().map(|home| format!(", with {HOME_VARIABLE} set to {home}")).unwrap_or_default();
    let again = format!("Run `planrail install {name}{}`{home}.", if launch.observe { " --observe" } else { "" });

    let mut found = Vec::from_iter(binary_fault(name, launch, &again));
    for file in layout::files(place, launch, Shell::NATIVE) {
        let path = file.path.display();
        let lacking = file.lacks(disk::read(&file.path)?.as_deref()).with_context(|| format!("cannot read {path}"))?;
        if !lacking.is_empty() {
            found.push(Finding::problem(name, format!("missing or changed in {path}: {}", lacking.join(", ")), &again));
        }
    }
    if !found.iter().any(is_problem) {
        let mode = if launch.observe { "watch" } else { "watch and steer" };
        found.insert(0, Finding::well(name, format!("set up to {mode} {title}, in {}", place.folder.display())));
    }
    found.extend(obstacles::in_settings(place).into_iter().map(|obstacle| match obstacle.is_total {
        true => Finding::problem(name, obstacle.text, obstacle.fix),
        false => Finding::warning(name, format!("{}. {}", obstacle.text, obstacle.fix)),
    }));
    found.extend(other_store(name, launch));
    found.extend(firing(place, &receipt));
    Ok(found)
}

fn is_problem(finding: &Finding) -> bool {
    matches!(finding.verdict, Verdict::Problem { .. })
}

/// The hooks hide such a fault from the agent, so it shows only here.
fn binary_fault(name: &str, Launch { binary, .. }: &Launch, again: &str) -> Option<Finding> {
    let run = |arguments: &[&str]| Command::new(binary).args(arguments).stdin(Stdio::null()).output();
    let problem = |fault: String| Some(Finding::problem(name, format!("its hooks run {binary}, which {fault}"), again));
    match run(&["hook", "--help"]) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => problem("is gone".to_owned()),
        Err(error) => problem(format!("cannot start: {error}")),
        Ok(output) if !output.status.success() => problem(format!("is too old or broken ({})", output.status)),
        Ok(_) => {
            let printed = String::from_utf8(run(&["--version"]).ok()?.stdout).ok()?;
            let version = printed.trim().strip_prefix("planrail ").filter(|version| *version != VERSION)?;
            Some(Finding::warning(name, format!("its hooks run planrail {version}, but this is {VERSION}. {again}")))
        }
    }
}

fn other_store(name: &str, launch: &Launch) -> Option<Finding> {
    let theirs = PathBuf::from(launch.home.as_ref()?);
    let text =
        format!("its plans are in {}. Set {HOME_VARIABLE} to that, for this shell to see them", theirs.display());
    (path::absolute(planrail_store::home().ok()?).ok()? != theirs).then(|| Finding::warning(name, text))
}

fn firing(place: &Place, receipt: &Receipt) -> Vec<Finding> {
    let (name, title) = (place.agent.name(), place.agent.title());
    let fired = match last_fired(place.agent, &receipt.launch) {
        Ok(fired) => fired,
        Err(error) => return vec![Finding::unchecked(name, format!("cannot tell whether its hooks fire: {error}"))],
    };
    let ago = |then| view::duration(planrail_store::now().since(then));
    let since_install = fired.filter(|fired| *fired >= receipt.changed_at);
    let mut found = Vec::from_iter(
        since_install.map(|then| Finding::well(name, format!("its hooks last fired {} ago", ago(then)))),
    );
    let unreviewed = obstacles::unreviewed_by_codex(place);
    if !unreviewed.is_empty() {
        let text = format!("Codex skips the hooks that you have not trusted: {}", unreviewed.join(", "));
        found.push(Finding::warning(name, format!("{text}. Start `codex`, type /hooks, and trust planrail's")));
    } else if since_install.is_none() {
        let text = format!(
            "no hook has fired since the install, {} ago. Send a prompt in a new {title} session",
            ago(receipt.changed_at)
        );
        let consent = obstacles::consent(place.agent).map(|consent| format!(". {}", consent.trim_end_matches('.')));
        found.push(Finding::warning(name, text + &consent.unwrap_or_default()));
    }
    found
}

fn last_fired(agent: Agent, launch: &Launch) -> planrail_store::Result<Option<Timestamp>> {
    let store = match &launch.home {
        Some(home) => Store::open(Path::new(home))?,
        None => Store::open_default()?,
    };
    planrail_hooks::last_fired(&store, agent)
}
