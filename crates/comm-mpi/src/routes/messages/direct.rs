//! Turns in device memory, for a GPU-aware MPI.

use comm_core::transport::{Channel, DeviceBoxes, DirectChannel, Fault, Turn};

use super::{MessageChannel, Phase};

impl DirectChannel for MessageChannel {
    fn reaches(&self, api: &str) -> bool {
        crate::gpu_aware::takes_pointers_of(api).unwrap_or(false)
    }

    unsafe fn send_direct(&mut self, turn: Turn, boxes: DeviceBoxes) -> Result<(), Fault> {
        self.outbox(turn)?;
        self.link.device_boxes = Some(boxes.owner);
        // SAFETY: the caller's promise, and the link keeps the boxes for as long as its requests.
        unsafe { self.post(Some(boxes.outbox), Some(boxes.inbox)) }
            .map_err(|error| self.close(error))
    }

    fn inbox_mut(&mut self) -> &mut [u8] {
        if self.phase == Phase::Idle { &mut self.link.inbox[..self.turn.received] } else { &mut [] }
    }
}
