//! `gitlab`: tasks as a pipeline.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use common::Outcome;
use depsched::gitlab::{Settings, pipeline};

use crate::input::{ChangeFlags, Input};

/// Where a project's components are built in a job, relative to the repository.
const BUILD_FOLDER: &str = "depsched-ci";

/// Run this from the root of the repository. The pipeline goes to standard output.
#[derive(Args)]
pub(crate) struct Gitlab {
    /// A list of tasks as JSON, or a project's folder
    tasks: PathBuf,
    /// The container image of every job
    #[arg(long)]
    image: Option<String>,
    /// A tag that chooses the runner; repeatable
    #[arg(long)]
    tag: Vec<String>,
    /// A path that each job hands on to those that need it; repeatable
    #[arg(long, value_name = "PATH")]
    artifact: Vec<String>,
    #[command(flatten)]
    change: ChangeFlags,
}

impl Gitlab {
    pub(crate) fn run(self) -> Result<Outcome> {
        let input = Input::with_commands(&self.tasks)?;
        let mut settings = Settings::default();
        settings.repository = Some(std::env::current_dir()?);
        (settings.image, settings.tags, settings.artifacts) = (self.image, self.tag, self.artifact);
        if let Input::Project(_) = input {
            settings.artifacts.push(BUILD_FOLDER.into());
        }
        let tasks = self.change.tasks(input, BUILD_FOLDER.as_ref())?;
        common::print(pipeline(&tasks, &settings)?.trim_end())?;
        Ok(Outcome::Done)
    }
}
