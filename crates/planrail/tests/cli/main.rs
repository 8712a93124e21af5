//! The real binary, each test with a store of its own.

mod backup;
mod classify;
mod damage;
mod demo;
mod frame;
mod home;
mod import;
mod limits;
mod mcp;
mod phases;
mod plans;
mod projects;
mod proxy;
mod releases;
mod replay;
mod rm;
mod show;
mod steer;
mod store;
mod together;
