//! A folder for each host: what it can do, what its tools are, and how it words a directive.

pub mod openclaw;
pub mod terminal;
