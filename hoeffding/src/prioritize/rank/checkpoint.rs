//! Bringing a ranker up to date with a history.

use std::ops::ControlFlow;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Progress, RankError, Ranker};
use crate::OnlineClassifier;
use crate::prioritize::{HistoryStore, metric};

impl Ranker {
    /// The default ranker, with the standard metrics and the history's own columns, up to date.
    pub fn open(history: &mut dyn HistoryStore) -> Result<Self, RankError> {
        Self::open_with_progress(history, |_, _| ControlFlow::Continue(()))
    }

    /// Like [`open`](Self::open), with `progress` as in [`catch_up`](Self::catch_up).
    pub fn open_with_progress(
        history: &mut dyn HistoryStore,
        progress: impl Fn(u64, u64) -> ControlFlow<()>,
    ) -> Result<Self, RankError> {
        let mut ranker =
            Self::new(metric::standard(history.columns()?.iter().map(String::as_str)))?;
        ranker.sync(history, progress)?;
        Ok(ranker)
    }
}

impl<M: OnlineClassifier> Ranker<M> {
    /// Learns the runs that follow the first [`runs`](Self::runs) of a history. `progress` is told
    /// the runs done and their total, and may stop it early.
    pub fn catch_up(
        &mut self,
        history: &mut dyn HistoryStore,
        progress: impl Fn(u64, u64) -> ControlFlow<()>,
    ) -> Result<(), RankError> {
        let total = history.count()?;
        while self.runs() < total
            && progress(self.runs(), total).is_continue()
            && let Some(run) = history.run(self.runs())?
        {
            self.learn(&run)?;
        }
        Ok(())
    }
}

impl<M: OnlineClassifier + Serialize + DeserializeOwned> Ranker<M> {
    /// Like [`catch_up`](Self::catch_up), but a new ranker starts from the history's checkpoint,
    /// and what it then learns is saved there. A checkpoint that is damaged, or was made with other
    /// metrics, another model or another release, is rebuilt from the runs.
    pub fn sync(
        &mut self,
        history: &mut dyn HistoryStore,
        progress: impl Fn(u64, u64) -> ControlFlow<()>,
    ) -> Result<(), RankError> {
        if self.runs() == 0 {
            self.fingerprint = self.untrained_fingerprint();
            let (checkpoint, stored) = (history.checkpoint()?, history.count()?);
            if let Some((progress, model)) = checkpoint.and_then(|bytes| self.unpack(&bytes))
                && progress.ledger.runs <= stored
            {
                (self.progress, self.model) = (progress, model);
            }
        }
        let before = self.runs();
        self.catch_up(history, progress)?;
        if let Some(checkpoint) = (self.runs() > before).then(|| self.pack()).flatten() {
            history.save_checkpoint(&checkpoint)?;
        }
        Ok(())
    }

    fn untrained_fingerprint(&self) -> Option<u64> {
        let signals: Vec<_> =
            self.signals().iter().map(|signal| (&signal.name, signal.prior)).collect();
        let design = (env!("CARGO_PKG_VERSION"), signals, self.metrics.blank.len(), &self.model);
        postcard::to_allocvec(&design).ok().map(|bytes| xxh3_64(&bytes))
    }

    /// The state, then its hash. The fingerprint is the hash's seed, so one check covers both.
    fn pack(&self) -> Option<Vec<u8>> {
        let mut bytes = postcard::to_allocvec(&(&self.progress, &self.model)).ok()?;
        bytes.extend(xxh3_64_with_seed(&bytes, self.fingerprint?).to_le_bytes());
        Some(bytes)
    }

    fn unpack(&self, bytes: &[u8]) -> Option<(Progress, M)> {
        let (state, hash) = bytes.split_last_chunk()?;
        let matches = xxh3_64_with_seed(state, self.fingerprint?) == u64::from_le_bytes(*hash);
        let state = matches.then(|| postcard::from_bytes::<(Progress, M)>(state).ok())?;
        state.filter(|(progress, _)| progress.ledger.fits(&self.metrics))
    }
}
