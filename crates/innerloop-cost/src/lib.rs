//! Internal to innerloop: transcript readers, prices, attribution and the load ledger.
