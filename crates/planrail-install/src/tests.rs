use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use planrail_hooks::Agent;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::document::Document;
use crate::launch::{self, Launch, Shell};
use crate::place::Place;
use crate::receipt::Receipt;
use crate::{obstacles, setup};

const WITH_JSON_HOOKS: [Agent; 4] = [Agent::Claude, Agent::Codex, Agent::Qwen, Agent::Gemini];
const LIVED_IN: &str = r#"// My settings.
{
  "model": "opus", // for now
  "permissions": { "allow": ["Bash(ls)", "mcp__planrail__plan_read"], "deny": [] },
  "hooks": {
    /* Rings a bell. */
    "SessionStart": [{ "hooks": [{ "type": "command", "command": "bell" }] }],
    "SessionEnd": []
  },
  "mcpServers": {
    "planrail": { "command": "planrail", "args": ["mcp"] }
  }
}
"#;
const CODEX_CONFIG: &str = r#"model = "gpt" # for now

# Plans.
[mcp_servers.planrail]
command = "planrail" # from cargo
args = [ "mcp" ]

[mcp_servers.planrail.env]
PLANRAIL_LOG = "debug"

[projects."/src"]
trust_level = "trusted"
"#;

struct Home {
    folder: TempDir,
    place: Place,
}

impl Home {
    fn new(agent: Agent) -> Self {
        let folder = TempDir::new().unwrap();
        Self { place: Place::within(agent, folder.path(), &|_| None).unwrap(), folder }
    }

    fn with(agent: Agent, hooks: &str) -> Self {
        let home = Self::new(agent);
        write(&home.place.hooks, hooks);
        home
    }

    fn install_as(&self, launch: &Launch) -> Result<String> {
        let mut told = String::new();
        setup::install(&self.place, launch, Shell::Posix, None, &mut |line| told += &line).map(|()| told)
    }

    fn install(&self) -> String {
        self.install_as(&launch("/bin/planrail")).unwrap()
    }

    fn uninstall(&self) -> bool {
        setup::uninstall(&self.place, &mut drop).unwrap()
    }

    /// Every file and folder.
    fn contents(&self) -> BTreeMap<PathBuf, Option<String>> {
        let (mut found, mut folders) = (BTreeMap::new(), vec![self.folder.path().to_owned()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
                found.insert(path.clone(), fs::read_to_string(&path).ok());
                folders.push(path);
            }
        }
        found
    }

    fn assert_round_trip(&self) {
        let before = self.contents();
        self.install();
        let installed = self.contents();
        assert_ne!(installed, before);
        assert!(self.install().contains("Nothing was changed"));
        assert_eq!(self.contents(), installed);
        self.install_as(&Launch { observe: true, home: Some("/plans".into()), ..launch("/moved/planrail") }).unwrap();
        assert!(!self.contents().values().flatten().any(|text| text.contains("/bin/planrail")));
        assert!(self.uninstall());
        assert_eq!(self.contents(), before);
        assert!(!self.uninstall());
        assert_eq!(self.contents(), before);
    }
}

fn launch(binary: &str) -> Launch {
    Launch { binary: binary.into(), home: None, observe: false }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn value(path: &Path) -> Value {
    Document::parse(path, &read(path)).unwrap().get(&[]).unwrap()
}

fn edit(path: &Path, change: impl FnOnce(&mut Document) -> Result<()>) {
    let mut document = Document::parse(path, &read(path)).unwrap();
    change(&mut document).unwrap();
    write(path, &document.to_string());
}

fn group(command: &str) -> Value {
    json!({ "hooks": [{ "type": "command", "command": command }] })
}

#[test]
fn an_empty_home_is_empty_again() {
    Agent::ALL.map(Home::new).iter().for_each(Home::assert_round_trip);
}

#[test]
fn json_comes_back_byte_for_byte_however_it_was_written() {
    let spellings = [
        LIVED_IN.to_owned(),
        LIVED_IN.replace('\n', "\r\n"),
        LIVED_IN.replace("  ", "\t"),
        format!("\u{feff}{}", LIVED_IN.trim_end()),
    ];
    let small =
        ["", "{}", "// Later.", r#"{"a":1.50,"b":"\u00e9"}"#, "{\n  \"hooks\": {},\n}\n", r#"{"ui":{},"ui":{}}"#];
    for text in spellings.iter().map(String::as_str).chain(small) {
        WITH_JSON_HOOKS.iter().for_each(|agent| Home::with(*agent, text).assert_round_trip());
    }
}

#[test]
fn toml_comes_back_byte_for_byte_however_it_was_written() {
    let windows = format!("\u{feff}{}", CODEX_CONFIG.replace('\n', "\r\n"));
    let small = [
        "",
        "# Later.",
        "model = 'gpt'",
        "[mcp_servers]\n",
        "mcp_servers = { docs = { command = 'docs' } }\n",
        "mcp_servers.docs.command = 'docs'\nmodel = 'gpt'\n",
        "mcp_servers.planrail.command = 'planrail'\n",
        "[mcp_servers]\nplanrail = { command = 'planrail', args = ['mcp'] }\n",
    ];
    for text in [CODEX_CONFIG, &windows].into_iter().chain(small) {
        let home = Home::new(Agent::Codex);
        write(&home.place.servers, text);
        home.assert_round_trip();
        home.install();
        let server = &value(&home.place.servers)["mcp_servers"]["planrail"];
        assert_eq!((&server["args"], &server["env"]), (&json!(["mcp", "--hooks", "codex"]), &Value::Null), "{text}");
    }
}

#[test]
fn the_users_hooks_comments_and_permissions_stay_and_only_planrails_tools_are_added() {
    let home = Home::with(Agent::Claude, &LIVED_IN.replace('\n', "\r\n"));
    home.install();
    let (text, settings) = (read(&home.place.hooks), value(&home.place.hooks));
    assert!(["// My settings.", "\"opus\", // for now", "/* Rings a bell. */"].iter().all(|kept| text.contains(kept)));
    assert!(!text.replace("\r\n", "").contains('\n'));
    assert_eq!(settings["hooks"]["SessionStart"][0], group("bell"));
    let allow = ["Bash(ls)", "mcp__planrail__plan_read", "mcp__planrail__plan_write", "mcp__planrail__plan_report"];
    assert_eq!(settings["permissions"], json!({ "allow": allow, "deny": [] }));
}

#[test]
fn what_the_user_changed_since_stays_through_an_upgrade_and_an_uninstall() {
    for agent in [Agent::Claude, Agent::Qwen, Agent::Gemini] {
        let home = Home::with(agent, LIVED_IN);
        let mut expected = value(&home.place.hooks);
        home.install();
        edit(&home.place.hooks, |settings| {
            settings.push(&["hooks", "Notification", "0", "hooks"], &group("flash")["hooks"][0])?;
            settings.set(&["statusLine"], &json!({ "type": "command", "command": "date; planrail status --stdin" }))?;
            settings.set(&["model"], &json!("sonnet"))
        });
        home.install_as(&launch("/moved/planrail")).unwrap();
        home.uninstall();
        expected["hooks"]["Notification"] = json!([group("flash")]);
        expected["statusLine"] = json!({ "type": "command", "command": "date; planrail status --stdin" });
        expected["model"] = json!("sonnet");
        assert_eq!(value(&home.place.hooks), expected);
        assert!(read(&home.place.hooks).contains("/* Rings a bell. */"));
    }
}

#[test]
fn an_earlier_server_comes_back_after_codex_has_written_to_its_config() {
    let home = Home::new(Agent::Codex);
    write(&home.place.servers, CODEX_CONFIG);
    let mut expected = value(&home.place.servers);
    home.install();
    write(&home.place.servers, &(read(&home.place.servers) + "\n[notice]\nseen = true\n"));
    home.uninstall();
    expected["notice"] = json!({ "seen": true });
    assert_eq!(value(&home.place.servers), expected);
    assert!(["# Plans.", "# from cargo"].iter().all(|kept| read(&home.place.servers).contains(kept)));
}

#[test]
fn an_upgrade_keeps_what_the_user_tuned() {
    let home = Home::new(Agent::Qwen);
    home.install_as(&Launch { home: Some("/plans".into()), ..launch("/old/planrail") }).unwrap();
    edit(&home.place.hooks, |settings| {
        settings.set(&["mcpServers", "planrail", "env", "PLANRAIL_LOG"], &json!("debug"))?;
        settings.set(&["hooks", "Stop", "0", "hooks", "0", "timeout"], &json!(30))
    });
    home.install();
    let settings = value(&home.place.hooks);
    assert_eq!(settings["mcpServers"]["planrail"]["env"], json!({ "PLANRAIL_LOG": "debug" }));
    assert_eq!(settings["hooks"]["Stop"][0]["hooks"][0]["timeout"], 30);
}

#[test]
fn no_hook_of_the_users_moves_in_codex() {
    let home = Home::with(Agent::Codex, &json!({ "hooks": { "Stop": [group("first")] } }).to_string());
    home.install();
    edit(&home.place.hooks, |hooks| hooks.push(&["hooks", "Stop"], &group("third")));
    home.install_as(&launch("/moved/planrail")).unwrap();
    home.uninstall();
    assert_eq!(
        value(&home.place.hooks),
        json!({ "hooks": { "Stop": [group("first"), { "hooks": [] }, group("third")] } })
    );
}

#[test]
fn a_file_that_cannot_be_understood_stops_the_whole_install() {
    let broken =
        [("{ \"a\": 1 \"b\": 2 }", "line 1"), ("[]", "object"), (r#"{"mcpServers":[]}"#, "`mcpServers` is not")];
    for (agent, (text, cause)) in broken.map(|case| (Agent::Claude, case)).into_iter().chain([
        (Agent::Codex, ("model = ", "line 1")),
        (Agent::Codex, ("mcp_servers = 3", "`mcp_servers` is not")),
        (Agent::Qwen, (r#"{"hooks":{"Stop":"bell"}}"#, "`hooks.Stop` is not a list")),
        (Agent::Opencode, ("export const Mine = 1;", "not planrail's")),
    ]) {
        let home = Home::new(agent);
        write(&home.place.servers, text);
        let before = home.contents();
        let error = format!("{:#}", home.install_as(&launch("/bin/planrail")).unwrap_err());
        assert!(error.contains(cause) && error.contains(home.place.servers.to_str().unwrap()), "{error}");
        assert_eq!(home.contents(), before);
    }
}

#[test]
fn a_read_only_file_stops_the_whole_install() {
    let home = Home::new(Agent::Claude);
    write(&home.place.servers, "{}");
    let mut permissions = fs::metadata(&home.place.servers).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&home.place.servers, permissions).unwrap();
    let before = home.contents();
    assert!(format!("{:#}", home.install_as(&launch("/bin/planrail")).unwrap_err()).contains("read-only"));
    assert_eq!(home.contents(), before);
}

#[test]
fn the_receipt_copies_no_secret_and_an_uninstall_can_do_without_it() {
    let original = "{\n  \"env\": {\n    \"TOKEN\": \"secret\"\n  },\n  \"model\": \"opus\"\n}\n";
    let home = Home::with(Agent::Claude, original);
    home.install();
    assert!(!read(&Receipt::path(&home.place)).contains("secret"));
    fs::remove_file(Receipt::path(&home.place)).unwrap();
    assert!(home.uninstall());
    assert_eq!((read(&home.place.hooks).as_str(), value(&home.place.servers)), (original, json!({})));
}

#[test]
fn each_agents_own_variable_moves_its_files() {
    let moved = [
        (Agent::Claude, "CLAUDE_CONFIG_DIR", "work/settings.json", "work/.claude.json"),
        (Agent::Codex, "CODEX_HOME", "work/hooks.json", "work/config.toml"),
        (Agent::Qwen, "QWEN_HOME", "work/settings.json", "work/settings.json"),
        (Agent::Gemini, "GEMINI_CLI_HOME", "work/.gemini/settings.json", "work/.gemini/settings.json"),
        (Agent::Opencode, "OPENCODE_CONFIG_DIR", "work/plugins/planrail.js", "work/plugins/planrail.js"),
        (Agent::Opencode, "XDG_CONFIG_HOME", "work/opencode/plugins/planrail.js", "work/opencode/plugins/planrail.js"),
    ];
    let home = TempDir::new().unwrap();
    for (agent, variable, hooks, servers) in moved {
        let place = Place::within(agent, home.path(), &|name| (name == variable).then(|| "~/work".into())).unwrap();
        assert_eq!((place.hooks, place.servers), (home.path().join(hooks), home.path().join(servers)));
    }
}

#[test]
fn settings_that_silence_planrail_are_named() {
    let silencing = [
        (Agent::Claude, r#"{"disableAllHooks":true}"#, "`disableAllHooks`"),
        (Agent::Claude, r#"{"permissions":{"deny":["mcp__planrail"]}}"#, "`permissions.deny`"),
        (Agent::Qwen, r#"{"disableAllHooks":true}"#, "`disableAllHooks`"),
        (Agent::Qwen, r#"{"mcp":{"allowed":["docs"]}}"#, "`mcp.allowed`"),
        (Agent::Qwen, r#"{"mcpServers":{"plans":{"command":"/bin/planrail","args":["mcp"]}}}"#, "`mcpServers.plans`"),
        (Agent::Gemini, r#"{"hooksConfig":{"enabled":false}}"#, "`hooksConfig.enabled`"),
        (Agent::Gemini, r#"{"hooksConfig":{"disabled":["planrail"]}}"#, "`hooksConfig.disabled`"),
        (Agent::Gemini, r#"{"mcp":{"excluded":["planrail"]}}"#, "`mcp.excluded`"),
        (Agent::Claude, "{} // Mine.", "not plain JSON"),
        (Agent::Codex, "{} // Mine.", "not plain JSON"),
    ];
    let named = |agent, text| {
        let home = Home::with(agent, text);
        home.install();
        Vec::from_iter(obstacles::in_settings(&home.place).into_iter().map(|obstacle| obstacle.text))
    };
    for (agent, text, cause) in silencing {
        assert!(matches!(&named(agent, text)[..], [only] if only.contains(cause)), "{text}");
        assert!(named(agent, "{}").is_empty());
    }
}

#[test]
fn commands_are_known_again_on_either_platform_and_the_users_own_are_not() {
    for shell in [Shell::Posix, Shell::Power] {
        for launch in [launch("/bin/planrail"), Launch { home: Some("it's".into()), observe: true, ..launch("a & b") }]
        {
            assert!(launch::is_hook(&launch.hook(Agent::Qwen, shell), Agent::Qwen));
            assert!(!launch::is_hook(&launch.hook(Agent::Qwen, shell), Agent::Claude));
            assert!(launch::is_status_line(&launch.status_line(shell)));
            assert!(!launch::is_status_line(&format!("date; {}", launch.status_line(shell))));
        }
    }
    assert!(!launch::is_hook("planrail hook qwen", Agent::Qwen));
    assert_eq!(
        launch(r"C:\O'Neil $x\planrail.exe").hook(Agent::Gemini, Shell::Power),
        r"try { & 'C:\O''Neil $x\planrail.exe' hook gemini 2>$null } catch {}; exit 0"
    );
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::{Command, Stdio};

    use super::*;
    use crate::binary::{self, Binary};

    #[test]
    fn a_link_stays_a_link_and_a_file_keeps_its_mode() {
        let home = Home::new(Agent::Claude);
        let (real, unborn) = (home.folder.path().join("dotfiles/claude"), home.folder.path().join("dotfiles/state"));
        write(&real, "{}");
        fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
        fs::create_dir(&home.place.folder).unwrap();
        symlink("../dotfiles/claude", &home.place.hooks).unwrap();
        symlink(&unborn, &home.place.servers).unwrap();
        home.assert_round_trip();
        home.install();
        assert!(home.place.hooks.is_symlink() && home.place.servers.is_symlink());
        assert!(read(&real).contains("hook claude"));
        assert_eq!([real, unborn].map(|file| fs::metadata(file).unwrap().permissions().mode() & 0o777), [0o640, 0o600]);
    }

    #[test]
    fn a_hook_passes_the_answer_on_and_hides_every_fault() {
        let folder = TempDir::new().unwrap();
        let awkward = folder.path().join("it's \"$HOME\" `id` \\ 计划");
        let home = awkward.to_str().unwrap().to_owned();
        let command =
            Launch { home: Some(home.clone()), observe: true, ..launch(&home) }.hook(Agent::Qwen, Shell::Posix);
        let run = |script: Option<&str>| {
            if let Some(script) = script {
                // Written by another process: a file that this one held open while a test forked could not be run.
                let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0"; chmod +x "$0""#;
                assert!(Command::new("sh").args(["-c", write, &home, script]).status().unwrap().success());
            }
            ["sh", "bash"].map(|shell| {
                let mut shell_command = Command::new(shell);
                let output = shell_command.args(["-c", &command]).stdin(Stdio::null()).output().unwrap();
                assert!(output.status.success() && output.stderr.is_empty(), "{shell} {script:?}: {output:?}");
                String::from_utf8(output.stdout).unwrap()
            })
        };
        for fault in [None, Some("echo unknown command >&2; exit 2"), Some("kill -KILL $$")] {
            assert_eq!(run(fault), ["", ""]);
        }
        let answer = format!("{home} hook qwen --observe");
        assert_eq!(run(Some(r#"printf %s "$PLANRAIL_HOME $*""#)), [answer.clone(), answer]);
    }

    #[test]
    fn the_path_is_one_that_outlasts_an_upgrade() {
        let folder = TempDir::new().unwrap();
        let at = |path: &str| folder.path().join(path);
        let (brewed, script, fetched) = (at("Cellar/0.1.0/planrail"), at("npm/planrail"), at("_npx/1a/planrail"));
        [&brewed, &script, &fetched].iter().for_each(|file| write(file, "planrail"));
        symlink(&brewed, at("planrail")).unwrap();
        let lasting =
            |running: &PathBuf| binary::lasting(running.clone(), vec![script.clone(), at("planrail")], at("copy"));
        assert_eq!(lasting(&brewed), Binary { path: at("planrail"), copy_of: None });
        assert_eq!(lasting(&at("cargo/planrail")), Binary { path: at("cargo/planrail"), copy_of: None });
        assert_eq!(lasting(&fetched), Binary { path: at("copy"), copy_of: Some(fetched.clone()) });

        let home = Home::new(Agent::Gemini);
        let copy = binary::copy_in(&home.place);
        setup::install(&home.place, &launch(copy.to_str().unwrap()), Shell::Posix, Some(&fetched), &mut drop).unwrap();
        assert_eq!(read(&copy), "planrail");
        home.uninstall();
        assert_eq!(home.contents(), BTreeMap::new());
    }
}
