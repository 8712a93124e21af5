//! The plugin's JavaScript side, embedded so that the binary alone can install it.

/// Name and content.
pub const FILES: &[(&str, &str)] =
    &[("binary.js", include_str!("../shim/binary.js")), ("cli.js", include_str!("../shim/cli.js"))];
