//! The plugin's JavaScript side, embedded so that the binary alone can install it.

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../shim/", $name)))),*] };
}

/// Name and content.
pub const FILES: &[(&str, &str)] = embed![
    "approvals.js",
    "binary.js",
    "calls.js",
    "checks.js",
    "cli.js",
    "commands.js",
    "definitions.json",
    "doubles.js",
    "effects.js",
    "hooks.js",
    "index.js",
    "memory.js",
    "openclaw.plugin.json",
    "package.json",
    "reading.js",
    "rights.js",
    "routes.js",
    "runs.js",
    "runtimes.js",
    "seats.js",
    "sidecar.js",
    "tools.js",
    "wakes.js",
];

#[cfg(test)]
mod tests {
    use std::path::Path;

    use planrail_core::{recall, steer};
    use serde_json::{Value, json};

    use super::FILES;
    use crate::sidecar::{Own, Shared};

    fn file(wanted: &str) -> Value {
        serde_json::from_str(FILES.iter().find(|(name, _)| *name == wanted).unwrap().1).unwrap()
    }

    #[test]
    fn every_file_of_the_shim_is_embedded() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("shim");
        let mut names: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, FILES.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    }

    #[test]
    fn the_shim_has_the_version_of_the_binary() {
        assert_eq!(file("package.json")["version"], env!("CARGO_PKG_VERSION"));
    }

    /// The gateway asks for the tools before a sidecar can answer, so the shim has a copy. A failing run renews it.
    #[test]
    fn the_shim_has_the_definitions_of_the_core() {
        let definitions = json!({
            "rules": steer::RULES,
            "write": {"description": steer::write_description(), "parameters": steer::write_schema()},
            "wait": steer::waiting_schema()["properties"]["wait"],
            "report": {"description": steer::REPORT_DESCRIPTION, "parameters": steer::report_schema()},
            "read": {"description": recall::DESCRIPTION, "parameters": recall::schema()},
        });
        if file("definitions.json") != definitions {
            std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/shim/definitions.json"), format!("{definitions:#}\n"))
                .unwrap();
            panic!("shim/definitions.json was out of date, and has been written anew");
        }
    }

    #[test]
    fn the_schema_and_the_manual_have_every_setting_with_its_default() {
        let schema = &file("openclaw.plugin.json")["configSchema"]["properties"];
        let Value::Object(mut per_agent) = json!(steer::Settings::default()) else { unreachable!() };
        let Value::Object(of_host) = json!(Own::default()) else { unreachable!() };
        per_agent.extend(of_host);
        let Value::Object(shared) = json!(Shared::default()) else { unreachable!() };
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md")).unwrap();
        for (name, default) in per_agent.iter().chain(&shared) {
            let number = |value: &Value| value.as_f64().map_or_else(|| value.clone(), Value::from);
            assert_eq!(number(&schema[name]["default"]), number(default), "{name}");
            let row = manual.lines().find(|line| line.starts_with(&format!("| `{name}` |"))).expect(name);
            match &schema[name]["default"] {
                Value::Array(tools) => tools
                    .iter()
                    .for_each(|tool| assert!(manual.contains(&format!("`{}`", tool.as_str().unwrap())), "{tool}")),
                value => assert!(row.contains(&format!("| `{}` |", value.to_string().trim_matches('"'))), "{row}"),
            }
            for choice in schema[name]["enum"].as_array().into_iter().flatten() {
                assert!(row.contains(&format!("`{}`", choice.as_str().unwrap())), "{name}: {choice}");
                serde_json::from_value::<steer::Settings>(json!({name: choice})).unwrap();
                serde_json::from_value::<Own>(json!({name: choice})).unwrap();
            }
        }
        let own = schema["agents"]["additionalProperties"]["anyOf"][1]["properties"].as_object().unwrap();
        assert!(own.keys().eq(per_agent.keys()));
        assert_eq!(schema.as_object().unwrap().len(), per_agent.len() + shared.len() + ["home", "agents"].len());
    }
}
