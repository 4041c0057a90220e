//! What users write or store: log formats, routes, keys, expectations and variant sets.
//!
//! The input is a settings file or a variant set, then `~~`, then a log.
#![no_main]

use coverage::{Coverage, Report, Snapshot};
use trace_core::cluster::Clusterer;
use trace_core::workflow::{Workflow, WorkflowConfig};
use trace_core::{Input, Reader, VariantSet};

fn analyse(usage: &VariantSet, config: coverage::Config, earlier: Option<Snapshot>) {
    let tests = VariantSet::from_sequences([["open", "pay"]]);
    let all = 0..usage.variants().len();
    Workflow::of_paths(usage, all, &WorkflowConfig::default()).mermaid();
    Clusterer::default().cluster(usage).expect("the default cut is valid");
    let Ok(coverage) = Coverage::new(usage, &tests).with_config(config) else { return };
    let (selection, changes) =
        (coverage.select(), earlier.map(|earlier| coverage.changes_since(&earlier)));
    let mut report = Report::new(&coverage, &selection);
    report.changes = changes.as_ref();
    report.markdown();
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (stored, rest) = text.split_once("~~").unwrap_or((text, ""));
    if let Ok(usage) = serde_json::from_str(stored) {
        return analyse(&usage, coverage::Config::default(), serde_json::from_str(rest).ok());
    }
    let Ok(mut table) = stored.parse::<toml::Table>() else { return };
    let config = table.remove("coverage").and_then(|config| config.try_into().ok());
    if let Ok(settings) = table.try_into()
        && let Ok(log) = Reader::new(settings).read([Input::bytes("log", rest)])
    {
        log.recordings(&log.sample(usize::MAX, 0)).expect("the log has not changed");
        analyse(log.variants(), config.unwrap_or_default(), None);
    }
});
