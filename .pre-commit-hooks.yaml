# Each check reads git's index as a whole, so it takes no file names and runs for every commit.
- id: facts-check
  name: innerloop facts-check
  description: Every quoted number still equals its source.
  entry: hooks/innerloop facts-check --staged
  language: script
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: loop-lint
  name: innerloop loop-lint
  description: Workplans, specs, evidence and gates obey the process.
  entry: hooks/innerloop loop-lint --staged
  language: script
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: commit-msg
  name: innerloop commit message
  description: The commit names a task that exists.
  entry: hooks/innerloop loop-lint
  # The message's file is added after these, so this flag stays last.
  args: [--commit-msg]
  language: script
  always_run: true
  # Two of its rules are warnings, which a hook that passes would otherwise hide.
  verbose: true
  stages: [commit-msg]
  minimum_pre_commit_version: "3.2.0"
