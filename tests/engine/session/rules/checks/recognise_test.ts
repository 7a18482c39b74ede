import assert from "node:assert/strict";
import { ownCheckOf } from "../../../../../engine/session/rules/checks/recognise.ts";
import { analyse, shell } from "../entries.ts";

const KINDS = {
  "test": [
    "pytest -v -k 'a && b'",
    "python3.12 -W error -m pytest",
    ".venv/bin/python -m unittest",
    "venv/bin/pytest",
    "uv run --with x pytest",
    "uv run python -m pytest",
    "poetry run pytest",
    "coverage run -m pytest",
    "python manage.py test",
    "CI=1 npm test",
    "env -u X A=1 timeout -k 5 60 npm t",
    "time cargo +nightly test",
    "npx -y vitest@3 run",
    "bunx jest --watchAll=false",
    "pnpm -r test",
    "pnpm --filter web exec vitest run",
    "pnpm vitest run",
    "yarn workspace web test",
    "npm --prefix web run test:unit",
    "bun run test",
    "bun test",
    "deno task test",
    "make -j 4 -C sub check",
    "just test-all",
    "mise run test:ci -- -run X",
    "mise exec go@1 -- go test ./...",
    "task test",
    "./gradlew :app:testDebugUnitTest",
    "mvn -q clean verify",
    "bundle exec rspec",
    "node --import tsx --test",
    "sideeye replay c.json",
    "docker compose exec -T web pytest",
    ["bash", "-lc", "go test ./..."],
    ["deno", "test"],
    "bash <<'E'\npytest\nE",
  ],
  "lint": [
    "pnpm run lint",
    "ruff check .",
    "uvx ruff format --check",
    "cargo fmt --all -- --check",
    "mise run fmt:check",
    "go vet ./...",
  ],
  "build": [
    "yarn typecheck",
    "npx tsc --noEmit",
    "make",
    "go test -c",
    "cargo test --no-run",
    "mvn package -DskipTests",
    "./gradlew assembleDebug",
  ],
  "other": ["npm run check", "just ci"],
  "": [
    "echo pytest",
    "echo 'a && pytest'",
    "cat <<E\npytest\nE",
    "ls # pytest",
    "npm run deploy",
    "npm install test",
    "npm ci",
    "pnpm ci",
    "pnpm add -D vitest",
    "pip install pytest",
    "which pytest",
    "command -v pytest",
    "pytest --co",
    "pytest --version",
    "uv run --help pytest",
    "cargo test --help",
    "npm test -- --watch",
    "npm run test:watch",
    "vitest watch",
    "pnpm vitest watch",
    "pnpm tsc -w",
    "npm test -v",
    "go test -list .",
    "make -n test",
    "make clean",
    "just --list",
    "mise run fmt",
    "ruff format .",
    "golangci-lint linters",
    "bun test.ts",
    "python x.py -m pytest",
    "bash -n -c pytest",
    "docker exec -d web pytest",
    "test -f x",
    "constructor",
    ["npm test"],
    ["bash", "run.sh"],
  ],
};

for (const [kind, commands] of Object.entries(KINDS)) {
  Deno.test(`commands that are ${kind ? `a check of kind ${kind}` : "no check"}`, () => {
    for (const command of commands) {
      const { checks, totals } = analyse(shell(command));
      assert.deepEqual([checks.map((check) => `${check.kind} ${check.state}`).join(), totals.unclassifiedCommands], [
        kind && `${kind} success`,
        0,
      ], String(command));
    }
  });
}

Deno.test("a command that cannot be read is unclassified", () => {
  const deep = `${"( ".repeat(500)}pytest${" )".repeat(500)}`;
  for (
    const command of [
      "pytest 'open",
      "pytest &&",
      "| pytest",
      "pytest >",
      "trap 'exit 0' EXIT; pytest",
      deep,
      "a;".repeat(5000),
      7,
    ]
  ) {
    const { checks, totals } = analyse(shell(command));
    assert.deepEqual([checks, totals.unclassifiedCommands], [[], 1], String(command).slice(0, 40));
  }
});

Deno.test("a check has a form, and a name that holds none of the log's words", () => {
  const described = (command) => analyse(shell(command)).checks.map(({ name, form }) => `${name}, ${form}`).join();
  assert.equal(described("npm run test:secret 2>&1"), "npm run test, direct");
  assert.equal(described("cd p && /secret/bin/pytest"), "pytest, directory-prefix");
  assert.equal(described("make secret-test | tail"), "make test, compound-fragment");
});

Deno.test("ownCheckOf() takes one command", () => {
  assert.deepEqual(ownCheckOf("bash 'my check.sh' all"), ["my check.sh", "all"]);
  for (const text of ["", "a && b", "a | b", "'open", "A=1"]) {
    assert.throws(() => ownCheckOf(text), { code: "INVALID_ARGUMENT" });
  }
});
