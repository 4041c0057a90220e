//! Makes each test a case of `cargo test` and nextest.

use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Trial};

use super::{Runner, Transport, TransportError};
use crate::Suite;

/// The `main` of a test target that has `harness = false`. Like any test binary, it reads the
/// command line and prints its results. A test that is set aside is ignored.
///
/// `connect` gives each test its transport.
///
/// ```no_run
/// use regkit_suite::{Runner, Suite, http};
///
/// # fn shop(_: http::Request<Vec<u8>>) -> http::Response<Vec<u8>> { http::Response::default() }
/// fn main() -> Result<std::process::ExitCode, Box<dyn std::error::Error>> {
///     let suite = Suite::read("tests/suite")?;
///     let runner = Runner::new(&suite, "http://shop.test")?;
///     Ok(regkit_suite::harness(suite, runner, || Ok(|request| Ok(shop(request)))))
/// }
/// ```
pub fn harness<T: Transport>(
    suite: Suite,
    runner: Runner,
    connect: impl Fn() -> Result<T, TransportError> + Send + Sync + 'static,
) -> ExitCode {
    let shared = Arc::new((runner, connect));
    let trials = suite.tests.into_iter().map(|test| {
        let (shared, is_set_aside) = (Arc::clone(&shared), test.set_aside.is_some());
        let trial = Trial::test(test.id.clone(), move || {
            let (runner, connect) = &*shared;
            runner.run(&test, &mut connect()?).failure.map_or(Ok(()), |failure| Err(failure.into()))
        });
        trial.with_ignored_flag(is_set_aside)
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
