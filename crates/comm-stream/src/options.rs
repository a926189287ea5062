//! What can be chosen about a streamer.

/// Options for [`Streamer::new`](crate::Streamer::new).
#[derive(Clone, Debug)]
pub struct StreamOptions {
    pub(crate) threads: usize,
    pub(crate) block_items: Option<usize>,
}

impl Default for StreamOptions {
    fn default() -> Self {
        Self { threads: 2, block_items: None }
    }
}

impl StreamOptions {
    /// Two threads, and blocks of 2¹⁸ items, or as many fewer as keeps each array's to 2 MiB.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many threads copy blocks and submit kernels, the caller's included.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// How many items a block has, not counting its ghosts. The last one may have fewer.
    #[must_use]
    pub fn block_items(mut self, items: usize) -> Self {
        self.block_items = Some(items);
        self
    }
}
