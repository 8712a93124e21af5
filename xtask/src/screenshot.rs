//! `cargo xtask screenshot`: the README's picture of the board.

use anyhow::Result;

use crate::browsers;
use crate::node::Node;
use crate::shell::{self, Run};

pub fn run() -> Result<()> {
    let node = Node::with_packages()?;
    shell::cargo().args(["build", "--locked", "--workspace", "--bin", "planrail"]).run()?;
    node.node()
        .args(["e2e/rigs/board/screenshot.mjs", "docs/board.png"])
        .env("PLANRAIL_BIN", shell::planrail_binary("debug"))
        .env(browsers::CHROMIUM, browsers::chromium(&node)?)
        .run()
}
