//! One session of an agent, played hook by hook.

use std::cell::Cell;
use std::path::PathBuf;

use planrail_core::Timestamp;
use planrail_core::plan::Plan;
use planrail_core::view::{Action, Choice, PlanView, Standing};
use planrail_hooks::{Agent, Caller, Tool};
use planrail_store::{Process, Query, Store};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Terminal {
    pub home: TempDir,
    pub store: Store,
    pub caller: Caller,
    pub session: &'static str,
    time: Cell<i64>,
}

impl Terminal {
    pub fn of(agent: Agent) -> Terminal {
        let home = TempDir::new().unwrap();
        let (store, caller) =
            (Store::open(home.path()).unwrap(), Caller { agent, process: Process::current(), steers: true });
        Terminal { home, store, caller, session: "one", time: Cell::new(planrail_store::now().0) }
    }

    /// Claude Code, in a turn that the person has begun.
    pub fn asked(prompt: &str) -> Terminal {
        let terminal = Terminal::of(Agent::Claude);
        terminal.hook("SessionStart", json!({"source": "startup"}));
        terminal.prompt(prompt);
        terminal
    }

    /// With a chain of three steps, of which the first is done.
    pub fn half_way() -> Terminal {
        let terminal = Terminal::asked("Add CSV export to the reports page.");
        terminal.write(json!([
            {"id": "a", "content": "Design"},
            {"id": "b", "content": "Build", "blockedBy": ["a"]},
            {"id": "c", "content": "Ship", "blockedBy": ["b"]},
        ]));
        terminal.mark("a", "completed");
        terminal
    }

    pub fn now(&self) -> Timestamp {
        Timestamp(self.time.replace(self.time.get() + 100))
    }

    pub fn wait(&self, milliseconds: i64) {
        self.time.set(self.time.get() + milliseconds);
    }

    pub fn transcript(&self) -> PathBuf {
        self.home.path().join("transcript.jsonl")
    }

    pub fn payload(&self, event: &str, fields: Value) -> Value {
        let mut payload = json!({"session_id": self.session, "cwd": self.home.path(), "transcript_path": self.transcript(), "hook_event_name": event});
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload
    }

    pub fn send(&self, payload: &Value) -> Value {
        planrail_hooks::answer(&self.store, &self.caller, payload, || self.now()).unwrap().output.unwrap_or_default()
    }

    pub fn hook(&self, event: &str, fields: Value) -> Value {
        self.send(&self.payload(event, fields))
    }

    /// Returns what is added to it.
    pub fn prompt(&self, prompt: &str) -> String {
        context(&self.hook("UserPromptSubmit", json!({"prompt": prompt, "submitted_prompt": prompt})))
    }

    /// Returns what the agent is sent back with.
    pub fn stop(&self, reply: &str) -> Option<String> {
        self.stop_with(reply, json!({}))
    }

    pub fn stop_with(&self, reply: &str, mut fields: Value) -> Option<String> {
        fields["last_assistant_message"] = reply.into();
        self.hook("Stop", fields)["reason"].as_str().map(str::to_owned)
    }

    /// Returns the call, or why it is denied.
    pub fn begin(&self, by: Option<&str>, tool: &str, input: Value) -> Result<Value, String> {
        let call = json!({"agent_id": by, "tool_name": tool, "tool_input": input, "tool_use_id": format!("call{}", self.now().0)});
        let output = self.hook("PreToolUse", call.clone());
        output["hookSpecificOutput"]["permissionDecisionReason"].as_str().map_or(Ok(call), |why| Err(why.to_owned()))
    }

    /// Returns what is added to the response.
    pub fn finish(&self, mut call: Value, response: Value) -> String {
        call["tool_response"] = response;
        context(&self.hook("PostToolUse", call))
    }

    pub fn call(&self, by: Option<&str>, tool: &str, input: Value, response: Value) -> Result<String, String> {
        Ok(self.finish(self.begin(by, tool, input)?, response))
    }

    pub fn run(&self, by: Option<&str>, command: &str) -> Result<String, String> {
        self.call(by, "Bash", json!({"command": command}), json!({"stdout": ""}))
    }

    pub fn tool(&self, by: Option<&str>, tool: Tool, arguments: Value) -> String {
        let call = self.begin(by, &format!("mcp__planrail__{}", tool.name()), arguments.clone()).unwrap();
        let served = planrail_hooks::serve_tool(&self.store, &self.caller.process, (tool, &arguments), || self.now());
        self.finish(call, json!("")) + &served.unwrap().unwrap().text
    }

    pub fn write(&self, items: Value) -> String {
        self.tool(None, Tool::PlanWrite, json!({"title": "Export", "items": items}))
    }

    pub fn mark(&self, id: &str, status: &str) -> String {
        self.tool(
            None,
            Tool::PlanWrite,
            json!({"title": "Export", "merge": true, "items": [{"id": id, "status": status}]}),
        )
    }

    /// Returns the call, once the subagent has begun.
    pub fn spawn(&self, description: &str, id: &str) -> Result<Value, String> {
        let call = self.begin(None, "Agent", json!({"description": description, "prompt": "Do it."}))?;
        self.hook("SubagentStart", json!({"agent_id": id, "agent_type": "general-purpose"}));
        Ok(call)
    }

    pub fn spawn_in_background(&self, description: &str, id: &str) {
        self.finish(self.spawn(description, id).unwrap(), json!({"status": "async_launched", "agentId": id}));
    }

    pub fn press(&self, choice: Choice) {
        let plan = self.plan();
        let action = Action::possible(&plan).into_iter().find(|action| action.choice() == choice).unwrap();
        self.store.write(|write| write.send_press(&action.press, self.now())).unwrap();
    }

    /// Oldest first.
    pub fn plans(&self) -> Vec<Plan> {
        let mut plans = self.store.plans(Query { search: "", offset: 0, limit: 99 }).unwrap();
        plans.sort_by_key(|plan| plan.created_at);
        plans
    }

    pub fn plan(&self) -> Plan {
        let mut plans = self.plans();
        assert_eq!(plans.len(), 1, "{plans:#?}");
        plans.remove(0)
    }

    pub fn standing(&self) -> Standing {
        Standing::of(&self.plan())
    }

    pub fn states(&self) -> String {
        states(&self.plan())
    }
}

pub fn states(plan: &Plan) -> String {
    let view = PlanView::new(plan, plan.updated_at);
    Vec::from_iter(view.items.iter().map(|it| format!("{} {}", it.item.id, it.state.as_str()))).join(", ")
}

pub fn context(output: &Value) -> String {
    output["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}
