//! Sessions, recorded or scripted, through the reader, the tracker and the relay.

mod fuzz;
mod join;
mod lists;
mod live;
mod permissions;
mod presence;
mod relay;
mod sharing;
mod wire;
