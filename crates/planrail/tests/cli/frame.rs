//! What holds for every command.

use std::io::Read;

use planrail_core::plan::Status;

use crate::home::{Home, assert_has, success};
use crate::plans::{many, plan};

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    // More than a pipe holds, so the command is still writing when its reader goes.
    let home = Home::with(&many(3_000));
    for args in [&["ls"][..], &["ls", "--json"]] {
        let mut child = home.command(args).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{args:?}");
    }
}

#[test]
fn colour_is_for_terminals_and_no_color_wins() {
    let home = Home::with(&[plan("a1", "Tidy up", Status::Completed)]);
    let coloured = |variables: &[(&str, &str)]| {
        success(home.command(&["show"]).envs(variables.iter().copied()).output().unwrap()).contains('\x1b')
    };
    assert!(!coloured(&[]));
    assert!(coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn every_command_has_examples_completions_and_a_place_in_the_manual() {
    let home = Home::new();
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/cli.md")).unwrap();
    let (help, completions) = (home.run(&["--help"]), home.run(&["completions", "fish"]));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let names: Vec<_> = names.filter(|name| *name != "help").collect();
    assert!(names.contains(&"show"), "{help}");
    for name in names {
        assert_has(&home.run(&[name, "--help"]), "Examples:");
        assert_has(&completions, &format!("-a \"{name}\""));
        assert_has(&manual, &format!("`planrail {name}"));
    }
    assert!(!home.file().exists(), "help and completions need no store");
}
