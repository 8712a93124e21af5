//! The plugin as a folder: the embedded shim, and the running binary in `bin/`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::Value;

use crate::shim::FILES;

pub fn binary_in(folder: &Path) -> PathBuf {
    folder.join("bin").join(format!("planrail{}", env::consts::EXE_SUFFIX))
}

pub fn write(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder.join("bin"))?;
    for (name, content) in FILES {
        let path = folder.join(name);
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, content)?;
    }
    fs::copy(env::current_exe()?, binary_in(folder)).map(drop)
}

/// Whether `folder` already holds what [`write`] would put there.
pub fn is_in(folder: &Path) -> io::Result<bool> {
    let holds = |path: PathBuf, content: &[u8]| fs::read(path).is_ok_and(|found| found == content);
    Ok(FILES.iter().all(|(name, content)| holds(folder.join(name), content.as_bytes()))
        && holds(binary_in(folder), &fs::read(env::current_exe()?)?))
}

/// Whether the manifest's schema has this setting, with this shape. OpenClaw checks the rest.
pub fn has_setting(name: &str, value: &Value) -> bool {
    let (_, manifest) = FILES.iter().find(|(name, _)| *name == "openclaw.plugin.json").expect("the shim has one");
    let manifest: Value = serde_json::from_str(manifest).expect("the manifest is JSON");
    has_member(&manifest["configSchema"], name, value)
}

fn has_member(schema: &Value, name: &str, value: &Value) -> bool {
    let schema = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
    match (schema["type"].as_str(), value) {
        (Some("object"), Value::Object(members)) => members.iter().all(|(name, value)| has_member(schema, name, value)),
        (Some("string"), value) => value.is_string(),
        (Some("boolean"), value) => value.is_boolean(),
        (Some("integer" | "number"), value) => value.is_number(),
        (Some("array"), value) => value.is_array(),
        (Some("object"), _) => false,
        _ => schema != false,
    }
}
