#!/bin/sh
# install.sh ROOT: `deno task install --root ROOT` with the pinned Deno, for the action and the pre-commit hooks.
set -eu
version=2.9.6
cd "$(dirname "$0")/.."
case $(deno --version 2>/dev/null || true) in
  "deno $version "*) exec deno task --quiet install --root "$1" ;;
esac
if ! command -v npx >/dev/null; then
  echo "Installing Sideeye needs Deno $version or npx, and neither is on PATH." >&2
  exit 3
fi
exec npx -y "deno@$version" task --quiet install --root "$1"
