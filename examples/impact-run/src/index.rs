//! `index` and `resolve`: descriptors and versions.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use common::{Files, Outcome};
use depsched::resolve::{Descriptor, resolve};
use depsched::{Graph, Requirement};
use serde_json::json;

use crate::Printer;
use crate::input::{EnvironmentFlags, Input, same_graph};

#[derive(Args)]
pub(crate) struct Gather {
    /// A folder of descriptors, or a saved index
    source: PathBuf,
    /// Save the index as JSON
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// List who asks for this component, and for which versions
    #[arg(long, value_name = "NAME")]
    dependants: Option<String>,
    #[command(flatten)]
    environment: EnvironmentFlags,
}

impl Gather {
    pub(crate) fn run(self, printer: Printer) -> Result<Outcome> {
        let input = Input::read(&self.source)?;
        let index = input.index()?;
        if let Some(out) = self.out {
            let mut files = Files::reading(Some(&self.source).filter(|path| !path.is_dir()));
            files.add_as("index", out, serde_json::to_vec_pretty(index)?)?;
            files.commit()?;
        }
        let describe =
            |it: &Descriptor| format!("{} {} ({})", it.name(), it.version(), it.file().display());
        let Some(name) = self.dependants else {
            return printer.show(index, || index.iter().map(describe).collect());
        };
        let found = self.environment.agreed(
            &input,
            |it| Ok(index.dependants(&name, it)?),
            PartialEq::eq,
        )?;
        let entries = found
            .iter()
            .map(|(by, needs)| json!({"name": by.name(), "version": by.version(), "needs": needs}));
        printer.show(&json!({"dependants": entries.collect::<Vec<_>>()}), || {
            let lines = found
                .iter()
                .map(|(by, needs)| format!("  {} needs {}", describe(by), needs.requirement));
            [format!("Dependants of {name}: {}", found.len())].into_iter().chain(lines).collect()
        })
    }
}

#[derive(Args)]
pub(crate) struct Resolve {
    /// A folder of descriptors, or a saved index
    source: PathBuf,
    /// Components, such as solver or 'mesh@>=1.2, <2'
    #[arg(required = true, value_name = "NAME[@REQUIREMENT]", value_parser = wanted)]
    wanted: Vec<(String, Requirement)>,
    #[command(flatten)]
    environment: EnvironmentFlags,
}

fn wanted(text: &str) -> Result<(String, Requirement)> {
    let (name, requirement) = text.split_once('@').unwrap_or((text, "*"));
    Ok((name.into(), requirement.parse()?))
}

impl Resolve {
    pub(crate) fn run(self, printer: Printer) -> Result<Outcome> {
        let input = Input::read(&self.source)?;
        let solve =
            |environment: &_| Ok(resolve(input.index()?, self.wanted.clone(), environment)?);
        let graph: Graph = self.environment.agreed(&input, solve, same_graph)?;
        let in_order = graph.levels().concat();
        printer.show(&json!({"components": in_order}), || {
            in_order.iter().map(ToString::to_string).collect()
        })
    }
}
