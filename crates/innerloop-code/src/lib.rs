//! Internal to innerloop: the census and seams gates, on syntax trees.
