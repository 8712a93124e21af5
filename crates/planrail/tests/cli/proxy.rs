//! `planrail acp --proxy` as a process, with shell scripts for agents.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use planrail_acp::{Side, transcript};

use crate::home::{Home, assert_has, success};

fn proxy(home: &Home, script: &str) -> Command {
    home.command(&["acp", "--proxy", "--", "sh", "-c", script])
}

/// Starts an agent and reads its first line. Its input stays open for as long as the child is not waited for.
fn started(home: &Home, script: &str) -> (Child, BufReader<ChildStdout>, String) {
    let mut child = proxy(home, script).stdin(Stdio::piped()).spawn().unwrap();
    let (mut output, mut line) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut line).unwrap();
    (child, output, line.trim().to_owned())
}

fn signal(name: &str, pid: impl std::fmt::Display) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).status().unwrap().success());
}

/// Writes what the agent said in a recorded session to `said`, and returns it.
pub fn agents_half(home: &Home, name: &str) -> String {
    let messages = transcript::read(&std::fs::read(crate::replay::transcript(name)).unwrap()[..]).unwrap();
    let said: String = messages.into_iter().filter(|it| it.from == Side::Agent).map(|it| it.line + "\n").collect();
    home.write("said", &said);
    said
}

#[test]
fn bytes_standard_error_and_the_exit_code_are_the_agents() {
    let home = Home::new();
    let bytes: Vec<u8> = (0..400_000_u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let input = std::fs::File::open(home.write("input", &bytes)).unwrap();
    let output = proxy(&home, "cat; printf oops >&2; exit 7").stdin(input).output().unwrap();
    assert!(output.stdout == bytes);
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(7), &b"oops"[..]));
}

#[test]
fn an_agent_that_cannot_start_is_named_with_a_shells_status() {
    let output = Home::new().command(&["acp", "--proxy", "--", "no-such-agent"]).output().unwrap();
    assert_eq!(output.status.code(), Some(127));
    assert_has(&String::from_utf8_lossy(&output.stderr), "cannot start the agent no-such-agent");
}

#[test]
fn the_signal_that_ends_the_agent_ends_the_proxy() {
    for (name, number) in [("TERM", 15), ("KILL", 9), ("PIPE", 13)] {
        let output = proxy(&Home::new(), &format!("echo last; kill -{name} $$")).output().unwrap();
        assert_eq!((output.status.signal(), &output.stdout[..]), (Some(number), &b"last\n"[..]));
    }
}

#[test]
fn a_signal_reaches_the_agent_which_decides() {
    let script = "trap 'echo noted' USR1; trap 'echo bye; exit 3' TERM; echo ready; while :; do sleep 0.05; done";
    let home = Home::new();
    let (mut child, output, _) = started(&home, script);
    let mut lines = output.lines().map(Result::unwrap);
    signal("USR1", child.id());
    assert_eq!(lines.next().unwrap(), "noted");
    signal("TERM", child.id());
    assert_eq!(Vec::from_iter(lines), ["bye"]);
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[cfg(target_os = "linux")]
#[test]
fn killing_the_proxy_kills_an_agent_that_reads_nothing() {
    let home = Home::new();
    let (mut child, _output, pid) = started(&home, "echo $$; exec sleep 600");
    child.kill().unwrap();
    child.wait().unwrap();
    let is_alive = || std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"));
    crate::home::wait_for(|| (!is_alive()).then_some(()));
}

#[cfg(target_os = "linux")]
#[test]
fn in_a_terminal_the_agent_gets_the_terminal() {
    let command = format!("'{}' acp --proxy -- sh -c 'test -t 0 && test -t 1 && echo signed in'", crate::home::BINARY);
    assert_has(
        &success(Home::new().program("script").args(["-qec", &command, "/dev/null"]).output().unwrap()),
        "signed in",
    );
}

#[test]
fn the_proxy_ends_with_the_agent_though_both_pipes_are_held_open() {
    let home = Home::new();
    let (mut child, mut output, left_behind) = started(&home, "sleep 600 & echo $!; printf torn");
    let _input = child.stdin.take();
    assert!(crate::home::wait_for(|| child.try_wait().unwrap()).success());
    signal("KILL", left_behind);
    let mut rest = String::new();
    output.read_to_string(&mut rest).unwrap();
    assert_eq!(rest, "torn");
}

#[test]
fn an_agent_learns_that_the_editor_has_gone_and_the_editor_that_the_agent_is_silent() {
    let home = Home::new();
    let (mut child, output, _) = started(&home, "exec yes");
    drop(output);
    assert_eq!(child.wait().unwrap().signal(), Some(13));

    let (mut child, output, _) = started(&home, "echo ready; exec >&-; read code; exit $code");
    assert_eq!(output.lines().count(), 0);
    child.stdin.take().unwrap().write_all(b"5\n").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(5));
}

#[test]
fn what_passed_is_stored_and_recorded_by_the_time_the_proxy_ends() {
    let home = Home::new();
    let said = agents_half(&home, "qwen-lifecycle.jsonl");
    let file = home.write("old.jsonl", "readable by all");
    assert_eq!(home.run(&["acp", "--proxy", "--record", &file, "--", "cat", "said"]), said);
    assert_eq!(std::fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(std::fs::read_to_string(format!("{file}.1")).unwrap(), "readable by all");
    let replayed = home.json(&["replay", "--json", &file]);
    assert_eq!(home.titles().len(), 2);
    for plan in replayed["plans"].as_array().unwrap() {
        assert_eq!(&home.json(&["show", "--json", plan["id"].as_str().unwrap()]), plan);
    }
}

#[test]
fn a_damaged_store_costs_the_stream_nothing() {
    let home = Home::new();
    let said = agents_half(&home, "qwen-diamond.jsonl");
    home.write("store/planrail.db", "not a database, and long enough to be taken for one".repeat(99));
    let output = proxy(&home, "cat said").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr).matches("plans are not being saved").count(), 1);
    assert_eq!(success(output), said);
}

#[test]
fn the_stream_flows_while_the_store_is_locked() {
    let home = Home::new();
    let said = agents_half(&home, "qwen-diamond.jsonl");
    let held = home.store().write(|_| {
        let (child, output, _) = started(&home, "echo ready; cat said; cat");
        assert_eq!(output.lines().take(said.lines().count()).count(), said.lines().count());
        Ok(child)
    });
    assert!(held.unwrap().wait().unwrap().success());
    assert_eq!(home.titles().len(), 1);
}

/// The cap is on data, and not on address space, of which each thread reserves much.
#[cfg(target_os = "linux")]
#[test]
fn an_endless_message_takes_bounded_memory_everywhere() {
    let home = Home::new();
    let run = |command: &str| {
        let script = format!("ulimit -d 250000; head -c 300000000 /dev/zero | \"$0\" {command}");
        home.program("sh").args(["-c", &script, crate::home::BINARY]).output().unwrap()
    };
    assert_eq!(success(run("acp --proxy -- wc -c")).trim(), "300000000");
    assert_has(&crate::home::failure(run("replay --json /dev/stdin")), "line 1 is over the limit of 64 MiB");
    let refused = run("mcp");
    assert_has(&String::from_utf8_lossy(&refused.stderr), "over the limit of 64 MiB");
    success(refused);
}

#[test]
fn a_session_is_not_resumed_in_another_folder() {
    let (home, project) = (Home::new(), tempfile::TempDir::new().unwrap());
    let new = serde_json::json!({"id": 1, "method": "session/new", "params": {"cwd": project.path()}});
    let agent = r#"read -r line; echo '{"id":1,"result":{"sessionId":"s"}}'
        echo '{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"plan","entries":[{"content":"Read"}]}}}'"#;
    let input = std::fs::File::open(home.write("input", format!("{new}\n"))).unwrap();
    success(proxy(&home, agent).stdin(input).output().unwrap());
    let plan = &home.json(&["ls", "--json"])[0];
    assert_eq!(plan["standing"], "interrupted");
    for name in ["s", plan["id"].as_str().unwrap()] {
        assert_has(&home.fail(&["acp", "--no-open", "--resume", name, "--", "true"]), "Run the command there");
    }
}

#[test]
fn a_plan_that_was_handed_over_resumes_the_session_that_had_it_last() {
    let home = Home::new();
    let new = serde_json::json!({"id": 1, "method": "session/new",
                                 "params": {"cwd": home.path(), "_meta": {"planrail": {"continues": "lost"}}}});
    let agent = r#"read -r line; echo '{"id":1,"result":{"sessionId":"heir"}}'
        echo '{"method":"session/update","params":{"sessionId":"heir","update":{"sessionUpdate":"plan","entries":[{"content":"Read"}]}}}'"#;
    let input = std::fs::File::open(home.write("input", format!("{new}\n"))).unwrap();
    success(proxy(&home, agent).stdin(input).output().unwrap());
    let plans = home.json(&["ls", "--json"]);
    let tells = r#"read -r line; echo '{"id":1,"result":{"agentCapabilities":{"loadSession":true}}}'; head -n 1 >&2"#;
    let resume =
        ["acp", "--no-open", "--port", "0", "--resume", plans[0]["id"].as_str().unwrap(), "--", "sh", "-c", tells];
    assert_has(&home.fail(&resume), r#""sessionId":"heir""#);
}
