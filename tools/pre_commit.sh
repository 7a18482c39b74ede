#!/bin/sh
# What the hooks in .pre-commit-hooks.yaml run: Sideeye, installed on first use in pre-commit's clone of it.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)/dist/pre-commit
# Git sets variables such as GIT_INDEX_FILE for a hook. A program under test would follow them to the real repository.
for name in $(git rev-parse --local-env-vars); do unset "$name"; done
[ -x "$root/bin/sideeye" ] || "$(dirname "$0")/install.sh" "$root" >/dev/null
exec "$root/bin/sideeye" "$@"
