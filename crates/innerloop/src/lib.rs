//! Executable process rules, provable gates and cost per task for software built with coding agents.
