//! Qwen Code and Claude's adapter come with their todo tool switched off, and would never write a plan.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

/// Qwen Code's lowest layer of settings. The user's and the project's own go over it.
const QWEN_DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
const QWEN_SETTINGS: &str = r#"{"tools": {"todoWrite": {"enabled": true}}, "experimental": {"sessionWorkflow": true}}"#;
const CLAUDE_TODOS: &str = "CLAUDE_CODE_ENABLE_TODO_TOOLS";

/// The variable that switches on the todo tool of the agent that `command` runs, unless somebody has chosen otherwise.
/// A file that it needs is written into `home`.
pub fn todo_tool_variable(command: &[OsString], home: &Path) -> Option<(&'static str, OsString)> {
    let names = |agent: &str| command.iter().any(|word| word.to_string_lossy().to_lowercase().contains(agent));
    let is_unset = |variable| std::env::var_os(variable).is_none();
    if names("claude-agent-acp") {
        return is_unset(CLAUDE_TODOS).then(|| (CLAUDE_TODOS, "1".into()));
    }
    if !names("qwen") || !is_unset(QWEN_DEFAULTS) || machines_qwen_defaults().exists() {
        return None;
    }
    // A home that cannot be written is reported by the store.
    Some((QWEN_DEFAULTS, write_qwen_defaults(home).ok()?.into()))
}

fn write_qwen_defaults(home: &Path) -> io::Result<PathBuf> {
    let file = std::path::absolute(home.join("qwen-defaults.json"))?;
    if !file.exists() {
        // The store makes its folder private.
        planrail_store::Store::open(home).map_err(io::Error::other)?;
        std::fs::write(&file, QWEN_SETTINGS)?;
    }
    Ok(file)
}

/// An administrator's file, which ours would hide.
fn machines_qwen_defaults() -> PathBuf {
    let usual = match std::env::consts::OS {
        "macos" => "/Library/Application Support/QwenCode/settings.json",
        "windows" => r"C:\ProgramData\qwen-code\settings.json",
        _ => "/etc/qwen-code/settings.json",
    };
    let settings = std::env::var_os("QWEN_CODE_SYSTEM_SETTINGS_PATH").unwrap_or(usual.into());
    Path::new(&settings).with_file_name("system-defaults.json")
}
