//! planrail as an OpenClaw plugin: the sidecar, its shim and the installer.
pub mod doctor;
pub mod import;
pub mod install;
mod shim;
pub mod sidecar;
