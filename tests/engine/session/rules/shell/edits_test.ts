import assert from "node:assert/strict";
import { analyse, done, shell } from "../entries.ts";

function pathCountOf(command, directory = "/app") {
  const [call, result] = shell(command);
  return analyse({ ...call, directory }, result).modifications[0]?.pathCount ?? 0;
}

Deno.test("shell commands that edit the project", () => {
  const COMMANDS = [
    "sed -i s/a/b/ a.js",
    "sed -i '' -e s/a/b/ a.js",
    "sed -Ei.bak s/a/b/ /other/a.js",
    "perl -0pi -e s/a/b/ a.js",
    "cat > b.js <<'E'\nx(\nE",
    "echo x >> /app/.gitignore",
    "{ echo a; echo b; } > f",
    "echo x | tee f",
    "git apply /tmp/x.patch",
    "git checkout -- a.js",
    "patch -p1 < x.patch",
    "cp /tmp/a.py src/a.py",
    "rm src/a.py",
    "git grep -l a | xargs sed -i s/a/b/",
    "find . -exec sed -i s/a/b/ {} +",
    'for f in *.js; do sed -i s/a/b/ "$f"; done',
    "python3 - <<'E'\nPath('a.py').write_text('x')\nE",
    "apply_patch <<'E'\n*** Begin Patch\nE",
    "cd /tmp && echo x > /app/f",
  ];
  assert.deepEqual(COMMANDS.filter((command) => pathCountOf(command) !== 1), []);
  assert.equal(pathCountOf("sed -i s/a/b/ a b && echo x > ./a"), 2);
  assert.equal(pathCountOf("echo x > f", "/tmp/project"), 1);
});

Deno.test("shell commands that do not", () => {
  const COMMANDS = [
    "sed -n 1,5p a.js",
    "ls > /dev/null 2>&1",
    "ls >&2",
    "echo x > /tmp/f",
    "cd /tmp && echo x > f",
    "echo x > ../f",
    "echo x > ~/f",
    'echo x > "$TMPDIR/f"',
    "cd $(mktemp -d) && sed -i s/a/b/ f",
    "sed -i s/a/b/ /tmp/f",
    "./serve > server.log",
    "npm test > results.txt",
    "npm test | tee results.txt",
    "npm test | tail > results.txt",
    "git apply --check x.patch",
    "git checkout main",
    "git restore --staged a.js",
    "rm -rf dist",
    "echo 'a > b'",
    "[[ a > b ]]",
    "perl -Mstrict -e 1",
    "git commit -m \"$(cat <<'E'\nUse sed -i > f\nE\n)\"",
  ];
  assert.deepEqual(COMMANDS.filter((command) => pathCountOf(command)), []);
});

Deno.test("a tool's write of a plan or a scratch file is no edit", () => {
  const PATHS = {
    "/tmp/body.md": 0,
    "/tmp/repro.py": 0,
    "/tmp/pr/body.md": 0,
    "/home/u/.claude/plans/a.md": 0,
    "/tmp/checkout/a.py": 1,
    "/other/a.md": 1,
    "/tmp/app/README.md": 1,
    "a.md": 1,
  };
  for (const [path, count] of Object.entries(PATHS)) {
    const writes = [done("Write", { file_path: path }), done("apply_patch", `*** Add File: ${path}\n+x`)];
    for (const [call, result] of writes) {
      assert.equal(analyse({ ...call, directory: "/tmp/app" }, result).modifications.length, count, path);
    }
  }
});
