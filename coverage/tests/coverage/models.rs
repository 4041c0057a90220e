//! The Markov model, and generating from it.

use coverage::model::{Corpus, Markov, ModelError, SequenceModel, generate, log_loss};

use crate::set;

#[test]
fn a_longer_past_predicts_what_a_short_one_cannot() {
    let sessions = set([["a,x,x,c"; 200], ["b,x,x,d"; 200]].concat());
    let loss = |order| {
        let mut model = Markov::new(order);
        assert_eq!(model.next(&[]), Err(ModelError::NoSessions));
        model.learn(&Corpus::of_variants(&sessions, [0, 1])).unwrap();
        assert!((model.next(&[3, 3, 3]).unwrap().iter().sum::<f64>() - 1.0).abs() < 1e-9);
        log_loss(&model, &Corpus::of_variants(&sessions, [0, 1])).unwrap()
    };
    let coin = 2_f64.ln() / 5.0;
    assert!((loss(3) - coin).abs() < 0.01 && (loss(2) - 2.0 * coin).abs() < 0.01);
}

#[test]
fn a_few_generated_sequences_take_the_common_edges_and_no_impossible_one() {
    let sessions =
        set([["open,scan,scan,pay"; 50], ["open,ask,pay"; 50], ["open,scan,leave"; 50]].concat());
    let mut model = Markov::default();
    model.learn(&Corpus::of_variants(&sessions, [0, 1, 2])).unwrap();
    let generated = generate(&model, 10, 7).unwrap();
    let edges: std::collections::BTreeSet<_> = generated
        .iter()
        .flat_map(|steps| steps.array_windows().map(|&[from, to]| (from, to)))
        .collect();
    assert_eq!((generated.len(), edges), (3, sessions.edges().into_keys().collect()));
    assert_eq!(generate(&model, 2, 7).unwrap(), generated[..2]);
}
