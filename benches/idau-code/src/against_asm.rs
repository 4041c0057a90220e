//! Times the analysis of each jar that is named, beside ASM's analyser.
//!
//! Both sides read the file and find its store-to-load pairs. Ours also finds the cases. The JVM's
//! start is not timed.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use idau::Rule;
use idau::code::jvm::Loader;

const ASM: &str = "/usr/share/java/asm-all.jar";
const PEER: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../idau/tests/idau/code/StoreToLoad.java");
const ROUNDS: usize = 12;

struct Round {
    pairs: usize,
    seconds: f64,
}

fn main() -> Result<()> {
    let jars: Vec<_> = std::env::args().skip(1).collect();
    ensure!(!jars.is_empty(), "usage: against-asm JAR...");
    println!(
        "| Jar | Pairs | ASM's pairs | ASM, first | ASM, best | One thread, best | All, first | All, best |"
    );
    for jar in &jars {
        let (all, one, asm) = (ours(jar, 0)?, ours(jar, 1)?, asm(jar)?);
        let best =
            |rounds: &[Round]| rounds.iter().map(|round| round.seconds).fold(f64::MAX, f64::min);
        let times = [asm[0].seconds, best(&asm), best(&one), all[0].seconds, best(&all)];
        let times = times.map(|seconds| format!("{:.0} ms", seconds * 1e3)).join(" | ");
        println!("| {jar} | {} | {} | {times} |", all[0].pairs, asm[0].pairs);
    }
    Ok(())
}

/// 0 threads is one for each core.
fn ours(jar: &str, threads: usize) -> Result<Vec<Round>> {
    let round = |_| {
        let start = Instant::now();
        let loaded = Loader::default().open(jar)?;
        let pairs = loaded.program.counts(Rule::PUBLISHED).local_pairs;
        Ok(Round { pairs, seconds: start.elapsed().as_secs_f64() })
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    pool.install(|| (0..ROUNDS).map(round).collect())
}

fn asm(jar: &str) -> Result<Vec<Round>> {
    let classes = tempfile::tempdir()?;
    let compiled =
        Command::new("javac").args(["-cp", ASM, PEER, "-d"]).arg(classes.path()).status();
    ensure!(compiled.context("javac")?.success(), "the peer does not compile");
    let class_path = format!("{ASM}:{}", classes.path().display());
    let run = Command::new("java")
        .args(["-cp", &class_path, "StoreToLoad", jar, &ROUNDS.to_string()])
        .output()?;
    ensure!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    let round = |line: &str| {
        let (pairs, seconds) = line.split_once(' ').context("the peer's output")?;
        Ok(Round { pairs: pairs.parse()?, seconds: seconds.parse()? })
    };
    String::from_utf8(run.stdout)?.lines().map(round).collect()
}
