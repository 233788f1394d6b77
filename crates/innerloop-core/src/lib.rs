//! Internal to innerloop: trees, config, findings, self-tests, Markdown, git and safe writes.
