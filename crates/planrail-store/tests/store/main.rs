//! The store as its callers see it.

mod order;
mod replacement;
mod rig;
mod rows;
