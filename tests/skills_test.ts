import assert from "node:assert/strict";
import { UNKNOWN_REASONS } from "../engine/support/refusal.ts";
import { shellWord } from "../engine/support/words.ts";
import { ROOT, scratchTest, SIDEEYE } from "./support/scratch.ts";

const skill = (name) => Deno.readTextFileSync(`${ROOT}/skills/${name}/SKILL.md`);

/** The project that the examples speak of. */
const TODO = {
  "todo": `#!/bin/sh -e
list=$SIDEEYE_STATE_DIR/todo.txt
items=$(cat "$list")
printf '%s\\n' "$items" "$2" > "$list"
`,
  "check.sh": `#!/bin/sh\ngrep -qx 'pay rent' "$SIDEEYE_STATE_DIR/todo.txt"\n`,
  "sideeye.toml": `[world]\nstate = "state"\n[define]\noperation = "./todo add milk"\ncheck = "./check.sh"\n`,
  "state/todo.txt": "pay rent\n",
};

const EXPECT = `expect() {
  output=$(eval "$3" 2>&1) && status=0 || status=$?
  case $status:$output in "$1":*"$2"*) ;; *) printf '%s\\n' "$3" "exited $status:" "$output" >&2; exit 1 ;; esac
}`;

/** How the reader acts on each kind of block. */
const STEPS = {
  sh: (text) =>
    text.replace(/^(.*?) +# exits (.*)$/gm, (_, command, promise) => {
      const [, status, output = ""] = promise.match(/^(\d)(?:, prints "(.+)")?$/);
      return `expect ${status} ${shellWord(output)} ${shellWord(command)}`;
    }),
  diff: (text) => `git apply <<'BLOCK'\n${text}BLOCK`,
  markdown: (text) => `cat > draft.md <<'BLOCK'\n${text}BLOCK`,
};

async function follow(s, name) {
  s.write({
    "../bin/sideeye": `#!/bin/sh\nexec ${SIDEEYE.map(shellWord).join(" ")} "$@"\n`,
    "../bin/gh": `#!/bin/sh\necho "$1 $2" >> ${shellWord(s.path("../gh.log"))}\n`,
  });
  const steps = Array.from(skill(name).matchAll(/^```(\w*)\n([^]*?)^```$/gm), ([, kind, text]) => STEPS[kind](text));
  assert.ok(steps.length);
  const env = { PATH: `${s.root}/bin:${Deno.env.get("PATH")}` };
  const { code, stdout, stderr } = await s.run(["sh", "-ec", [EXPECT, ...steps].join("\n")], { env });
  assert.equal(code, 0, stderr || stdout);
}

Deno.test("each skill has the frontmatter that the Agent Skills format asks for", () => {
  const names = Array.from(Deno.readDirSync(`${ROOT}/skills`), ({ name }) => name).sort();
  assert.deepEqual(names, ["sideeye-report", "sideeye-scout", "sideeye-triage"]);
  const limits = { name: 64, description: 1024, license: Infinity, compatibility: 500 };
  for (const name of names) {
    const lines = skill(name).match(/^---\n([^]*?)\n---\n/)[1].split("\n");
    const fields = Object.fromEntries(lines.map((line) => line.match(/^([\w-]+): (.+)$/).slice(1)));
    assert.equal(fields.name, name);
    assert.match(fields.description, /\. Use when /);
    for (const [key, value] of Object.entries(fields)) {
      assert.ok(value.length <= limits[key], `${name}: ${key}`);
      assert.doesNotMatch(value, /^\W|: | #/, "YAML would not read this as plain text");
    }
  }
});

Deno.test("sideeye-triage names only reasons that exist", () => {
  const table = skill("sideeye-triage").match(/^\| `unknown_reason`.*\n([^]*?)\n\n/m)[1];
  const reasons = table.match(/^\|[^|]*/gm).join().match(/(?<=`)\w+(?=`)/g);
  assert.deepEqual(reasons.filter((reason) => !UNKNOWN_REASONS.includes(reason)), []);
});

scratchTest("sideeye-scout's commands do as it says, and leave the user's own files alone", async (s) => {
  const own = "[user]\n\tname = Real\n";
  s.write({ "../home/.gitconfig": own, "elsewhere": own });
  s.env.GIT_CONFIG_GLOBAL = s.path("elsewhere");
  await follow(s, "sideeye-scout");
  assert.deepEqual([s.read("../home/.gitconfig"), s.read("elsewhere")], [own, own]);
}, { needs: ["git"] });

scratchTest("sideeye-triage's commands do as it says, and leave the state alone", async (s) => {
  s.write(TODO);
  await s.sh("git init -q; git add .; git -c user.name=Ada -c user.email=ada@example.org commit -qm Start");
  await follow(s, "sideeye-triage");
  assert.equal(s.read("state/todo.txt"), "pay rent\n");
}, { needs: ["git", "jq"] });

scratchTest("sideeye-report's commands do as it says, and only read the tracker", async (s) => {
  s.write({ ...TODO, "upstream/.github/CONTRIBUTING.md": "Search first.\n" });
  await follow(s, "sideeye-report");
  assert.equal(s.read("../gh.log"), "issue list\npr list\n");
  assert.match(s.read("evidence.md"), /todo\.txt/);
}, { needs: ["jq"] });
