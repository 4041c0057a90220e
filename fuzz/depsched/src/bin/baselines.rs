//! An output and its baseline, which a form feed separates.
#![no_main]

use depsched::baseline::compare;
use depsched::task::Tolerances;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut files = bytes.splitn(2, |&byte| byte == 0x0c);
    let [found, expected] = [(); 2].map(|()| files.next().unwrap_or_default());
    let differences = |found: &[u8], relative: Option<f64>| {
        let mut tolerances = Tolerances::default();
        tolerances.relative = relative.unwrap_or(0.0);
        compare(found, expected, relative.and(Some(&tolerances))).unwrap().differences
    };
    assert_eq!((differences(expected, None), differences(expected, Some(0.0))), (0, 0));
    assert!(differences(found, Some(0.5)) <= differences(found, Some(0.0)));
    let unbroken =
        |text: &[u8]| text.iter().copied().filter(|it| !b"\r\n".contains(it)).collect::<Vec<_>>();
    assert!(differences(found, None) > 0 || unbroken(found) == unbroken(expected));
});
