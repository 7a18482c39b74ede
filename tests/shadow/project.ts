// A git repository with a real crash bug: `todo add` empties its list before it writes the new one.
import assert from "node:assert/strict";
import { Store } from "../../engine/shadow/store/store.ts";

export const BUGGY = `#!/bin/sh
list=$SIDEEYE_STATE_DIR/todo.txt
items=$(cat "$list")
printf '%s\\n' "$items" "$2" > "$list"
`;

export const FIXED = BUGGY.replace('> "$list"\n', '> "$list.new"\nmv "$list.new" "$list"\n');

/** FIXED survives a kill, but takes no notice of an error. */
export const CAREFUL = FIXED.replace("/bin/sh", "/bin/sh -e");

export const FILES = {
  "todo": BUGGY,
  "setup.sh": '#!/bin/sh\necho "pay rent" > "$SIDEEYE_STATE_DIR/todo.txt"\n',
  "check.sh": '#!/bin/sh\ngrep -qx "pay rent" "$SIDEEYE_STATE_DIR/todo.txt"\n',
  "test.sh":
    '#!/bin/sh -e\nexport SIDEEYE_STATE_DIR="$(mktemp -d)"\n./setup.sh\n./todo add tea\ngrep -qx tea "$SIDEEYE_STATE_DIR/todo.txt"\n',
  "sideeye.toml":
    '[world]\nstate = "state"\n[define]\ncwd = "."\nsetup = "./setup.sh"\noperation = "./todo add milk"\ncheck = "./check.sh"\n',
  ".gitignore": "state/\n",
};

const recovery = (steps) =>
  `#!/bin/sh -e\ncd "$SIDEEYE_STATE_DIR"\nif [ -s log ]; then line=$(cat log); ${steps}; fi\n`;

export const SAFE_RECOVERY = recovery('echo "$line" > db; rm log');

/** Survives one crash. Its recovery removes the log too early, and so does not survive a second. */
export const LOGGED = {
  "recover": recovery('rm log; echo "$line" > db'),
  "todo": '#!/bin/sh -e\ncd "$SIDEEYE_STATE_DIR"\necho new > log\necho new > db\nrm log\n',
  "setup.sh": '#!/bin/sh\necho old > "$SIDEEYE_STATE_DIR/db"\n',
  "check.sh": '#!/bin/sh -e\n./recover\ngrep -qx -e old -e new "$SIDEEYE_STATE_DIR/db"\n',
  "sideeye.toml": `${FILES["sideeye.toml"].replace("add milk", "./recover")}judge = "check"\n`,
};

export class Project {
  /** Makes the scratch directory a repository with one commit. */
  static async in(s, files = {}) {
    const project = new Project(s);
    await s.sh("git init -q -b main . && git config user.name Test && git config user.email test@example.org");
    await project.commit({ ...FILES, ...files });
    return project;
  }

  constructor(s) {
    this.s = s;
  }

  get store() {
    return Store.around(this.s.dir);
  }

  /** Resolves to the new commit. */
  async commit(files) {
    this.s.write(files);
    return (await this.s.sh("git add -A && git commit -q --allow-empty -m change && git rev-parse HEAD")).trim();
  }

  /** Runs `sideeye shadow …`, which must succeed, and resolves to its output. */
  async shadow(...args) {
    const { code, stdout, stderr } = await this.s.sideeye(["shadow", ...args]);
    assert.equal(code, 0, stdout + stderr);
    return stdout;
  }

  async cards(...flags) {
    return JSON.parse(await this.shadow("inbox", "--json", ...flags)).cards;
  }

  async card(id) {
    return JSON.parse(await this.shadow("show", id, "--json"));
  }
}
