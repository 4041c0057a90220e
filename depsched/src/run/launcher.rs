//! Threads that start commands and wait for them, so that neither holds up the run.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{io, thread};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

/// A command, and the file for both of its output streams.
#[derive(Debug)]
pub(super) struct Order {
    pub(super) job: String,
    pub(super) command: Command,
    pub(super) log: PathBuf,
}

#[derive(Debug)]
pub(super) enum Report {
    Spawned(Child),
    NotSpawned(io::Error),
    /// The child is left unreaped, so that its id cannot yet pass to another process.
    Exited,
}

/// A report, after the name of its job.
type JobReport = (String, Report);

/// Its threads end once it is dropped and their commands have.
#[derive(Debug)]
pub(super) struct Launcher {
    orders: (Sender<Order>, Arc<Mutex<Receiver<Order>>>),
    reports: (Sender<JobReport>, Receiver<JobReport>),
    threads: usize,
}

impl Default for Launcher {
    fn default() -> Self {
        let (sender, receiver) = channel();
        Self { orders: (sender, Arc::new(Mutex::new(receiver))), reports: channel(), threads: 0 }
    }
}

impl Launcher {
    /// `busy` is the number of earlier orders that are not over.
    pub(super) fn launch(&mut self, order: Order, busy: usize) -> io::Result<()> {
        if self.threads <= busy {
            let (orders, reports) = (Arc::clone(&self.orders.1), self.reports.0.clone());
            thread::Builder::new().spawn(move || serve(&orders, &reports))?;
            self.threads += 1;
        }
        self.orders.0.send(order).map_err(io::Error::other)
    }

    pub(super) fn report(&self, longest: Duration) -> Option<JobReport> {
        self.reports.1.recv_timeout(longest).ok()
    }
}

fn serve(orders: &Mutex<Receiver<Order>>, reports: &Sender<JobReport>) {
    let next = || orders.lock().unwrap_or_else(PoisonError::into_inner).recv();
    while let Ok(Order { job, mut command, log }) = next() {
        let log = File::options().append(true).create(true).open(log);
        let child = log.and_then(move |log| command.stdout(log.try_clone()?).stderr(log).spawn());
        let last = match child {
            Err(error) => Report::NotSpawned(error),
            Ok(child) => {
                let id = Pid::from_child(&child);
                _ = reports.send((job.clone(), Report::Spawned(child)));
                let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
                _ = retry_on_intr(|| waitid(WaitId::Pid(id), options));
                Report::Exited
            }
        };
        _ = reports.send((job, last));
    }
}
