//! Words how a rank's program ended.

use crate::{BoxError, Error, Result};

/// Turns a rank's error or caught panic into the error that ends the job, which names a rank.
/// One of the library's own errors stays what it is.
pub fn failure_of<R>(rank: usize, outcome: std::thread::Result<Result<R, BoxError>>) -> Result<R> {
    let reason = match outcome {
        Ok(Ok(result)) => return Ok(result),
        Ok(Err(error)) => match error.downcast::<Error>() {
            Ok(ours) => return Err(ours.on_rank(rank)),
            Err(other) => other.to_string(),
        },
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            format!("panicked: {}", text.or(panic.downcast_ref().copied()).unwrap_or("no message"))
        }
    };
    Err(Error::RankFailed { rank, reason })
}
