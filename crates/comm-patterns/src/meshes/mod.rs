//! Data addressed by ID, and data that moves between ranks.
