//! A fresh home folder, and `planrail` run in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use planrail_core::plan::Plan;
use planrail_store::Store;
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_planrail");

pub struct Home(TempDir);

impl Home {
    pub fn new() -> Home {
        Home(TempDir::new().unwrap())
    }

    pub fn with(plans: &[Plan]) -> Home {
        let home = Home::new();
        home.save(plans);
        home
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn file(&self) -> PathBuf {
        self.path().join("store/planrail.db")
    }

    pub fn store(&self) -> Store {
        Store::open(&self.path().join("store")).unwrap()
    }

    pub fn save(&self, plans: &[Plan]) {
        self.store().write(|write| plans.iter().try_for_each(|plan| write.save_plan(plan))).unwrap();
    }

    /// Writes a file under the home folder, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in ["OPENCLAW_STATE_DIR", "OPENCLAW_HOME", "OPENCLAW_PROFILE", "QWEN_HOME", "QWEN_RUNTIME_DIR"] {
            command.env_remove(name);
        }
        for name in ["NO_COLOR", "CLICOLOR_FORCE", "PLANRAIL_LOG"] {
            command.env_remove(name);
        }
        command
            .env("HOME", self.path())
            .env("USERPROFILE", self.path())
            .env("PLANRAIL_HOME", self.path().join("store"));
        command.current_dir(self.path()).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        success(self.command(args).output().unwrap())
    }

    /// Standard error of a command that must fail.
    #[track_caller]
    pub fn fail(&self, args: &[&str]) -> String {
        failure(self.command(args).output().unwrap())
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.run(args)).unwrap()
    }

    /// The title of every stored plan, sorted.
    pub fn titles(&self) -> Vec<String> {
        let plans = self.json(&["ls", "--json"]);
        let mut titles: Vec<_> =
            plans.as_array().unwrap().iter().map(|p| p["title"].as_str().unwrap().into()).collect();
        titles.sort();
        titles
    }
}

#[track_caller]
pub fn success(output: Output) -> String {
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn failure(output: Output) -> String {
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    stderr
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn wait_for<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
