//! A two-node Slurm cluster.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

/// A running cluster with the nodes `n1` and `n2` of two processors each, and the partitions
/// `test` and `other`. Dropping it ends its jobs and daemons.
#[derive(Debug)]
pub struct Cluster(TempDir);

impl Cluster {
    /// Starts the daemons on free ports, and waits until both nodes are idle.
    pub fn start() -> Result<Self> {
        let mut ports = Vec::new();
        for listener in [(); 3].map(|()| TcpListener::bind("127.0.0.1:0")) {
            ports.push(listener?.local_addr()?.port().to_string());
        }
        let cluster = Self(tempfile::tempdir()?);
        cluster.script("start", &ports).map(|()| cluster)
    }

    /// Its own folder, which the nodes can reach.
    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// The value of `SLURM_CONF` for its clients.
    pub fn config(&self) -> PathBuf {
        self.folder().join("slurm.conf")
    }

    /// Makes the controller forget every job.
    pub fn forget_jobs(&self) -> Result<()> {
        self.script("forget", &[])
    }

    fn script(&self, action: &str, ports: &[String]) -> Result<()> {
        let mut command = Command::new("bash");
        command.args(["-c", include_str!("cluster.sh"), "cluster.sh", action]);
        let output = command.arg(self.folder()).args(ports).output().context("cannot run bash")?;
        let problem = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "cannot {action} the cluster: {problem}");
        Ok(())
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.script("stop", &[]);
    }
}
