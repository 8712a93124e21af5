//! The same rules on a host with other words, other abilities, or a clock that is set.

use planrail_core::host::{self, Host, Tool, ToolKind};
use planrail_core::steer::{Event, Origin, Reply, Spawn};
use planrail_core::view::Standing;

use crate::rig::*;

fn on(change: impl FnOnce(&mut Host)) -> Rig {
    let mut rig = Rig::new();
    change(&mut rig.host);
    rig.restart();
    rig
}

#[test]
fn a_host_words_the_directive() {
    let mut rig = on(|host| {
        (host.name, host.wording.spawn_tool, host.wording.stay_silent) = ("terminal", "Agent", "say nothing");
        host.wording.woken = "Your work is not done.";
    })
    .told_to_go("a b");
    let mut texts = vec![rig.tool("exec").unwrap_err()];
    rig.say("");
    texts.push(rig.woken());
    says!(texts.concat(), "Call Agent", "say nothing", "Your work is not done."; not "sessions_spawn", "NO_REPLY", "heartbeat");
    assert_eq!(rig.plan().source, "terminal");
}

#[test]
fn a_tools_kind_counts_and_not_its_name() {
    for (kind, is_sent_back) in [(ToolKind::Looks, true), (ToolKind::Works, false)] {
        let mut rig = Rig::new();
        rig.person("Please check the logs for errors.");
        let tool = Tool::new("exec".into(), kind);
        rig.step(host::Event::ToolCalled { run: rig.run(), call: "1".into(), tool: tool.clone() });
        rig.step(host::Event::ToolReturned { call: "1".into(), tool, succeeded: true });
        assert_eq!(rig.draft("Got it, I'll check the logs now.").is_err(), is_sent_back);
    }
}

#[test]
fn a_host_is_asked_for_nothing_that_it_cannot_do() {
    let mut rig = on(|host| host.abilities.rewrites_calls = false).planned("a b");
    let spawn = Spawn { call: "call".into(), label: "a".into(), task: "Go".into() };
    assert_eq!(rig.send(Event::SpawnAsked { run: rig.run(), spawn }), Reply::None);

    let mut rig = on(|host| host.abilities.sends_drafts_back = false).planned("a b");
    rig.draft("Shall I continue?").unwrap();
    rig.say("Shall I continue?");
    says!(rig.woken(), "do not ask whether to go on");

    let mut rig = on(|host| host.abilities.wakes = false).planned("a b:a").running("a");
    rig.finish("a1");
    rig.turn(Origin::Announce);
    rig.say("Got it, I'll start on b now.");
    rig.is_left_alone();
    assert_eq!(rig.standing(), Standing::Stalled);
}

#[test]
fn no_wait_depends_on_the_wall_clock() {
    let hour = HOUR as i64 * 1000;
    for (by, announced) in [(-hour, true), (-hour, false), (48 * hour, true)] {
        let mut rig = Rig::new().planned("a b c:a").running("a b");
        rig.finish("a1");
        rig.now.0 += by;
        match announced {
            true => rig.session.clock_moved(by),
            false => rig.restart_sidecar(),
        }
        rig.wait(10);
        assert_eq!((rig.wakes.len(), rig.execution("b1").remark), (0, None), "{by}");
        says!(rig.woken(), "Ready:\n- c");
    }
}
