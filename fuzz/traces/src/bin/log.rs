//! A log of any format, from detection to the detail of its sessions.
#![no_main]

use trace_core::{Input, Reader};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = [Input::bytes("log", bytes)];
    let log = match Reader::default().read(&input) {
        Ok(log) => log,
        Err(error) => return drop(error.to_string()),
    };
    let (summary, events) = (log.summary(), log.variants().events());
    assert_eq!(summary.logs[0].records, events + summary.left_out.values().sum::<u64>());

    let sessions = log.recordings(&log.sample(usize::MAX, 0)).expect("the log has not changed");
    assert_eq!(sessions.iter().map(|session| session.steps.len() as u64).sum::<u64>(), events);

    let saved = toml::to_string(log.settings()).expect("settings can be saved");
    let again = Reader::new(toml::from_str(&saved).expect("and loaded")).read(&input);
    assert_eq!(again.expect("and read their log").variants(), log.variants());
});
