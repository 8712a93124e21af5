//! `cargo xtask feishu`: plans through OpenClaw's real Feishu channel plugin, against a fake Feishu.
//!
//! The plugin is a large download and doubles the gateway's start, so this is not part of `cargo xtask test`.

use std::fs;

use anyhow::Result;

use crate::node::Node;
use crate::shell::{self, Run};

const VERSION: &str = "2026.9.5";

pub fn run() -> Result<()> {
    let node = Node::with_packages()?;
    let archive = shell::cache().join(format!("openclaw-feishu-{VERSION}.tgz"));
    if !archive.exists() {
        fs::create_dir_all(shell::cache())?;
        let package = format!("@openclaw/feishu@{VERSION}");
        node.tool("npm").args(["pack", "--silent", &package, "--pack-destination"]).arg(shell::cache()).run()?;
    }
    let mut test = node.node();
    test.args(["--test", "--test-reporter=spec", "e2e/openclaw/feishu.mjs"]).env("FEISHU_PLUGIN", archive);
    if std::env::var_os("PLANRAIL_BIN").is_none() {
        shell::cargo().args(["build", "--locked", "--workspace", "--bin", "planrail"]).run()?;
        test.env("PLANRAIL_BIN", shell::planrail_binary("debug"));
    }
    test.run()
}
