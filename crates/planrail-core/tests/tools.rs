//! What models send, through both tools of the MCP server. `plan_write` is the same on OpenClaw.

use planrail_core::observed::tools::Tool;
use planrail_core::plan::{Item, Items, Mode, Plan, Status};
use planrail_core::{Timestamp, limits};
use serde_json::{Value, json};

struct Client {
    tool: Tool,
    plans: Vec<Plan>,
}

impl Client {
    /// For each tool, a plan of three items in a chain.
    fn both() -> [Client; 2] {
        Tool::ALL.map(|tool| Client::with(tool, chain("pending")))
    }

    fn with(tool: Tool, items: Value) -> Client {
        let mut client = Client { tool, plans: Vec::new() };
        client.write(items).unwrap();
        client
    }

    fn call(&mut self, items: Value, merge: Value) -> Result<String, String> {
        let id = self.plans.len().to_string();
        let blank = |title: &str| Plan::new(id.into(), "s".into(), Mode::Observed, "test", title, Timestamp(0));
        let arguments = json!({"title": "Title", "items": items, "merge": merge});
        let written = self.tool.call(&arguments, &Vec::from_iter(&self.plans), blank, Timestamp(0));
        let written = written.map_err(|refusal| refusal.0)?.unwrap();
        self.plans.retain(|plan| plan.id != written.plan.id);
        self.plans.push(written.plan);
        Ok(written.summary)
    }

    fn write(&mut self, items: Value) -> Result<String, String> {
        self.call(items, json!(false))
    }

    fn merge(&mut self, items: Value) -> Result<String, String> {
        self.call(items, json!(true))
    }

    /// Each plan as `a● b○<a`.
    fn shown(&self) -> Vec<String> {
        let item = |item: &Item| {
            let after: String = item.blocked_by.iter().map(|id| format!("<{id}")).collect();
            format!("{}{}{after}", item.id, item.status.mark())
        };
        self.plans.iter().map(|plan| plan.items.iter().map(item).collect::<Vec<_>>().join(" ")).collect()
    }
}

fn chain(first: &str) -> Value {
    json!([
        {"id": "a", "content": "Look", "status": first, "agentTask": "Read the logs", "activeForm": "Looking"},
        {"id": "b", "content": "Fix", "status": "pending", "blockedBy": ["a"]},
        {"id": "c", "content": "Tell", "status": "pending", "blockedBy": ["b"]},
    ])
}

#[test]
fn only_the_finished_item_keeps_the_rest_and_the_whole_list_then_changes_nothing() {
    for mut client in Client::both() {
        let summary = client.write(json!([{"id": "a", "status": "completed"}])).unwrap();
        assert!(
            ["1/3 done", "kept: b \"Fix\", c \"Tell\"", "as cancelled"].iter().all(|it| summary.contains(it)),
            "{summary}"
        );
        let before = client.plans.clone();
        client.write(chain("completed")).unwrap();
        assert_eq!(client.plans, before);

        client.write(json!([{"content": "Fix", "status": "completed"}])).unwrap();
        assert_eq!(client.shown(), ["a● b●<a c○<b"]);
        let again = client.write(json!([{"content": "Fix", "status": "completed"}])).unwrap();
        assert!(again.contains("kept: c") && !again.contains("Do not write"), "{again}");
    }
}

#[test]
fn a_list_still_drops_items_while_work_remains_and_finishes_when_it_ends_them_all() {
    for mut client in Client::both() {
        let summary = client.write(json!([{"id": "a", "status": "completed"}, {"id": "b"}])).unwrap();
        assert!(summary.contains("Dropped while unfinished: c"), "{summary}");
        client.write(json!([{"id": "x", "content": "Fix", "status": "cancelled"}])).unwrap();
        assert_eq!(client.shown(), ["x✕"]);
    }
}

#[test]
fn debris_and_wrappers_are_taken() {
    let clean = chain("pending");
    let [a, b, c] = [0, 1, 2].map(|index| clean[index].clone());
    let after = |dependency: Value| json!([a, {"id": "b", "content": {"item": "Fix"}, "blockedBy": dependency}, c]);
    let forms = [
        json!(format!("{clean}</parameter>")),
        json!(format!("```json\n{clean:#}\n```\n</parameter>\n</invoke>")),
        json!({"item": clean}),
        json!({"item": {"item": clean.to_string()}}),
        json!(json!({"item": clean}).to_string()),
        json!([{"item": a}, {"item": {"item": [b, c]}}]),
        after(json!({"item": "a"})),
        after(json!({"item": ["a"]})),
        after(json!([{"item": {"item": "a"}}])),
        after(json!("[\"a\"]</parameter>")),
    ];
    for mut client in Client::both() {
        for form in &forms {
            assert_eq!(Client::with(client.tool, form.clone()).plans, client.plans, "{form}");
        }
        for one in [json!({"item": {"content": "Look"}}), json!({"item": "Look"})] {
            assert_eq!(Client::with(client.tool, one).plans, Client::with(client.tool, json!(["Look"])).plans);
        }
        // More items after the bracket are no debris, and an empty wrapper is no order to clear.
        assert!(client.write(json!(format!("[{a}], {b}]</parameter>"))).unwrap_err().contains("not JSON"));
        assert!(client.write(json!([{"item": []}])).is_err());
    }
}

#[test]
fn a_subject_is_the_step_and_its_description_the_brief() {
    for tool in Tool::ALL {
        let items = json!([
            {"subject": "Look", "description": "Read the logs"},
            {"step": 2, "description": "Fix", "blockedBy": ["Look"]},
            {"subject": "Tell", "description": "By mail", "agentTask": "By phone"},
        ]);
        let client = Client::with(tool, items);
        let words = client.plans[0].items.iter().map(|item| (&*item.content, item.agent_task.as_deref()));
        assert!(words.eq([("Look", Some("Read the logs")), ("Fix", None), ("Tell", Some("By phone"))]));
        assert_eq!(client.shown(), ["t1○ t2○<t1 t3○"]);
    }
}

#[test]
fn a_blank_string_changes_no_field() {
    for mut client in Client::both() {
        let before = client.plans.clone();
        for (blank, dependencies) in [("", json!("")), (" \n", json!([""]))] {
            let item = |id| {
                json!({"id": id, "content": blank, "description": blank, "status": blank, "activeForm": blank,
                       "agentTask": blank, "blockedBy": dependencies})
            };
            client.write(json!(["a", "b", "c"].map(item))).unwrap();
            assert_eq!(client.plans, before);
        }
        client.write(json!([{"id": "a", "agentTask": "Ask"}, {"id": "b", "blockedBy": []}, {"id": "c"}])).unwrap();
        assert_eq!(client.shown(), ["a○ b○ c○<b"]);
        assert_eq!(client.plans[0].items[0].agent_task.as_deref(), Some("Ask"));
    }
}

#[test]
fn a_merge_changes_the_items_that_it_names_and_appends_new_ones() {
    for mut client in Client::both() {
        client
            .merge(json!([{"id": "d", "content": "Bill", "blockedBy": ["a"]}, {"content": "look.", "status": "done"}]))
            .unwrap();
        client.call(json!([{"id": "b", "status": "in_progress"}]), json!("True")).unwrap();
        client.merge(json!([])).unwrap();
        assert_eq!(client.shown(), ["a● b◉<a c○<b d○<a"]);

        assert!(client.merge(json!([{"id": "z", "status": "done"}])).unwrap_err().contains("[0] has no content"));
        assert!(client.merge(json!([{"id": "b"}, {"id": "b"}])).unwrap_err().contains("two items"));
        assert!(client.merge(json!([{"id": "a", "blockedBy": ["c"]}])).unwrap_err().contains("cycle"));
        client.write(json!([{"id": "b", "status": "in_progress"}])).unwrap();
        assert_eq!(client.shown(), ["b◉"]);
    }
}

/// `firsts` items with ids of `id_length`, and as many that each wait for all of those, named by their words.
fn two_layers(firsts: usize, id_length: usize) -> Vec<Value> {
    let words = Vec::from_iter((0..firsts).map(|n| format!("w{n}")));
    let first = |n: usize| json!({"id": format!("{n:x>id_length$}"), "content": words[n]});
    (0..firsts)
        .map(first)
        .chain((0..firsts).map(|n| json!({"content": format!("Then {n}"), "blockedBy": words})))
        .collect()
}

#[test]
fn a_plan_is_held_to_its_size_however_it_would_get_there() {
    for tool in Tool::ALL {
        let mut client = Client::with(tool, json!(two_layers(70, 4)));
        let before = client.plans.clone();
        let long = two_layers(70, 4_000);
        assert!(client.write(json!(long)).unwrap_err().contains("16 MiB"));
        // Nor by giving long ids to what the stored items wait for.
        let done = |item: &Value| json!({"id": item["id"], "content": item["content"], "status": "done"});
        let _ = client.write(long[..70].iter().map(done).collect());
        assert_eq!(client.plans, before);
        client.write(json!(two_layers(55, 4_000))).unwrap();
    }
}

#[test]
fn a_stored_plan_over_the_limit_opens_and_goes_on_but_does_not_grow() {
    let brief = Some("x".repeat(limits::PLAN_BYTES + 1));
    let large = Item { agent_task: brief, ..Item::new("a", "Look", Status::Pending) };
    for mut client in Client::both() {
        client.plans[0].items = serde_json::from_value::<Items>(json!([large])).unwrap();
        client.write(json!([{"id": "a", "status": "in_progress"}])).unwrap();
        assert!(client.merge(json!(["Fix"])).unwrap_err().contains("16 MiB"));
        assert_eq!(client.shown(), ["a◉"]);
    }
}

#[test]
fn a_merge_into_a_finished_plan_is_that_plan() {
    for tool in Tool::ALL {
        let mut client = Client::with(tool, json!([{"content": "Look", "status": "done"}]));
        client.merge(json!(["Fix"])).unwrap();
        assert_eq!(client.shown(), ["t1● t2○"]);
    }
}

#[test]
fn a_wholly_new_list_of_todos_is_another_plan() {
    let mut client = Client::with(Tool::TodoWrite, chain("completed"));
    client.write(json!([{"id": "a", "content": "Draft the post"}, {"id": "b", "content": "Publish it"}])).unwrap();
    assert_eq!(client.shown(), ["a● b○<a c○<b", "a○ b○"]);
}

#[test]
fn a_plan_that_has_not_begun_takes_the_title_of_a_wholly_new_list() {
    let mut client = Client::with(Tool::TodoWrite, chain("pending"));
    client.plans[0].title = "Look".into();
    client.write(json!([{"id": "x", "content": "Draft the post"}])).unwrap();
    assert_eq!((client.shown(), client.plans[0].title.as_str()), (vec!["x○".to_owned()], "Title"));
}
