//! What a forge tells a CI job.
