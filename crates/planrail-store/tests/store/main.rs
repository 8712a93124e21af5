//! The store as its callers see it.

mod order;
mod presence;
mod replacement;
mod rig;
mod rows;
