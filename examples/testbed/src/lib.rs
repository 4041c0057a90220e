//! Starts real servers on loopback, and runs newman against them. Programs come from `PATH`.

mod cluster;
mod newman;
mod server;

pub use cluster::Cluster;
pub use newman::{Run, newman};
pub use server::{KINTO_PASSWORD, KINTO_USERS, Server, agent};
