//! Internal to innerloop: child processes, the scheduler, the run cache and proofs.
