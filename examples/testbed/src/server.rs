//! A fresh server in a folder of its own.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

/// The accounts that the Kinto recordings found on their server.
pub const KINTO_USERS: [&str; 3] = ["alice", "bob", "carol"];
/// The password of each.
pub const KINTO_PASSWORD: &str = "fixture-Pa55word";

const PATIENCE: Duration = Duration::from_secs(180);

/// A running server. Dropping it ends the process.
#[derive(Debug)]
pub struct Server {
    /// Such as `http://127.0.0.1:40123`.
    pub url: String,
    process: Child,
    _home: TempDir,
}

impl Server {
    /// Runs what `command` makes of an empty folder and a free port, and waits until it listens.
    pub fn start(command: impl FnOnce(&Path, u16) -> Result<Command>) -> Result<Self> {
        let home = tempfile::tempdir()?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let (mut command, log) = (command(home.path(), port)?, home.path().join("output.log"));
        let output = File::create(&log)?;
        command.current_dir(&home).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let program = command.get_program().display().to_string();
        let process = command
            .spawn()
            .with_context(|| format!("cannot run {program}; install it, as .ci/install does"))?;
        let mut server = Self { url: format!("http://127.0.0.1:{port}"), process, _home: home };
        let started = Instant::now();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            let is_starting = server.process.try_wait()?.is_none() && started.elapsed() < PATIENCE;
            ensure!(is_starting, "{program} did not start:\n{}", fs::read_to_string(&log)?);
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(server)
    }

    /// Kinto, empty but for [`KINTO_USERS`]. `settings` are further lines of its configuration.
    pub fn kinto(settings: &str) -> Result<Self> {
        let server = Self::start(|home, port| {
            fs::write(
                home.join("kinto.ini"),
                include_str!("kinto.ini").replace("# settings", settings),
            )?;
            let mut command = Command::new("kinto");
            command.args(["start", "--ini", "kinto.ini", "--port", &port.to_string()]);
            Ok(command)
        })?;
        for user in KINTO_USERS {
            let account = serde_json::json!({"data": {"password": KINTO_PASSWORD}}).to_string();
            let response = agent()
                .put(format!("{}/v1/accounts/{user}", server.url))
                .content_type("application/json")
                .send(account)?;
            ensure!(response.status().is_success(), "Kinto refused the account {user}");
        }
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// A client that uses no proxy, follows no redirect, and takes any status for an answer.
pub fn agent() -> ureq::Agent {
    ureq::Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .build()
        .into()
}
