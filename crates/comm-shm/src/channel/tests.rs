//! Both ends in one thread, each of which maps the other's buffer as a process would.

use std::sync::Arc;

use comm_core::transport::{Cargo, Channel, Flow, Kind, Turn};

use crate::{Buffer, Pool, Reach, Segment, SharedChannel};

const LEN: usize = 1 << 20;

struct Load {
    source: Vec<u8>,
    target: Vec<u8>,
    packed: usize,
}

impl Cargo for Load {
    fn source(&self) -> Option<*const u8> {
        Some(self.source.as_ptr())
    }

    fn target(&mut self) -> Option<*mut u8> {
        Some(self.target.as_mut_ptr())
    }

    fn pack(&mut self, offset: usize, out: &mut [u8]) {
        out.copy_from_slice(&self.source[offset..][..out.len()]);
        self.packed += out.len();
    }

    fn is_ready(&self) -> bool {
        true
    }

    fn unpack(&mut self, offset: usize, bytes: &[u8]) {
        self.target[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// `None` where the system lets no process read another.
fn two_ends() -> Option<[SharedChannel; 2]> {
    let [a, b] = [(); 2].map(|()| Pool::shared(usize::MAX).allocate(LEN).unwrap());
    let [in_a, in_b] = [&a, &b].map(|host| {
        let (segment, offset) = host.place();
        // SAFETY: the host's own place, and its only guest.
        unsafe { Buffer::guest(Arc::new(Segment::open(segment.address()).unwrap()), offset) }
            .unwrap()
    });
    let is_readable = in_a.reach() != Reach::None;
    // SAFETY: the same two buffers, each way round.
    is_readable.then(|| unsafe { [SharedChannel::new(a, in_b), SharedChannel::new(b, in_a)] })
}

#[test]
fn a_trial_takes_the_kernels_copy_and_then_pieces() {
    let Some(mut ends) = two_ends() else {
        return eprintln!("skipped: this system forbids process_vm_readv");
    };
    for (step, packed) in [0, 0, 0, LEN, LEN, LEN].into_iter().enumerate() {
        let source = |end: usize| (0..LEN).map(|i| (i % 251 + 2 * step + end) as u8).collect();
        let mut loads =
            [0, 1].map(|end| Load { source: source(end), target: vec![0; LEN], packed: 0 });
        let (turn, mut flows) = (Turn::new(Kind::new(0), LEN, LEN, 1), [Flow::Waiting; 2]);
        for end in (0..1000).map(|call| call % 2) {
            if flows[end] != Flow::Done {
                // SAFETY: both loads stay as they are, and no call follows a failure.
                flows[end] = unsafe { ends[end].stream(turn, &mut loads[end]) }.unwrap();
            }
        }
        let [a, b] = loads;
        assert_eq!((flows, a.packed, b.packed), ([Flow::Done; 2], packed, packed), "step {step}");
        assert!(a.target == b.source && b.target == a.source, "step {step}");
    }
}
