// The GitHub Action and the pre-commit hooks, which both install Sideeye from their copy of the repository.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { ACTIONLINT, PRE_COMMIT, toolPath } from "../../tools/packaging/toolchain.ts";
import { configFor } from "../support/configs.ts";
import { withoutDownloads } from "../support/downloads.ts";
import { exists, ROOT, scratchTest } from "../support/scratch.ts";

const WITH_TOOLCHAIN = { needs: ["ruby", "git"], ignore: !Deno.env.get("SIDEEYE_TEST_PACKAGING") };
const GIT = "git -c user.name=test -c user.email=test@example.invalid";
const PATH = `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}`;

async function readAction(s) {
  return JSON.parse(await s.sh(`ruby -ryaml -rjson -e 'puts YAML.load_file(ARGV[0]).to_json' '${ROOT}/action.yml'`));
}

/** Installing needs the bundler, which is fetched on first use. */
function warmCaches(s) {
  const env = { HOME: Deno.env.get("HOME") };
  return s.run([Deno.execPath(), "task", "--quiet", "bundle", `${s.root}/tmp/bundle.js`], { cwd: ROOT, env });
}

/** Runs a step as GitHub's runner runs one with `shell: bash`, and gives it the step's outputs. */
async function runStep(s, step, inputs, env) {
  const filled = (text) => text.replace(/\$\{\{ inputs\.([\w-]+) \}\}/g, (_, name) => inputs[name]);
  const script = `${s.root}/step.sh`, output = `${s.root}/output`;
  s.write({ [script]: filled(step.run), [output]: "" });
  const result = await s.run(["bash", "--noprofile", "--norc", "-eo", "pipefail", script], {
    cwd: s.path(filled(step["working-directory"] ?? ".")),
    env: {
      ...Object.fromEntries(Object.entries(step.env ?? {}).map(([name, value]) => [name, filled(value)])),
      GITHUB_ACTION_PATH: ROOT,
      GITHUB_OUTPUT: output,
      GITHUB_PATH: `${s.root}/path`,
      RUNNER_TEMP: `${s.root}/tmp`,
      ...env,
    },
  });
  return { ...result, outputs: s.read(output) };
}

scratchTest("the action's steps install Sideeye, run it, and never take an input for shell text", async (s) => {
  const [install, run] = (await readAction(s)).runs.steps;
  await warmCaches(s);
  const installed = await withoutDownloads((env) => runStep(s, install, {}, { ...env, PATH }));
  assert.equal(installed.code, 0, installed.stderr);

  const env = { PATH: `${s.read(`${s.root}/path`).trim()}:${PATH}` }, name = "$(touch expanded); *.toml";
  s.write({ "my app/state/a": "old\n", "my app/safe.toml": configFor("PASS"), [`my app/${name}`]: configFor("FAIL") });
  const runs = [["explore safe.toml", 0], [`explore\n  "${name}"\n  --sarif out.sarif`, 1], [
    "explore safe.toml 'x",
    3,
  ]];
  for (const [args, status] of runs) {
    const { code, outputs, stderr } = await runStep(s, run, { args, "working-directory": "my app" }, env);
    assert.deepEqual([code, outputs], [status, `exit-code=${status}\n`], stderr);
  }
  assert.deepEqual([exists(s.path("my app/out.sarif")), exists(s.path("my app/expanded"))], [true, false]);
}, { needs: ["ruby", "bash"] });

// actionlint reads only workflows, so the steps are put into one.
scratchTest("actionlint accepts the action's steps, and would refuse an input that it lacks", async (s) => {
  const { inputs, runs: { steps } } = await readAction(s), actionlint = await toolPath(ACTIONLINT);
  const lint = (names) => {
    const on = { workflow_call: { inputs: Object.fromEntries(names.map((name) => [name, { type: "string" }])) } };
    s.write({ "steps.yml": JSON.stringify({ on, jobs: { action: { "runs-on": "ubuntu-24.04", steps } } }, null, 2) });
    return s.run([actionlint, "steps.yml"]);
  };
  const { code, stdout } = await lint(Object.keys(inputs));
  assert.equal(code, 0, stdout);
  assert.equal((await lint(["args"])).code, 1);
}, WITH_TOOLCHAIN);

scratchTest("pre-commit's hooks stop a commit of an unsafe save, and let its fix through", async (s) => {
  const preCommit = await toolPath(PRE_COMMIT), origin = `${s.root}/origin`;
  const files = "cli demo docs engine ffi schemas shim tools deno.json deno.lock mod.ts .pre-commit-hooks.yaml";
  const rev = await s.sh(`mkdir '${origin}'; cd '${ROOT}'; cp -R ${files} '${origin}'
    cd '${origin}'; git init -q; git add .; ${GIT} commit -qm all; git rev-parse HEAD`);
  const hooks = [
    { id: "sideeye-explore" },
    { id: "sideeye-replay", args: ["case.json"] },
    { id: "sideeye-audit", args: ["--", "ruby", "test_save.rb"] },
  ];
  s.write({
    ".pre-commit-config.yaml": JSON.stringify({ repos: [{ repo: origin, rev: rev.trim(), hooks }] }),
    "sideeye.toml": '[world]\nstate = "state"\n[define]\noperation = "ruby app.rb state/a"\n',
    "state/a": "old",
    "app.rb": 'File.write(ARGV[0], "new")',
    "test_save.rb": 'File.write("scratch", "old"); system("ruby", "app.rb", "scratch"); File.unlink("scratch")',
  });
  await s.sideeye(["explore", "--save-case", "case.json"]);
  await s.sh(`git init -q; git add .; '${preCommit}' install`);
  await warmCaches(s);
  const commit = () =>
    withoutDownloads((env) =>
      s.run([...GIT.split(" "), "commit", "-am", "save"], { env: { ...env, PATH, PRE_COMMIT_HOME: `${s.root}/hooks` } })
    );

  const refused = await commit();
  assert.deepEqual([refused.code, refused.stderr.match(/^- exit code: 1$/gm)?.length], [1, 3], refused.stderr);
  s.write({
    "app.rb":
      'abort if ENV["GIT_INDEX_FILE"]; File.write("#{ARGV[0]}.tmp", "new"); File.rename("#{ARGV[0]}.tmp", ARGV[0])',
  });
  const accepted = await commit();
  assert.deepEqual([accepted.code, accepted.stderr.match(/Passed$/gm)?.length], [0, 3], accepted.stderr);
}, WITH_TOOLCHAIN);
