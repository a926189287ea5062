//! Thread ranks beside MPI ranks.
//!
//! Rank 0's process holds two threads, each bound to an MPI rank's core. While they take their
//! turn, both MPI ranks sleep in a system call.

use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Instant;

use starforest::prelude::*;

use super::traffic::{Traffic, Way};
use super::{Form, step};
use crate::pattern::{Pattern, STANDARD};
use crate::{Bench, Result};

/// The suite `exchange-threads`.
pub fn run(bench: &Bench) -> Result {
    let (comm, mut wake) = (bench.comm, connect(bench.comm)?);
    // SAFETY: it has no arguments.
    #[allow(unsafe_code)]
    let cores = comm.allgather(&[unsafe { libc::sched_getcpu() } as usize])?;
    for ((name, pattern), way) in STANDARD.iter().flat_map(|row| Way::BOTH.map(|way| (row, way))) {
        if !bench.wants(name, way.name()) {
            continue;
        }
        let traffic = Traffic::symmetric(comm.rank(), pattern());
        let (mut plan, (before, after)) = (plan(comm, &traffic)?, traffic.before_and_after(way));
        let ((order, orders), (report, reports)) = (channel(), channel());
        std::thread::scope(|scope| {
            let (orders, cores) = (Mutex::new(orders), &cores);
            let serve = move |comm: &Comm| serve(comm, cores, pattern(), way, &orders, &report);
            let threads =
                (comm.rank() == 0).then(|| scope.spawn(|| starforest::launch_threads(2, serve)));
            let wake = &mut wake;
            let turn = move |count| {
                comm.barrier()?;
                if comm.rank() == 1 {
                    return Ok(wake.read_exact(&mut [0]).map(|()| 0.0)?);
                }
                [count; 2].into_iter().try_for_each(|count| order.send(count))?;
                let seconds = reports.recv()?;
                Ok(wake.write_all(&[0]).map(|()| seconds)?)
            };
            let mut arrays = before.clone();
            let race = bench.race(name, way.name(), &mut arrays).ours_elsewhere(turn);
            let race = race
                .peer("processes", |arrays| step(&mut plan, way, Form::Blocking, arrays).is_ok());
            let raced = race.run(|arrays| arrays.copy_from(&before), |arrays| *arrays == after);
            threads.map(|threads| threads.join().expect("`launch` catches panics")).transpose()?;
            raced
        })?;
    }
    Ok(())
}

fn plan(comm: &Comm, traffic: &Traffic) -> starforest::Result<Plan<f64>> {
    Forest::new(comm, traffic.ours.roots, traffic.ours.edges(traffic.other))?
        .plan(traffic.ours.block)
}

/// A thread rank: takes the steps that are ordered, and reports their time.
fn serve(
    comm: &Comm,
    cores: &[usize],
    pattern: Pattern,
    way: Way,
    orders: &Mutex<Receiver<usize>>,
    report: &Sender<f64>,
) -> Result {
    // SAFETY: an empty set is all zeros, and the call reads just the set.
    #[allow(unsafe_code)]
    let refused = unsafe {
        let mut set = std::mem::zeroed();
        libc::CPU_SET(cores[comm.rank()], &mut set);
        libc::sched_setaffinity(0, size_of_val(&set), &set) != 0
    };
    if refused {
        return Err(std::io::Error::last_os_error().into());
    }
    let traffic = Traffic::symmetric(comm.rank(), pattern);
    let (mut plan, (mut arrays, after)) = (plan(comm, &traffic)?, traffic.before_and_after(way));
    step(&mut plan, way, Form::Blocking, &mut arrays)?;
    if arrays != after {
        return Err("thread ranks gave a wrong result".into());
    }
    // Each order is sent twice, and a thread that has one waits in the barrier for the other.
    let next = || orders.lock().ok()?.recv().ok();
    while let Some(count) = next() {
        comm.barrier()?;
        let start = Instant::now();
        (0..count).try_for_each(|_| step(&mut plan, way, Form::Blocking, &mut arrays))?;
        let seconds = comm.allreduce(start.elapsed().as_secs_f64(), Max)?;
        if comm.rank() == 0 {
            report.send(seconds)?;
        }
    }
    Ok(())
}

/// A socket between the two processes.
fn connect(comm: &Comm) -> Result<UnixStream> {
    let process = comm.allgather(&[std::process::id()])?[0];
    let path = std::env::temp_dir().join(format!("starforest-bench-{process}"));
    let listener = (comm.rank() == 0).then(|| UnixListener::bind(&path)).transpose()?;
    comm.barrier()?;
    let Some(listener) = listener else { return Ok(UnixStream::connect(&path)?) };
    let (stream, _) = listener.accept()?;
    Ok(std::fs::remove_file(&path).map(|()| stream)?)
}
