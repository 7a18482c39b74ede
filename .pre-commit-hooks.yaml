# Any change can break a save, so these run on every commit, and are not given the names of the changed files.
- id: sideeye-explore
  name: sideeye explore
  description: Tests whether a program's files survive a crash, for sideeye.toml or for the defines in args.
  entry: tools/pre_commit.sh explore
  language: script
  pass_filenames: false
  always_run: true
- id: sideeye-replay
  name: sideeye replay
  description: Tries the saved failures in args again.
  entry: tools/pre_commit.sh replay --or-explore
  language: script
  pass_filenames: false
  always_run: true
- id: sideeye-audit
  name: sideeye audit
  description: Runs the test command in args, and finds each place that rewrites a file unsafely.
  entry: tools/pre_commit.sh audit
  language: script
  pass_filenames: false
  always_run: true
