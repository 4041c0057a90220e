//! Rows of graph metrics, and what they say about the user's defects.

use std::path::PathBuf;

use anyhow::{Context, Result};
use common::Files;
use idau::code::defects::{self, Auc};
use idau::code::{Program, features};

use crate::report::Report;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// Write a row of metrics for each method to this CSV file
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// Test the metrics against a table with the columns name and defective
    #[arg(long, value_name = "FILE")]
    pub(crate) defects: Option<PathBuf>,
    /// Make both of these about classes instead of methods
    #[arg(long)]
    by_class: bool,
}

impl Options {
    pub(crate) fn run(
        &self,
        program: &Program,
        report: &mut Report,
        files: &mut Files,
    ) -> Result<()> {
        if self.features.is_none() && self.defects.is_none() {
            return Ok(());
        }
        let methods = features::of_methods(program);
        let rows = if self.by_class { features::of_classes(&methods) } else { methods };
        if let Some(path) = &self.features {
            let mut csv = Vec::new();
            features::write_csv(&rows, &mut csv)?;
            files.add_as("features", path, csv)?;
            report.line(format!("\nWrote {} rows to {}", rows.len(), path.display()));
        }
        let Some(path) = &self.defects else { return Ok(()) };
        let evaluate = || -> Result<_> {
            Ok(defects::evaluate(&rows, &defects::read_labels(&std::fs::read(path)?)?)?)
        };
        let evaluation = evaluate().with_context(|| path.display().to_string())?;
        let auc = |auc: Auc| format!("{:.3} ± {:.3}", auc.mean, auc.deviation);
        report.line(format!(
            "\n{} labelled rows, {} defective. Cross-validated AUC, where 0.5 is chance:\n  \
             size and graph metrics  {}\n  size alone              {}",
            evaluation.rows,
            evaluation.defective,
            auc(evaluation.with_metrics),
            auc(evaluation.size_alone),
        ));
        report.list_if_any("unused_labels", "Labels without a complete row", &evaluation.unused)?;
        report.value("defects", evaluation)
    }
}
