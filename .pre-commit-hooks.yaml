# Warnings are denied because pre-commit hides the output of a hook that passes.
# The hooks always run because pre-commit leaves deleted files out of the list that it filters.
- id: overlay-lint
  name: overlay-lint
  description: Find collisions between the override tables of GPU back-ends.
  entry: cargo-overlay-lint -D warnings
  language: rust
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: overlay-lint-binary
  name: overlay-lint
  description: The same check, with the released program. It needs no Rust.
  entry: packaging/run -D warnings
  language: script
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: overlay-lint-system
  name: overlay-lint
  description: The same check, with the cargo-overlay-lint that is already installed.
  entry: cargo-overlay-lint -D warnings
  language: system
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
