//! Which model of sessions predicts best, and whose sequences cover most?

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use common::Outcome;
use common::logs::{LogFlags, Setup, explain, inputs};
use coverage::model::{Corpus, Markov, SequenceModel, generate, log_loss};
use coverage::{Coverage, Level};
use experiments::Table;
use regkit_page::{LineChart, Series};
use trace_core::VariantSet;

const SEQUENCES: usize = 10;

/// Trains each model on four fifths of the sessions, and judges it on the rest.
///
/// Build with `--features transformer` to include the transformer.
#[derive(Parser)]
struct Arguments {
    /// Log files or folders
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// The folder for models.csv and models.svg
    #[arg(long, default_value = "out")]
    out: PathBuf,
    #[command(flatten)]
    reading: LogFlags,
}

fn main() -> ExitCode {
    common::exit(run(Arguments::parse()))
}

fn run(Arguments { logs, out, reading }: Arguments) -> Result<Outcome> {
    let setup = Setup::new(reading)?;
    let log = setup.reader().read(inputs(&logs)?).map_err(explain)?;
    let whole = log.variants();
    ensure!(whole.sessions() >= 5, "the log needs at least five sessions");
    let held_out = log.sample(whole.sessions() as usize / 5, 1);
    let half = |is_held_out: bool| {
        log.sessions()
            .filter(|(session, _)| held_out.binary_search(session).is_ok() == is_held_out)
            .map(|(_, variant)| variant)
            .collect::<Vec<_>>()
    };
    let unseen = VariantSet::from_sequences(
        half(true).into_iter().map(|variant| whole.names(&whole.variants()[variant])),
    );
    let [training, judging] =
        [false, true].map(|is_held_out| Corpus::of_sessions(whole, half(is_held_out)));

    let models: Vec<(&str, Box<dyn SequenceModel>)> = vec![
        ("Markov, order 1", Box::new(Markov::new(1))),
        ("Markov, up to order 4", Box::new(Markov::default())),
        #[cfg(feature = "transformer")]
        ("transformer", Box::new(coverage::model::Transformer::default())),
    ];
    let (mut table, mut series) = (
        Table::new([
            "model",
            "log loss",
            "training seconds",
            "sequences",
            "edges",
            "edge occurrences",
        ]),
        Vec::new(),
    );
    for (name, mut model) in models {
        let start = Instant::now();
        model.learn(&training)?;
        let (seconds, loss) = (start.elapsed().as_secs_f64(), log_loss(model.as_ref(), &judging)?);
        let generated = generate(model.as_ref(), SEQUENCES, 1)?;
        let covered = |count: usize, level: Level| {
            let tests = VariantSet::from_sequences(
                generated[..count]
                    .iter()
                    .map(|steps| steps.iter().map(|&step| &whole.activities()[step as usize])),
            );
            100.0 * Coverage::new(&unseen, &tests).levels()[level].share().unwrap_or(0.0)
        };
        let [edges, occurrences] = [Level::Edges, Level::EdgeOccurrences]
            .map(|level| format!("{:.1}%", covered(generated.len(), level)));
        table.row([
            name.into(),
            format!("{loss:.3}"),
            format!("{seconds:.3}"),
            generated.len().to_string(),
            edges,
            occurrences,
        ]);
        series.push(Series {
            name: name.into(),
            points: (0..=generated.len())
                .map(|count| (count as f64, covered(count, Level::Edges)))
                .collect(),
        });
    }
    table.publish(
        &LineChart {
            title: "Edges of held-out sessions",
            x_label: "generated sequences",
            y_label: "percent covered",
            series,
        },
        &out,
        "models",
        setup.files(&logs),
    )
}
