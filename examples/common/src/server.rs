//! What the programs that send tests to a server share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use regkit_suite::{Client, Values};

/// How to reach the server under test.
#[derive(Debug, Clone, clap::Args)]
pub struct ServerFlags {
    /// Seconds to wait for each response
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    timeout: Duration,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// Give a variable a value; repeatable
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    variables: Vec<(String, String)>,
}

impl ServerFlags {
    /// A client for the server at `base_url`.
    pub fn client(&self, base_url: &str) -> Result<Client> {
        let client = Client::new(base_url).map_err(|error| anyhow!(error))?.timeout(self.timeout);
        let Some(path) = &self.ca else { return Ok(client) };
        let trust = || client.trusting(&std::fs::read(path)?).map_err(|error| anyhow!(error));
        trust().with_context(|| format!("cannot read {}", path.display()))
    }

    /// What `--var` gives.
    pub fn values(&self) -> Values {
        self.variables.iter().cloned().collect()
    }

    /// The files that these flags name.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.ca.iter()
    }
}

/// Reads a Postman environment, such as a secrets file.
pub fn read_values(path: &Path) -> Result<Values> {
    let read = || {
        Values::from_environment(&regkit_table::decode(&std::fs::read(path)?))
            .map_err(|error| anyhow!(error))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let positive = text.parse().ok().filter(|&seconds: &f64| seconds > 0.0);
    positive
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number above 0")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("write it as NAME=VALUE")
}
