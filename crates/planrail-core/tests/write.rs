//! `plan_write`'s reader and its rules for ids, apart from any host.

use std::collections::{HashMap, HashSet};

use planrail_core::plan::{Mode, Plan, Status};
use planrail_core::write::{Call, DESCRIPTION, Edit, Write, schema};
use planrail_core::{Timestamp, limits};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn blank() -> Plan {
    Plan::new("plan".into(), "session".into(), Mode::Steered, "test", "Title", Timestamp(0))
}

fn revise(plan: &mut Plan, arguments: &Value) -> Result<(), String> {
    let known = Some(&*plan).filter(|plan| !plan.items.is_empty());
    match Call::read(arguments).and_then(|call| call.intent(known, false)).map_err(|refusal| refusal.0)? {
        Edit::Create(revision) | Edit::Revise(revision) => drop(revision.apply(plan, Timestamp(0))),
        Edit::Amend(amendment) => drop(amendment.apply(plan, Timestamp(0))),
        _ => {}
    }
    Ok(())
}

fn write(plan: &mut Plan, items: Value) {
    revise(plan, &json!({"title": "Title", "items": items})).unwrap();
}

fn created(items: Value) -> Result<Plan, String> {
    let mut plan = blank();
    revise(&mut plan, &json!({"title": "Title", "items": items})).map(|()| plan)
}

fn dependencies(plan: &Plan, index: usize) -> Vec<&str> {
    plan.items[index].blocked_by.iter().map(|id| id.as_str()).collect()
}

#[test]
fn every_form_that_models_send_gives_the_same_plan() {
    let clean = json!([
        {"id": "1", "content": "Look", "status": "completed"},
        {"id": "2", "content": "Fix", "status": "in_progress", "blockedBy": ["1"]},
        {"id": "3", "content": "Tell", "status": "cancelled"},
    ]);
    let python = "[{'id': 1, 'content': 'Look', 'status': 'completed', 'agentTask': None}, {'id': 2, 'content': 'Fix', \
                  'status': 'in_progress', 'blockedBy': [1]}, {'id': 3, 'content': 'Tell', 'status': 'cancelled'},]";
    let mut forms = vec![
        json!(clean.to_string()),
        json!(json!(clean.to_string()).to_string()),
        json!(format!("```json\n{clean:#}\n```")),
        json!(python),
        json!({"items": clean}),
        clean.as_array().unwrap().iter().map(Value::to_string).collect(),
    ];
    let fields = [
        (0, "status", json!("Done")),
        (1, "status", json!("in-progress")),
        (1, "status", json!("IN PROGRESS")),
        (2, "status", json!("canceled")),
        (0, "id", json!(1)),
        (0, "id", json!(1.0)),
        (0, "content", json!(" Look\n")),
        (0, "blockedBy", json!(null)),
        (0, "blockedBy", json!("")),
        (0, "activeForm", json!(null)),
        (0, "agentTask", json!("")),
        (0, "priority", json!("high")),
        (1, "blockedBy", json!("1")),
        (1, "blockedBy", json!(1)),
        (1, "blockedBy", json!([1, null])),
        (1, "blockedBy", json!("[\"1\"]")),
    ];
    for (index, key, value) in fields {
        forms.push(clean.clone());
        forms.last_mut().unwrap()[index][key] = value;
    }
    forms.push(serde_json::from_str(&clean.to_string().replace("blockedBy", "blocked_by")).unwrap());
    for form in forms {
        assert_eq!(created(form.clone()), Ok(created(clean.clone()).unwrap()), "{form}");
    }
}

#[test]
fn one_bare_object_is_a_list_of_one() {
    assert_eq!(created(json!({"content": "Look"})).unwrap(), created(json!([{"content": "Look"}])).unwrap());
}

#[test]
fn nulls_and_unknown_keys_around_the_list_are_ignored() {
    let noisy = json!({"title": "Title", "items": ["Look"], "message": null, "waitingFor": "none", "merge": true});
    assert_eq!(Write::read(&noisy).unwrap(), Write::read(&json!({"title": "Title", "items": ["Look"]})).unwrap());
}

#[test]
fn a_new_item_is_pending_and_a_known_one_keeps_what_is_left_out() {
    let full = json!({"content": "Fix", "activeForm": "Fixing", "agentTask": "Fix it", "blockedBy": ["t1"]});
    let mut plan = created(json!(["Look", full])).unwrap();
    let before = plan.items[1].clone();
    assert_eq!((before.id.as_str(), before.status), ("t2", Status::Pending));
    write(&mut plan, json!([{"id": "t1", "status": "completed"}, {"id": "t2"}]));
    assert_eq!((plan.items[0].status, &plan.items[1]), (Status::Completed, &before));
}

#[test]
fn arguments_that_markup_swallowed_are_read() {
    let clean = json!({"title": "Title", "items": ["a < b"], "waitingFor": "May I?", "merge": true});
    let markup = "</parameter>\n<parameter name=\"waitingFor\">May I?</parameter><parameter=merge>\ntrue\n</invoke>";
    let sent = json!({"title": "Title", "items": format!("['a < b']{markup}")});
    assert_eq!(Call::read(&sent), Call::read(&clean));
    assert_eq!(Call::read(&json!({"item": clean})), Call::read(&clean));
}

#[test]
fn a_write_of_only_a_message_or_statuses_builds_no_list_and_gives_what_the_whole_list_would() {
    let plan = created(json!(["Look", {"content": "Fix", "blockedBy": ["t1"]}, "Tell"])).unwrap();
    let is_cheap =
        |arguments: &Value| matches!(Call::read(arguments).unwrap().intent(Some(&plan), false), Ok(Edit::Amend(_)));
    let (first, second) =
        (json!({"id": "t1", "status": "done"}), json!({"id": "t2", "content": "Fix", "status": "doing"}));
    let merged = json!({"items": [second, first], "merge": true, "message": "Half way"});
    assert!(is_cheap(&merged) && is_cheap(&json!({"message": ""})) && is_cheap(&json!({"waitingFor": "Your key"})));
    assert!(!is_cheap(&json!({"items": [{"id": "t2", "blockedBy": []}], "merge": true})));

    let (mut cheaply, mut whole) = (plan.clone(), plan.clone());
    revise(&mut cheaply, &merged).unwrap();
    revise(&mut whole, &json!({"items": [first, second, "Tell"], "message": "Half way"})).unwrap();
    assert_eq!(cheaply, whole);
}

#[test]
fn a_number_is_an_id_or_else_an_index_from_zero() {
    let by_index = created(json!(["Look", "Fix", {"content": "Tell", "blockedBy": [0, 1]}])).unwrap();
    assert_eq!(dependencies(&by_index, 2), ["t1", "t2"]);
    let by_id = created(json!([{"id": 1, "content": "Look"}, "Fix", {"content": "Tell", "blockedBy": [1]}])).unwrap();
    assert_eq!(dependencies(&by_id, 2), ["1"]);
}

#[test]
fn a_refusal_names_the_item_the_field_and_the_fix() {
    let item = |id: &str, after: Value| json!({"id": id, "content": id, "blockedBy": after});
    let wrong = [
        json!([item("a", json!([])), item("a", json!([]))]),
        json!([item("a", json!([])), item("b", json!(["z"]))]),
        json!([item("a", json!([])), item("b", json!(["a", "a"]))]),
        json!([item("a", json!(["a"]))]),
        json!([item("a", json!(["c"])), item("b", json!(["a"])), item("c", json!(["b"]))]),
        json!([{"content": "Look", "status": "soon"}]),
        json!([{"id": "a"}]),
        json!([{"content": ["Look"]}]),
        json!([7]),
        json!("Look, then fix"),
        json!(null),
        json!(vec!["Look"; limits::ITEMS + 1]),
        json!(["字".repeat(limits::TEXT_CHARS + 1)]),
        json!([{"content": "Look", "agentTask": "x".repeat(limits::TASK_BYTES + 1)}]),
    ];
    insta::assert_snapshot!(wrong.map(|items| created(items).unwrap_err()).join("\n"));
}

#[test]
fn the_limits_themselves_are_allowed() {
    let chain = |n: usize| json!({"content": n, "blockedBy": n.checked_sub(1)});
    created((0..limits::ITEMS).map(chain).collect()).unwrap();
    created(json!([{"content": "字".repeat(limits::TEXT_CHARS), "agentTask": "x".repeat(limits::TASK_BYTES)}]))
        .unwrap();
    for field in ["title", "message"] {
        assert!(Write::read(&json!({field: "x".repeat(limits::TEXT_CHARS)})).is_ok());
        assert!(Write::read(&json!({field: "x".repeat(limits::TEXT_CHARS + 1)})).unwrap_err().0.starts_with(field));
    }
}

#[test]
fn the_tool_as_the_model_sees_it() {
    let schema = schema().to_string();
    assert!(["anyOf", "oneOf", "\"const\"", "$ref", "\"type\":["].iter().all(|fancy| !schema.contains(fancy)));
    insta::assert_snapshot!(DESCRIPTION.replace(". ", ".\n"));
}

/// Written apart from the product's own check: items are peeled off while one has nothing left to wait for.
fn is_sound(items: &[(u8, Vec<u8>)]) -> bool {
    let mut done = HashSet::new();
    while let Some((id, _)) =
        items.iter().find(|(id, after)| !done.contains(id) && after.iter().all(|id| done.contains(id)))
    {
        done.insert(*id);
    }
    done.len() == items.len()
        && items.iter().all(|(_, after)| after.iter().collect::<HashSet<_>>().len() == after.len())
}

/// A sound graph, in any order, with up to two things spoiled.
fn nearly_sound() -> impl Strategy<Value = Vec<(u8, Vec<u8>)>> {
    let faults = prop::collection::vec((any::<bool>(), 0..8_usize, 0..9_u8), 0..3);
    (prop::collection::vec(any::<u8>(), 1..8), faults).prop_flat_map(|(masks, faults)| {
        let earlier = |id: u8, mask: u8| (0..id).filter(|bit| mask >> bit & 1 == 1).collect::<Vec<_>>();
        let mut items: Vec<_> = (0..).zip(&masks).map(|(id, mask)| (id, earlier(id, *mask))).collect();
        for (renames, place, other) in faults {
            let (id, after) = &mut items[place % masks.len()];
            if renames { *id = other } else { after.push(other) }
        }
        Just(items).prop_shuffle()
    })
}

fn any_json() -> impl Strategy<Value = Value> {
    let words = "(items|title|id|content|status|blockedBy|done|t1|0|[\\[\\]{}'\",:\\\\`/ é]|None){0,5}";
    let leaf = prop_oneof![
        Just(json!(null)),
        any::<bool>().prop_map(Value::from),
        (-2..4).prop_map(Value::from),
        words.prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 40, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec(("items|item|id|content|status|blockedBy", inner.clone()), 0..4)
                .prop_map(Value::from_iter),
            inner.prop_map(|value| Value::from(value.to_string())),
        ]
    })
}

/// Lists drawn from the same twelve steps, each step in one of four spellings.
fn rewrites() -> impl Strategy<Value = Vec<Vec<(usize, usize)>>> {
    let steps = prop::sample::subsequence((0..12).collect::<Vec<usize>>(), 1..12).prop_shuffle();
    let list =
        (steps, prop::collection::vec(0..4_usize, 12)).prop_map(|(steps, ways)| steps.into_iter().zip(ways).collect());
    prop::collection::vec(list, 2..6)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_list_is_taken_exactly_when_its_graph_is_sound(items in nearly_sound()) {
        let name = |id: &u8| format!("n{id}");
        let item = |(id, after): &(u8, Vec<u8>)| {
            json!({"id": name(id), "content": name(id), "blockedBy": after.iter().map(name).collect::<Vec<_>>()})
        };
        let written = created(items.iter().map(item).collect());
        prop_assert_eq!(written.is_ok(), is_sound(&items), "{:?}", written);
        if let Some(path) = written.err().as_deref().and_then(|refusal| refusal.strip_prefix("blockedBy forms a cycle: ")) {
            let path: Vec<&str> = path.split('.').next().unwrap().split(" -> ").collect();
            let waits = |pair: &[&str]| items.iter().any(|(id, after)| name(id) == pair[0] && after.iter().any(|id| name(id) == pair[1]));
            prop_assert!(path.first() == path.last() && path.windows(2).all(waits), "{:?}", path);
        }
    }

    #[test]
    fn any_input_gives_a_plan_that_can_be_stored_or_a_short_refusal(items in any_json(), merge: bool) {
        let mut plan = created(json!(["Look", "Fix"])).unwrap();
        let before = plan.clone();
        match revise(&mut plan, &json!({"title": "Title", "items": items, "merge": merge})) {
            Ok(()) => prop_assert_eq!(serde_json::from_value::<Plan>(json!(plan)).unwrap(), plan),
            Err(refusal) => prop_assert!(plan == before && refusal.len() < 400, "{}", refusal),
        }
    }

    #[test]
    fn ids_stay_through_reordering_growth_and_rewording(lists in rewrites()) {
        let spell = |(step, way): &(usize, usize)| {
            [format!("Check part {step}"), format!("check Part {step}."), format!("CHECK  PART {step}!"), format!("- Check part ({step})")][*way].clone()
        };
        let (mut plan, mut earlier) = (blank(), HashMap::new());
        for list in lists {
            write(&mut plan, list.iter().map(spell).collect());
            let ids: HashMap<_, _> = list.iter().zip(plan.items.iter()).map(|((step, _), item)| (*step, item.id.clone())).collect();
            for (step, id) in &ids {
                match earlier.get(step) {
                    Some(before) => prop_assert_eq!(id, before),
                    None => prop_assert!(earlier.values().all(|before| before != id), "{} was another item's", id),
                }
            }
            earlier = ids;
        }
    }

    #[test]
    fn dependencies_follow_their_items_through_a_reorder(order in Just((0..6).collect::<Vec<usize>>()).prop_shuffle()) {
        let step = |n: usize| json!({"content": format!("Step {n}"), "blockedBy": n.checked_sub(1)});
        let mut plan = created((0..6).map(step).collect()).unwrap();
        let before = plan.items.clone();
        write(&mut plan, order.iter().map(|n| format!("Step {n}")).collect());
        prop_assert!(plan.items.iter().eq(order.iter().map(|n| &before[*n])));
    }
}
