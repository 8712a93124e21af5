//! Running named steps one at a time, with a table of their outcomes at the end.

use std::cell::OnceCell;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

use crate::node::Node;
use crate::shell::{self, Run};

pub struct Step {
    name: String,
    /// Other names that choose it.
    groups: Vec<String>,
    action: Box<Action>,
}

type Action = dyn Fn(&Tools) -> Result<()>;

impl Step {
    pub fn new(name: &str, action: impl Fn(&Tools) -> Result<()> + 'static) -> Self {
        Self { name: name.to_owned(), groups: Vec::new(), action: Box::new(action) }
    }

    pub fn in_groups(self, groups: &[&str]) -> Self {
        Self { groups: groups.iter().map(|group| group.to_string()).collect(), ..self }
    }

    fn matches(&self, filter: &str) -> bool {
        self.name == filter || self.groups.iter().any(|group| group == filter)
    }
}

/// Runs every chosen step even after one fails, so that one run shows all that is wrong. No filter chooses all.
pub fn run(steps: &[Step], filters: &[String]) -> Result<()> {
    if let Some(unknown) = filters.iter().find(|filter| !steps.iter().any(|step| step.matches(filter))) {
        let names: Vec<_> = steps.iter().map(|step| step.name.as_str()).collect();
        bail!("no step is called {unknown}; there are: {}", names.join(", "));
    }
    let chosen = |step: &&Step| filters.is_empty() || filters.iter().any(|filter| step.matches(filter));

    let tools = Tools::default();
    let mut outcomes = Vec::new();
    for step in steps.iter().filter(chosen) {
        println!("\n== {}", step.name);
        let started = Instant::now();
        let passed = (step.action)(&tools).inspect_err(|error| eprintln!("{error:#}")).is_ok();
        outcomes.push((&step.name, passed, started.elapsed()));
    }

    println!();
    for (name, passed, took) in &outcomes {
        println!("{:6} {:>4} s  {name}", if *passed { "ok" } else { "FAILED" }, took.as_secs());
    }
    ensure!(outcomes.iter().all(|(_, passed, _)| *passed), "some steps failed");
    Ok(())
}

/// The folders of `e2e`.
pub fn suites() -> Result<Vec<String>> {
    let e2e = shell::root().join("e2e");
    Ok(shell::sorted_names(&e2e)?.into_iter().filter(|name| e2e.join(name).is_dir()).collect())
}

/// The name and the path of each `NAME.test.mjs` in a folder of the repository, if there is such a folder.
pub fn test_files(folder: &str) -> Result<Vec<(String, String)>> {
    if !shell::root().join(folder).is_dir() {
        return Ok(Vec::new());
    }
    let files = shell::sorted_names(&shell::root().join(folder))?;
    let test = |file: &String| Some((file.strip_suffix(".test.mjs")?.to_owned(), format!("{folder}/{file}")));
    Ok(files.iter().filter_map(test).collect())
}

/// What steps share, each made ready by the first step that needs it.
#[derive(Default)]
pub struct Tools {
    node: OnceCell<Node>,
    built: OnceCell<()>,
}

impl Tools {
    pub fn node(&self) -> Result<&Node> {
        once(&self.node, Node::with_packages)
    }

    /// The command that runs one end-to-end file against the binary.
    pub fn end_to_end(&self, path: &str) -> Result<Command> {
        let mut test = self.node()?.node();
        test.args(["--test", "--test-reporter=spec", path]);
        if std::env::var_os("PLANRAIL_BIN").is_none() {
            self.build()?;
            test.env("PLANRAIL_BIN", shell::planrail_binary("debug"));
        }
        Ok(test)
    }

    fn build(&self) -> Result<()> {
        once(&self.built, || shell::cargo().args(["build", "--locked", "--workspace", "--bin", "planrail"]).run())
            .copied()
    }
}

fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::rc::Rc;

    use super::*;

    #[test]
    fn the_chosen_steps_all_run_and_one_failure_fails_the_run() {
        let ran = Rc::new(RefCell::new(String::new()));
        let step = |name: &'static str| {
            let ran = ran.clone();
            Step::new(name, move |_| {
                ran.borrow_mut().push_str(name);
                ensure!(name != "a", "it broke");
                Ok(())
            })
        };
        let steps = [step("a"), step("b").in_groups(&["late"]), step("c").in_groups(&["late"])];
        let outcome = |filters: &[&str]| {
            let passed = run(&steps, &Vec::from_iter(filters.iter().map(|filter| filter.to_string()))).is_ok();
            (passed, ran.take())
        };
        assert_eq!(outcome(&[]), (false, "abc".into()));
        assert_eq!(outcome(&["late"]), (true, "bc".into()));
        assert_eq!(outcome(&["c", "b"]), (true, "bc".into()));
        assert_eq!(outcome(&["b", "d"]), (false, String::new()));
    }
}
