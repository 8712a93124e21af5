//! The `openclaw` command on `PATH`. Each call but `--version` takes seconds, so callers make few.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::PLUGIN_ID;

/// The oldest gateway that planrail is tested on.
pub const MINIMUM_VERSION: &str = "2026.9.6";
/// The newest, which is the one that the tests install.
pub const LAST_TRIED: &str = "2026.9.6";

const PROGRAM: &str = if cfg!(windows) { "openclaw.cmd" } else { "openclaw" };

pub struct OpenClaw {
    pub version: String,
}

impl OpenClaw {
    /// `None` when there is no `openclaw` on `PATH`.
    pub fn find() -> Result<Option<Self>> {
        let output = match spawn(&["--version"], "") {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            output => output.context("cannot start openclaw")?,
        };
        let printed = succeeded("--version", &output)?;
        let version = printed.split_whitespace().find(|word| release_of(word).is_some());
        let version = version.with_context(|| format!("`openclaw --version` printed no version: {printed}"))?;
        Ok(Some(Self { version: version.to_owned() }))
    }

    pub fn require() -> Result<Self> {
        Self::find()?.context("there is no `openclaw` command on PATH. Install it with `npm install --global openclaw`")
    }

    pub fn is_supported(&self) -> bool {
        release_of(&self.version) >= release_of(MINIMUM_VERSION)
    }

    pub fn is_untried(&self) -> bool {
        self.version != LAST_TRIED && release_of(&self.version) >= release_of(LAST_TRIED)
    }

    /// Where the config is, and why the gateway would refuse it, if it would.
    pub fn validate_config(&self) -> Result<Validation> {
        self.json(&["config", "validate", "--json"])
    }

    /// Objects merge, lists and scalars replace, and `null` removes.
    pub fn patch_config(&self, patch: &Value) -> Result<()> {
        self.run(&["config", "patch", "--stdin"], &patch.to_string())
    }

    /// OpenClaw copies the folder into place in one step, under the operator's install policy, and has a running
    /// gateway load it.
    pub fn install_plugin(&self, folder: &Path) -> Result<()> {
        let folder = folder.to_str().with_context(|| format!("{} is not a Unicode path", folder.display()))?;
        self.run(&["plugins", "install", folder, "--force", "--accept-capabilities"], "")
    }

    pub fn uninstall_plugin(&self) -> Result<()> {
        self.run(&["plugins", "uninstall", PLUGIN_ID, "--force"], "")
    }

    /// The plugin that the gateway would load under planrail's id. Its code is not run.
    pub fn inspect_plugin(&self) -> Result<Inspection> {
        self.json(&["plugins", "inspect", PLUGIN_ID, "--json"])
    }

    fn run(&self, args: &[&str], input: &str) -> Result<()> {
        let output = spawn(args, input).context("cannot start openclaw")?;
        succeeded(&args[..2].join(" "), &output).map(drop)
    }

    /// With `--json`, a command that fails still prints its answer.
    fn json<T: for<'de> Deserialize<'de>>(&self, args: &[&str]) -> Result<T> {
        let output = spawn(args, "").context("cannot start openclaw")?;
        serde_json::from_slice(&output.stdout)
            .map_err(|_| anyhow!("`openclaw {}` gave no answer:\n{}", args.join(" "), printed(&output)))
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Inspection {
    Found { plugin: Plugin },
    Failed { error: Failure },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plugin {
    pub root_dir: PathBuf,
    pub package_version: Option<String>,
    pub status: String,
    pub error: Option<String>,
}

#[derive(Deserialize)]
pub struct Failure {
    pub message: String,
}

#[derive(Deserialize)]
pub struct Validation {
    valid: bool,
    pub path: PathBuf,
    #[serde(default)]
    issues: Vec<Issue>,
}

#[derive(Deserialize)]
struct Issue {
    path: String,
    message: String,
}

impl Validation {
    pub fn is_missing(&self) -> bool {
        !self.path.exists()
    }

    /// Why the gateway would refuse the config.
    pub fn objection(&self) -> Option<String> {
        let issues: Vec<_> = self.issues.iter().map(|issue| format!("{}: {}", issue.path, issue.message)).collect();
        (!self.valid).then(|| format!("OpenClaw refuses {} ({})", self.path.display(), issues.join("; ")))
    }
}

fn spawn(args: &[&str], input: &str) -> io::Result<Output> {
    let mut child = Command::new(PROGRAM)
        .args(args)
        .env("NO_COLOR", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // A command that stops before it reads says why in its output.
    let _ = child.stdin.take().expect("stdin is piped").write_all(input.as_bytes());
    child.wait_with_output()
}

fn succeeded(command: &str, output: &Output) -> Result<String> {
    ensure!(output.status.success(), "`openclaw {command}` failed:\n{}", printed(output));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr[..]].concat()).trim().to_owned()
}

/// Year, month, number, and whether it is final: `2026.9.6-beta.1` comes before that release, `2026.9.6-1` corrects it.
fn release_of(version: &str) -> Option<(u32, u32, u32, bool)> {
    let (numbers, suffix) = version.split_once('-').unwrap_or((version, ""));
    let mut numbers = numbers.split('.').map(|number| number.parse().ok());
    Some((numbers.next()??, numbers.next()??, numbers.next()??, !suffix.starts_with(char::is_alphabetic)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        let supported = |version: &str| OpenClaw { version: version.to_owned() }.is_supported();
        for version in ["2026.9.6", "2026.9.6-1", "2026.9.10", "2026.10.1-beta.1", "2027.1.1"] {
            assert!(supported(version), "{version}");
        }
        for version in ["2026.9.5", "2026.9.6-beta.2", "2026.3.28", "2025.12.30"] {
            assert!(!supported(version), "{version}");
        }
    }

    #[test]
    fn whatever_came_after_the_last_tried_is_untried() {
        let untried = |version: &str| OpenClaw { version: version.to_owned() }.is_untried();
        assert!(untried(&format!("{LAST_TRIED}-1")) && untried("2099.1.1-beta.1"));
        assert!(!untried(LAST_TRIED) && !untried(&format!("{LAST_TRIED}-beta.1")) && !untried("2026.3.28"));
    }

    #[test]
    fn the_plugins_package_and_the_tests_name_the_same_gateways() {
        let read = |path: &str| -> Value {
            serde_json::from_slice(&std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()).unwrap()
        };
        let declared = &read("shim/package.json")["openclaw"];
        let floor = format!(">={MINIMUM_VERSION}");
        assert_eq!([&declared["compat"]["pluginApi"], &declared["install"]["minHostVersion"]], [floor.as_str(); 2]);
        let tested = &read("../../package.json")["devDependencies"]["openclaw"];
        assert_eq!([&declared["build"]["openclawVersion"], tested], [LAST_TRIED, LAST_TRIED]);
    }
}
