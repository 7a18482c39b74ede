// Projects that run only with what their package managers have installed. Nothing here needs the network.
import assert from "node:assert/strict";
import { exists, isInstalled } from "../support/scratch.ts";
import { Project } from "./project.ts";
import { assertEnded, assertVerified, cannot, find, put } from "./repairing.ts";
import { KINDS, sandboxTest } from "./sandboxes.ts";

const config = (operation, check) =>
  `[world]\nstate = "state"\n[define]\ncwd = "."\nsetup = "./setup.sh"\noperation = "${operation}"\ncheck = "${check}"\n`;

const STORE_JS = `const fs = require("fs"), ini = require("ini"), ms = require("ms");
const path = process.env.SIDEEYE_STATE_DIR + "/todo.txt";
exports.add = (item) => {
  const text = fs.readFileSync(path, "utf8") + ini.stringify({ [item]: ms("1h") });
  fs.writeFileSync(path, text);
};
`;
const FIXED_JS = STORE_JS.replace("fs.writeFileSync(path, text)", 'require("write-file-atomic").sync(path, text)');

/** Workspaces, with real packages: those that npm itself is made of. One of them lies in a nested node_modules. */
async function nodeProject(s, ...flags) {
  const pack = async (name) => {
    const ofNpm = '"$(dirname "$(realpath "$(command -v npm)")")/../node_modules"';
    await s.sh(`for from in ${ofNpm} /usr/share/nodejs; do [ -d "$from/${name}" ] && break; done
      tar -chzf ../${name}.tgz -C "$from" ${name}`);
    return [name, `file:${s.root}/${name}.tgz`];
  };
  const dependencies = Object.fromEntries(
    await Promise.all(["ini", "ms", "write-file-atomic", "signal-exit"].map(pack)),
  );
  const manifest = (name, more) => JSON.stringify({ name, version: "1.0.0", ...more });
  const local = { store: "file:packages/store", checker: "file:packages/checker" };
  const project = await Project.in(s, {
    "package.json": manifest(
      "todo",
      flags.length ? { dependencies: { ...dependencies, ...local } } : {
        dependencies,
        workspaces: ["packages/*"],
      },
    ),
    "cli.js": 'require("store").add(process.argv[2]);\n',
    "packages/store/package.json": manifest("store"),
    "packages/store/index.js": STORE_JS,
    "packages/checker/package.json": manifest("checker", { bin: { checker: "main.js" } }),
    "packages/checker/main.js": '#!/bin/sh\ngrep -qx "pay rent" "$SIDEEYE_STATE_DIR/todo.txt"\n',
    "sideeye.toml": config("node cli.js milk", "node_modules/.bin/checker"),
    ".gitignore": "state/\nnode_modules/\n.env\npackage-lock.json\n",
  });
  await s.sh(`npm install --offline --no-audit --no-fund --no-update-notifier --ignore-scripts ${flags.join(" ")}`);
  if (!flags.length) await s.sh("mkdir packages/store/node_modules && mv node_modules/ms packages/store/node_modules");
  s.write({
    ".env": "A=1\n",
    "packages/store/.env": "A=1\n",
    "node_modules/.npmrc": "A=1\n",
    "node_modules/.cache/old": "",
  });
  return project;
}

const NODE = { needs: ["node", "npm"] };
const listing = (s) =>
  s.sh("find . -path ./.git -prune -o -path ./state -prune -o ! -name . -printf '%p %s %C@\\n' | sort");

for (const kind of KINDS) {
  sandboxTest(
    `${kind}: a Node project with dependencies verifies at once, and its checkout is only read`,
    async (s) => {
      const project = await nodeProject(s), investigate = await find(project, ["explore"], { kind });
      const before = await listing(s);
      const result = await investigate(
        `test "$(pwd)" = ${s.dir}\n` +
          cannot("grep A=1 .env node_modules/store/.env node_modules/.npmrc -sh | grep .") +
          cannot("echo >> node_modules/ini/package.json") + cannot("echo > packages/store/node_modules/new") +
          cannot("test -e node_modules/.cache/old") + "echo > node_modules/.cache/new\n" +
          put("packages/store/index.js", FIXED_JS) + '"$SIDEEYE_CAPSULE/replay"',
      );
      assertVerified(result, ["packages/store/index.js"]);
      assert.match(result.receipt.checks[0].detail, /sees node_modules.*packages\/store\/node_modules/);
      assert.equal(await listing(s), before);
      assert.match(await project.shadow("apply", (await project.cards())[0].id), /^APPLIED/);
      assert.equal(s.read("packages/store/index.js").trim(), FIXED_JS.trim());
    },
    { kind, ...NODE },
  );
}

sandboxTest(
  "a check that is reached through node_modules is guarded, and no mount follows a patch's symlink",
  async (s) => {
    const investigate = await find(await nodeProject(s), ["explore"], { kind: "bubblewrap" });
    const fix = put("packages/store/index.js", FIXED_JS);
    assertEnded(await investigate(`${fix}echo true >> packages/checker/main.js`), "patch-refused", /checker\/main\.js/);
    const moved = await investigate(`${fix}mv packages/store packages/moved; ln -s ${s.env.HOME} packages/store`);
    assertEnded(moved, "error", /a symlink is in its way/);
    assert.ok(!exists(`${s.env.HOME}/node_modules`));
  },
  { kind: "bubblewrap", ...NODE },
);

sandboxTest("a Node package that was installed as a copy runs as patched, on a Node outside /usr", async (s) => {
  const project = await nodeProject(s, "--install-links"), nvm = `${s.env.HOME}/.nvm/v1`;
  await s.sh(`mkdir -p ${nvm}/bin; cp "$(command -v node)" ${nvm}/bin/node; echo token > ${nvm}/npmrc`);
  s.env.PATH = `${nvm}/bin:${Deno.env.get("PATH")}`;
  const investigate = await find(project, ["explore"]);
  const script = `test "$(command -v node)" = ${nvm}/bin/node\n${cannot(`cat ${nvm}/npmrc`)}`;
  assertVerified(await investigate(script + put("packages/store/index.js", FIXED_JS)), ["packages/store/index.js"]);
}, NODE);

const STORE_PY = `import os
def main():
    path = os.environ["SIDEEYE_STATE_DIR"] + "/todo.txt"
    text = open(path).read() + "milk\\n"
    with open(path, "w") as file:
        file.write(text)
`;
const FIXED_PY = STORE_PY.replace('open(path, "w")', 'open(path + ".new", "w")') +
  '    os.replace(path + ".new", path)\n';
const CHECK_PY = `import os
def main():
    assert "pay rent" in open(os.environ["SIDEEYE_STATE_DIR"] + "/todo.txt").read()
`;
const PYTHON = {
  ignore: !isInstalled("python3") || !exists("/usr/bin/python3") ||
    !new Deno.Command("/usr/bin/python3", { args: ["-c", "import ensurepip, setuptools, wheel"] }).outputSync().success,
};

async function pythonProject(s, operation, { python = "/usr/bin/python3", flag = "--editable" } = {}) {
  const project = await Project.in(s, {
    "pyproject.toml": '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n' +
      '[project]\nname = "notes"\nversion = "1"\n' +
      '[project.scripts]\nnotes = "notes.store:main"\nnotes-check = "notes.check:main"\n',
    "src/notes/__init__.py": "",
    "src/notes/store.py": STORE_PY,
    "src/notes/check.py": CHECK_PY,
    "sideeye.toml": config(operation, ".venv/bin/notes-check"),
    ".gitignore": "state/\n.venv/\n*.egg-info/\n__pycache__/\nbuild/\n",
  });
  // The system's pip and setuptools do the installing, so nothing is fetched.
  await s.sh(`${python} -m venv --without-pip .venv
    PYTHONPATH=/usr/lib/python3/dist-packages .venv/bin/python -m pip install -q --no-index --no-build-isolation ${flag} .
    echo '# token' > .venv/pip.conf`);
  return project;
}

for (const kind of KINDS) {
  sandboxTest(`${kind}: a Python project with an editable environment verifies at once`, async (s) => {
    const env = { PATH: `${s.dir}/.venv/bin:${Deno.env.get("PATH")}` };
    const project = await pythonProject(s, "notes"), investigate = await find(project, ["explore"], { kind, env });
    const before = await listing(s), fix = put("src/notes/store.py", FIXED_PY);
    const result = await investigate(cannot("grep token .venv/pip.conf") + cannot("echo > .venv/new") + fix);
    assertVerified(result, ["src/notes/store.py"]);
    assert.equal(await listing(s), before);
    assert.match(await project.shadow("apply", (await project.cards())[0].id), /^APPLIED/);
    assert.equal(s.read("src/notes/store.py").trim(), FIXED_PY.trim());
    await project.commit({ "src/notes/store.py": FIXED_PY });
    await project.shadow("sweep");
    assert.equal((await project.cards())[0].state, "resolved");
  }, { kind, ...PYTHON });

  sandboxTest(
    `${kind}: a Python project that was installed as a copy runs as patched, on a Python in the home`,
    async (s) => {
      const home = s.env.HOME, prefix = `${home}/.pyenv/versions/3`;
      await s.sh(
        `name=$(basename "$(realpath /usr/bin/python3)"); mkdir -p ${prefix}/bin ${prefix}/lib ${home}/.local/bin
      cp /usr/bin/$name ${prefix}/bin; cp -r /usr/lib/$name ${prefix}/lib; ln -s $name ${prefix}/bin/python3
      ln -s ${prefix}/bin/python3 ${home}/.local/bin; echo token | tee ${home}/.local/bin/other > ${prefix}/.condarc`,
      );
      const project = await pythonProject(s, ".venv/bin/notes", { python: `${home}/.local/bin/python3`, flag: "" });
      const result = await (await find(project, ["explore"], { kind }))(
        cannot(`cat ${home}/.local/bin/other`) + cannot(`cat ${prefix}/.condarc`) + put("src/notes/safe.py", FIXED_PY) +
          put("src/notes/store.py", "from .safe import main\n"),
      );
      assertVerified(result, ["src/notes/safe.py", "src/notes/store.py"]);
    },
    { kind, ...PYTHON },
  );
}

sandboxTest("what run found in an editable Python project verifies at once", async (s) => {
  const project = await pythonProject(s, "notes");
  const inPlace = (source) => source.replace('os.environ["SIDEEYE_STATE_DIR"]', '"state"');
  await project.commit({ "src/notes/store.py": inPlace(STORE_PY), "state/todo.txt": "pay rent\n" });
  const investigate = await find(project, ["run", "--", ".venv/bin/notes"], { kind: "bubblewrap" });
  assertVerified(await investigate(put("src/notes/store.py", inPlace(FIXED_PY))), ["src/notes/store.py"]);
}, { kind: "bubblewrap", ...PYTHON });

sandboxTest("a check that a console script starts is guarded", async (s) => {
  const investigate = await find(await pythonProject(s, ".venv/bin/notes"), ["explore"], { kind: "bubblewrap" });
  assertEnded(await investigate("echo 'def main(): pass' >> src/notes/check.py"), "patch-refused", /check\.py/);
}, { kind: "bubblewrap", ...PYTHON });

sandboxTest("a project whose state holds its dependencies verifies", async (s) => {
  const project = await nodeProject(s);
  await project.commit({ "sideeye.toml": s.read("sideeye.toml").replace('"state"', '"."') });
  const investigate = await find(project, ["explore"]);
  const script = cannot("cat .env || cat node_modules/.npmrc") + "echo > node_modules/ini/new.js\n";
  assertVerified(await investigate(script + put("packages/store/index.js", FIXED_JS)), ["packages/store/index.js"]);
}, NODE);
