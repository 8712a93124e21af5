//! `cargo xtask feishu`: plans through OpenClaw's real Feishu channel plugin, against a fake Feishu.
//!
//! The plugin is a large download and doubles the gateway's start, so this is not part of `cargo xtask test`.

use anyhow::Result;

use crate::node::Node;
use crate::shell::{self, Run};

pub fn run() -> Result<()> {
    let node = Node::with_packages()?;
    let mut test = node.node();
    test.args(["--test", "--test-reporter=spec", "e2e/openclaw/feishu.mjs"]);
    if std::env::var_os("PLANRAIL_BIN").is_none() {
        shell::cargo().args(["build", "--locked", "--workspace", "--bin", "planrail"]).run()?;
        test.env("PLANRAIL_BIN", shell::planrail_binary("debug"));
    }
    test.run()
}
