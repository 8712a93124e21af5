//! The courier's real loop and a real store, in virtual time, against fakes of the four services.

mod accounts;
mod controls;
mod delivery;
mod drawing;
mod failures;
mod fake;
mod load;
mod network;
mod pacing;
mod phone;
mod rig;
