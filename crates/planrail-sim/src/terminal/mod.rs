//! An agent with hooks, as Claude Code has them. Each hook loads the session anew, as its process would.

mod agent;
mod checks;
mod person;
mod subagents;

use std::fmt::Write;

use checks::Truth;
use fastrand::Rng;
use planrail_core::Timestamp;
use planrail_core::plan::Plan;
use planrail_core::view::Standing;
use planrail_hooks::{Agent, Caller, Tool};
use planrail_store::{Process, Query, Store};
use serde_json::{Value, json};
use subagents::Subagent;

use crate::checks::{Broken, Check, Verdict};
use crate::sidecar::STORE;
use crate::story::{Dice, Story};
use crate::tally::Tally;

/// People lose interest after this many moves, and whatever is under way must then come to rest.
const MOVES_WITH_PEOPLE: u32 = 60;
const MOST_MOVES: u32 = 1_000;

pub struct Terminal<'a> {
    story: &'a Story,
    store: &'a Store,
    tally: &'a mut Tally,
    trace: Option<&'a mut String>,
    rng: Rng,
    now: Timestamp,
    caller: Caller,
    /// The number of the agent's id for its session.
    session: u32,
    calls: u32,
    keeps_own_list: bool,
    /// The status of each entry of that list.
    todos: Vec<&'static str>,
    is_in_turn: bool,
    subagents: Vec<Subagent>,
    /// Prompts that tell of ends in the background.
    notifications: Vec<String>,
    truth: Truth,
}

impl<'a> Terminal<'a> {
    pub fn new(
        story: &'a Story,
        store: &'a Store,
        tally: &'a mut Tally,
        trace: Option<&'a mut String>,
        only: Option<Check>,
    ) -> Self {
        let mut rng = Rng::with_seed(story.seed);
        Terminal {
            story,
            store,
            tally,
            trace,
            keeps_own_list: rng.chance(30),
            rng,
            now: Timestamp(1_800_000_000_000),
            caller: Caller { agent: Agent::Claude, process: Process::current(), steers: true },
            session: 0,
            calls: 0,
            todos: Vec::new(),
            is_in_turn: false,
            subagents: Vec::new(),
            notifications: Vec::new(),
            truth: Truth::new(only),
        }
    }

    pub fn run(&mut self) -> Verdict {
        self.hook("SessionStart", json!({"source": "startup"}))?;
        self.person_writes("Set up the price monitor, and see that it runs.")?;
        for moves in 0..MOST_MOVES {
            let is_waiting = self.subagents.iter().any(|it| !it.in_background);
            let is_at_rest = !self.is_in_turn && self.subagents.is_empty() && self.notifications.is_empty();
            match () {
                _ if moves < MOVES_WITH_PEOPLE
                    && self.rng.chance(if is_at_rest { 70 } else { self.story.reflexes / 3 }) =>
                {
                    self.person_acts()?
                }
                _ if is_at_rest => return self.come_to_rest(),
                _ if is_waiting || (!self.subagents.is_empty() && self.rng.bool()) => self.subagent_acts()?,
                _ if self.is_in_turn => self.agent_acts()?,
                _ => self.notify()?,
            }
        }
        self.truth.require(Check::Ending, false, || "it never came to rest".to_owned())
    }

    fn come_to_rest(&mut self) -> Verdict {
        for plan in self.plans() {
            let standing = Standing::of(&plan);
            self.tally.add_kind("plans left ", standing.as_str());
            for item in plan.items.iter() {
                let last = plan.executions.iter().rfind(|run| run.item.as_ref() == Some(&item.id));
                plan.done(item, last).into_iter().for_each(|done| self.tally.add_kind("items done, ", done.as_str()));
            }
            self.truth.at_rest(&plan, standing)?;
        }
        Ok(())
    }

    fn plans(&self) -> Vec<Plan> {
        self.store.plans(Query { search: "", offset: 0, limit: 99 }).expect(STORE)
    }

    /// The one that the agent would go by.
    fn plan(&self) -> Option<Plan> {
        self.plans().into_iter().max_by_key(|plan| (plan.is_active(), plan.created_at))
    }

    fn pass_time(&mut self) {
        self.now.0 += self.rng.pick(&[1, 50, 2_000, 90_000]);
        if self.story.jumps > 0 && self.rng.chance(2) {
            self.tally.add("jumps of the clock");
            self.now.0 += self.rng.i64(-3_600_000..3_600_000);
        }
    }

    /// Returns what the hook printed.
    fn hook(&mut self, event: &str, mut payload: Value) -> Result<Value, Broken> {
        self.pass_time();
        (payload["hook_event_name"], payload["session_id"]) = (event.into(), format!("s{}", self.session).into());
        // What only tells of something can come twice.
        let is_doubled =
            matches!(event, "SubagentStart" | "SubagentStop" | "StopFailure") && self.rng.chance(self.story.noise);
        let answer = || planrail_hooks::answer(self.store, &self.caller, &payload, || self.now);
        let answered = answer().and_then(|first| if is_doubled { answer().map(|_| first) } else { Ok(first) });
        is_doubled.then(|| self.tally.add("hooks doubled"));
        let output = answered.map_err(|error| Broken(Check::Answered, error.to_string()))?.output.unwrap_or_default();
        self.note(format_args!("{payload}\n    {output}"))?;
        Ok(output)
    }

    /// Returns the call, unless it is denied. `by` is a subagent.
    fn begin_call(&mut self, by: Option<&str>, tool: &str, input: Value) -> Result<Option<Value>, Broken> {
        self.calls += 1;
        let call =
            json!({"agent_id": by, "tool_name": tool, "tool_input": input, "tool_use_id": format!("c{}", self.calls)});
        let is_denied = self.hook("PreToolUse", call.clone())?["hookSpecificOutput"]["permissionDecision"] == "deny";
        is_denied.then(|| self.tally.add(if tool == "Agent" { "spawns refused" } else { "calls denied" }));
        Ok((!is_denied).then_some(call))
    }

    fn finish_call(&mut self, mut call: Value, response: Value) -> Verdict {
        call["tool_response"] = response;
        self.hook("PostToolUse", call).map(drop)
    }

    fn use_tool(&mut self, by: Option<&str>, tool: Tool, arguments: Value) -> Verdict {
        let name = format!("mcp__planrail__{}", tool.name());
        let Some(call) = self.begin_call(by, &name, arguments.clone())? else { return Ok(()) };
        let served =
            planrail_hooks::serve_tool(self.store, &self.caller.process, (tool, &arguments), || self.now).expect(STORE);
        self.note(format_args!("    {served:?}"))?;
        self.truth.require(Check::Answered, served.is_some(), || "the call had no ticket".to_owned())?;
        self.finish_call(call, json!(""))
    }

    /// `check` is the item whose check it is. Any other command changes something.
    fn run_command(&mut self, by: Option<&str>, check: Option<u8>) -> Verdict {
        let command = check.map_or("make".to_owned(), crate::story::check_of);
        let Some(call) = self.begin_call(by, "Bash", json!({"command": command}))? else { return Ok(()) };
        let passes = self.rng.chance(self.story.luck.max(50));
        self.truth.command_ran(by, check, passes);
        self.finish_call(
            call,
            if passes { json!({}) } else { json!({"returnCodeInterpretation": "Condition is false"}) },
        )
    }

    /// Traces what has happened, and checks the plans as they now are.
    fn note(&mut self, what: std::fmt::Arguments) -> Verdict {
        let plans = self.plans();
        if let Some(trace) = &mut self.trace {
            let line = |plan: &Plan| {
                format!(
                    "{:?} {:?}",
                    plan.phase,
                    Vec::from_iter(plan.items.iter().map(|item| (item.id.as_str(), item.status)))
                )
            };
            let _ = writeln!(trace, "{what}\n    {:?}", Vec::from_iter(plans.iter().map(line)));
        }
        self.truth.see(plans)
    }
}
