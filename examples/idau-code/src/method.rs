//! The cases within one method.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use common::Files;
use idau::Rule;
use idau::code::graph::Centrality;
use idau::code::{Program, Ranked};
use serde::Serialize;
use serde_json::json;

use crate::input::{candidates, find};
use crate::report::Report;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// List the cases of this method, such as Cart.add or 'Cart.add(Item,'
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// Rank them by degree, closeness, eigenvector, pagerank, betweenness or bonacich[=EXPONENT]
    #[arg(long, default_value_t, value_name = "CENTRALITY", requires = "method")]
    rank: Centrality,
    /// Keep only the first case of each link community
    #[arg(long, requires = "method")]
    per_community: bool,
    /// Draw the method in this HTML file
    #[arg(long, value_name = "FILE", requires = "method")]
    html: Option<PathBuf>,
}

#[derive(Serialize)]
struct Described {
    text: String,
    #[serde(flatten)]
    ranked: Ranked,
}

impl fmt::Display for Described {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:10.3}  {}", self.ranked.weight, self.text)
    }
}

impl Options {
    pub(crate) fn run(
        &self,
        program: &Program,
        rule: Rule,
        report: &mut Report,
        files: &mut Files,
    ) -> Result<()> {
        let Some(name) = &self.method else { return Ok(()) };
        let mut found = find(program, name)?;
        found.sort_by_key(|method| method.name());
        found.dedup_by_key(|method| method.name());
        let [method] = found[..] else {
            bail!(
                "{name:?} fits {} methods; give more of the name:{}",
                found.len(),
                candidates(&found)
            );
        };
        let mut ranking = method.rank(&method.cases(rule)?, self.rank).context(name.clone())?;
        if self.per_community {
            ranking.keep_one_per_community();
        }

        let (statements, communities) = (method.statements().len(), ranking.communities.count);
        let (pairs, flagged) = (method.store_to_load_pairs()?, method.flagged_edges(rule).count());
        report.line(format!(
            "\n{}\n{statements} statements, {pairs} store-to-load pairs, {flagged} flagged edges, \
             {communities} link communities",
            method.name(),
        ));
        let figures = json!({
            "name": method.name().to_string(), "statements": statements, "local_pairs": pairs,
            "flagged_edges": flagged, "communities": communities,
        });
        report.value("method", figures)?;
        let describe = |&ranked: &Ranked| Described { text: method.describe(ranked.case), ranked };
        let heading = format!("Cases by {}", self.rank);
        report.list("method_cases", &heading, ranking.cases.iter().map(describe))?;
        if let Some(path) = &self.html {
            files.add_as("method page", path, ranking.html())?;
            report.line(format!("\nWrote {}", path.display()));
        }
        Ok(())
    }
}
