//! How jobs of thread ranks start and end.

use std::time::Duration;

use comm_core::transport::{Settings, Waiter};
use starforest::prelude::*;
use starforest::{Error, launch_threads};

use super::ring;
use crate::harness::{Outcome, amid_traffic, refused};

fn launch_with_time_out(
    ranks: usize,
    limit: Duration,
    program: impl Fn(&Comm) -> Outcome + Sync,
) -> starforest::Result<Vec<()>> {
    let mut settings = Settings::default();
    settings.timeout = Some(limit);
    comm_threads::run(ranks, &settings, &|transport| transport, program)
}

#[test]
fn results_come_by_rank() {
    assert_eq!(starforest::launch(3, |comm| Ok(comm.rank() * comm.size())), Ok(vec![0, 3, 6]));
    refused(launch_threads(0, |_| Ok(())), &["0 thread ranks"]);
    refused(launch_threads(usize::MAX, |_| Ok(())), &["choose from 1 to"]);
}

#[test]
fn a_failing_rank_ends_the_job_with_its_message() {
    for panics in [false, true] {
        let outcome = launch_threads(4, |comm| {
            let mut plan = ring(comm, 1)?.plan(1)?;
            match comm.rank() {
                2 if panics => panic!("the mesh is inverted"),
                2 => Err("the mesh is inverted".into()),
                0 => Ok(comm.barrier()?),
                _ => Ok(plan.bcast(&[1], &mut [0], Replace)?),
            }
        });
        refused(outcome, &["rank 2: ", "the mesh is inverted"]);
    }
}

#[test]
fn a_deadlock_says_who_waits_for_whom() {
    let outcome = launch_threads(2, |comm| {
        let forest = ring(comm, 1)?;
        let plan = |name| forest.plan_with(1, &PlanOptions::new().name(name));
        let mut plans = [plan("a")?, plan("b")?];
        Ok(plans[comm.rank()].bcast(&[1], &mut [0], Replace)?)
    });
    let waits = [
        "rank 0 waits in bcast on plan \"a\" for rank 1",
        "rank 1 waits in bcast on plan \"b\" for rank 0",
    ];
    refused(outcome, &["deadlock", waits[0], waits[1]]);
}

#[test]
fn waiting_for_a_rank_that_returned_is_a_deadlock() {
    let outcome =
        launch_threads(2, |comm| Ok(if comm.rank() == 0 { comm.barrier() } else { Ok(()) }?));
    refused(outcome, &["rank 0 waits in barrier for rank 1, which has returned"]);
}

#[test]
fn a_slow_rank_is_no_deadlock() {
    let outcome = launch_threads(3, |comm| {
        std::thread::sleep(Duration::from_millis(2500) * u32::from(comm.rank() == 1));
        Ok(comm.allreduce(1, Sum)?)
    });
    assert_eq!(outcome, Ok(vec![3; 3]));
}

#[test]
fn a_time_out_names_the_plan_and_the_peer() {
    let outcome = launch_with_time_out(2, Duration::from_secs(2), |comm| {
        let mut plan = ring(comm, 1)?.plan_with(1, &PlanOptions::new().name("halo"))?;
        if comm.rank() == 1 {
            plan.reduce(&[1], &mut [0], Sum)?;
        }
        std::mem::forget(plan);
        Ok(())
    });
    refused(outcome, &["rank 1: waited 2 s in reduce on plan \"halo\" for rank 0"]);
}

#[test]
fn other_traffic_does_not_put_off_a_time_out() {
    let outcome = launch_with_time_out(2, Duration::from_millis(50), |comm| {
        Ok(if comm.rank() == 1 { amid_traffic(comm, || comm.barrier()) } else { Ok(()) }?)
    });
    refused(outcome, &["rank 1: waited 0.05 s in barrier for rank 0"]);
}

#[test]
fn handles_that_outlive_the_job_return_errors() {
    let mut kept =
        launch_threads(2, |comm| Ok((comm.clone(), ring(comm, 1)?.plan::<u8>(1)?))).unwrap();
    let (comm, plan) = &mut kept[0];
    assert!(matches!(comm.barrier(), Err(Error::Transport { rank: Some(0), .. })));
    refused(plan.bcast(&[1], &mut [0], Replace), &["the job has ended"]);
}

#[test]
fn a_wrapped_echo_does_not_hide_the_cause() {
    let echoed = std::sync::Barrier::new(2);
    let outcome = launch_threads(3, |comm| {
        let mut plan = ring(comm, 1)?.plan(1)?;
        let echo = match comm.rank() {
            0 => plan.bcast(&[1], &mut [0], Replace),
            1 => {
                drop(plan);
                echoed.wait();
                std::thread::sleep(Duration::from_millis(100));
                return Err("the real cause".into());
            }
            // It loses no peer itself, and only hears of rank 0's error.
            _ => {
                let heard = comm.barrier();
                echoed.wait();
                heard
            }
        };
        Ok(echo.map_err(|error| format!("in step 7: {error}"))?)
    });
    refused(outcome, &["rank 1: the real cause"]);
}

#[test]
fn a_rank_that_tidies_up_before_it_fails_is_still_the_cause() {
    let outcome = launch_threads(2, |comm| {
        let mut plan = ring(comm, 1)?.plan(1)?;
        if comm.rank() == 1 {
            drop(plan);
            refused(comm.barrier(), &["dropped it or left"]);
            return Err("the real cause".into());
        }
        // The echo comes from a second thread.
        let bcast = || plan.bcast(&[1], &mut [0], Replace);
        let echo = std::thread::scope(|scope| scope.spawn(bcast).join().unwrap());
        Ok(echo.map_err(|error| format!("in step 7: {error}"))?)
    });
    refused(outcome, &["rank 1: the real cause"]);
}

#[test]
fn a_rank_that_returned_is_missed_without_the_deadlock_check() {
    let outcome = launch_threads(2, |comm| {
        if comm.rank() == 0 {
            std::thread::scope(|scope| scope.spawn(|| comm.barrier()).join().unwrap())?;
        }
        Ok(())
    });
    refused(outcome, &["rank 0: waits in barrier for rank 1, which has dropped it or left"]);
}

#[test]
fn a_thread_that_was_held_up_polls_again_before_it_times_out() {
    let outcome = launch_with_time_out(1, Duration::from_secs(2), |comm| {
        let mut waiter = Waiter::new(comm, &"a test");
        while !waiter.is_long() {
            waiter.pause(0)?;
        }
        std::thread::sleep(Duration::from_secs(2));
        waiter.pause(0)?;
        refused(waiter.pause(0), &["waited 2 s in a test"]);
        Ok(())
    });
    assert_eq!(outcome, Ok(vec![()]));
}

#[test]
fn a_collective_that_timed_out_is_not_paired_with_a_later_one() {
    let timed_out = std::sync::Barrier::new(2);
    let outcome = launch_with_time_out(2, Duration::from_millis(50), |comm| {
        let first = (comm.rank() == 0).then(|| comm.allreduce(1, Sum));
        timed_out.wait();
        if let Some(first) = first {
            refused(first, &["waited"]);
            refused(comm.allreduce(1, Sum), &["waited"]);
        }
        Ok(())
    });
    assert_eq!(outcome, Ok(vec![(); 2]));
}

#[test]
fn a_second_thread_may_not_enter_a_collective() {
    let outcome = launch_threads(2, |comm| {
        // The op runs inside the call.
        let intrude = |a: u8, _: u8| {
            let second = std::thread::scope(|scope| scope.spawn(|| comm.barrier()).join());
            refused(second.unwrap(), &["two threads"]);
            a
        };
        comm.allreduce(0, intrude)?;
        Ok(comm.barrier()?)
    });
    assert_eq!(outcome, Ok(vec![(); 2]));
}
