//! Lets a wait on one adopted communicator advance all the others.

use std::sync::{Arc, LazyLock, Mutex};

use comm_core::Comm;
use comm_core::transport::Background;

use crate::runtime::lock;

/// The communicator of all ranks of each transport.
#[derive(Default)]
struct Siblings(Mutex<Vec<Comm>>);

static SIBLINGS: LazyLock<Arc<Siblings>> = LazyLock::new(Arc::default);

impl Background for Siblings {
    fn advance(&self) -> bool {
        // Each of them comes back here, and finds the list taken.
        let Ok(all) = self.0.try_lock() else { return false };
        all.iter().fold(false, |moved, comm| comm.setup().advance().unwrap_or(false) | moved)
    }
}

/// For a wait that belongs to none of them. The gate must not be held.
pub(crate) fn advance() {
    SIBLINGS.advance();
}

/// The gate must not be held. A lone transport pays nothing.
pub(crate) fn join(new: &Comm) {
    let mut all = lock(&SIBLINGS.0);
    if all.contains(new) {
        return;
    }
    all.push(new.clone());
    let joining = match &all[..] {
        [_] => Vec::new(),
        [_, _] => all.clone(),
        _ => vec![new.clone()],
    };
    drop(all);
    for comm in joining {
        comm.setup().keep_advancing(Arc::<Siblings>::downgrade(&SIBLINGS));
    }
}
