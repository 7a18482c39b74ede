// macOS's keeper, built for Linux against a stand-in for sysctl. It tests the keeper's logic, and nothing of macOS.
import assert from "node:assert/strict";
import { Keeper, MountDenied } from "../../../engine/process/keeper.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { ownEnvironment } from "../../../ffi/process.ts";
import { exists, ROOT, scratchTest, until } from "../../support/scratch.ts";

async function keeping(s, script, use, launch = {}) {
  const sources = ["keeper.c", "keeper_server.c"].map((name) => `${ROOT}/ffi/${name}`);
  const flags = [...sources, "-D_GNU_SOURCE=", `-I${ROOT}/tests/engine/process/stand_in`];
  const path = await s.compile(`${ROOT}/ffi/keeper_darwin.c`, flags);
  await withHelper(async () => {
    const argv = ["sh", "-c", script];
    const keeper = new Keeper(path, { role: "check", argv, cwd: s.dir, environment: ownEnvironment(), ...launch });
    try {
      await use(keeper, (isDone) => until(() => (keeper.listen(0), isDone())));
    } finally {
      keeper.close();
    }
  });
}

function isRunning(pid) {
  try {
    return !/\) Z /.test(Deno.readTextFileSync(`/proc/${pid}/stat`));
  } catch {
    return false;
  }
}

scratchTest(
  "macOS's keeper gives the command's status, and ends when its last orphan does",
  (s) =>
    keeping(s, "setsid sh -c 'until [ -e go ]; do sleep 0.05; done' & exit 3", async (keeper, listenUntil) => {
      await listenUntil(() => keeper.ending);
      assert.deepEqual([keeper.ending, keeper.isDone], [{ code: 3 }, false]);
      s.write({ go: "" });
      await listenUntil(() => keeper.isDone);
    }),
);

scratchTest("macOS's keeper kills what it knows by session, by mark or by parent, and nothing else", async (s) => {
  s.write({ linger: '#!/bin/sh\necho $$ > "$1.new"; mv "$1.new" "$1"; exec sleep 60\n' });
  const names = ["session", "mark", "parent"];
  const script = "(env -i ./linger session &); (setsid ./linger mark &); env -i setsid ./linger parent & wait";
  await keeping(s, script, async (keeper) => {
    const bystander = s.spawn(["sleep", "60"]);
    await until(() => names.every((name) => exists(s.path(name))));
    const pids = [...names.map((name) => +s.read(name)), keeper.pid];
    assert.deepEqual(pids.filter(isRunning), pids);
    keeper.close();
    await until(() => !pids.some(isRunning));
    bystander.kill("SIGTERM");
    assert.equal((await bystander.output()).signal, "SIGTERM");
  });
});

scratchTest("macOS's keeper refuses a private mount, and does not run the command without it", async (s) => {
  const mount = { copy: s.state, place: s.state };
  await assert.rejects(keeping(s, "touch ran", (keeper, wait) => wait(() => keeper.isDone), { mount }), MountDenied);
  assert.ok(!exists(s.path("ran")));
});
