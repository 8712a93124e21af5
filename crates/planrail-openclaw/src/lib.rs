//! planrail as an OpenClaw plugin: the sidecar, its shim and the installer.
pub mod doctor;
pub mod install;
mod shim;
