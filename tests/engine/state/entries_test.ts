import assert from "node:assert/strict";
import {
  CHECK,
  explore,
  fillState,
  hang,
  IS_ROOT,
  killHard,
  SAFE_SAVE,
  safetyTest,
  startUntilHung,
  unharmed,
  UNSAFE_SAVE,
  warningOf,
  WITHOUT_PRIVILEGE,
} from "../../support/safety.ts";
import { assertVerdict } from "../../support/scratch.ts";

const FULL_RUN = { operation: UNSAFE_SAVE, check: CHECK };
const WIPE = { setup: "chmod -R u+rwx state; rm -r state; false", operation: SAFE_SAVE };
const ORDINARY = { prefix: WITHOUT_PRIVILEGE };

function closeUp(s) {
  return s.sh(`
    cd state
    mkdir read-only closed write-only
    for file in read-only/file closed/file write-only/file unreadable unwritable; do
      echo kept > $file; meddle set-xattr $file user.note kept || true
    done
    ln closed/file read-only/twin
    chmod 0 unreadable closed; chmod 400 unwritable; chmod 200 write-only/file; chmod 300 write-only
    chmod 500 read-only .
  `);
}

safetyTest("closed files and read-only directories come back from a whole run", async (s) => {
  await closeUp(s);
  assertVerdict(await unharmed(s, () => explore(s, FULL_RUN, ORDINARY)), "FAIL");
});

safetyTest("closed files and read-only directories come back from nothing", async (s) => {
  await closeUp(s);
  assertVerdict(await unharmed(s, () => explore(s, WIPE, ORDINARY)), "SETUP_ERROR", "setup_failed");
});

safetyTest("closed files and read-only directories come back after a SIGKILL", async (s) => {
  await closeUp(s);
  const report = await unharmed(s, async () => {
    await killHard(s, await startUntilHung(s, { operation: UNSAFE_SAVE, check: hang(s) }, ORDINARY));
    return await explore(s, FULL_RUN, ORDINARY);
  });
  assertVerdict(report, "FAIL");
});

for (const role of ["operation", "check"]) {
  safetyTest(`what the ${role} makes and closes to everyone is removed`, async (s) => {
    const closing = "mkdir -p state/new/in; echo x > state/new/in/x; chmod 0 state/new/in/x state/new/in state/new";
    const define = { operation: SAFE_SAVE, check: CHECK };
    define[role] = `${define[role]}; ${closing}; ${role === "check" ? "chmod 0 state/a.txt state" : ""}`;
    assertVerdict(await unharmed(s, () => explore(s, define, ORDINARY)), "PASS");
  });
}

safetyTest("an extended attribute of a read-only file is put back", async (s) => {
  await s.sh("meddle set-xattr state/a.txt user.note old || true; chmod 444 state/a.txt");
  const setup = "chmod 644 state/a.txt; meddle set-xattr state/a.txt user.note new || true; chmod 444 state/a.txt";
  assertVerdict(
    await unharmed(s, () => explore(s, { setup, operation: "false" }, ORDINARY)),
    "UNKNOWN",
    "recording_run_failed",
  );
});

safetyTest("another user's unreadable file is refused before anything runs", async (s) => {
  await s.sh("echo secret > state/theirs; chmod 600 state/theirs; chown 12 state/theirs");
  const report = await unharmed(s, () => explore(s, WIPE, ORDINARY));
  assertVerdict(report, "UNKNOWN", "state_unsnapshotable");
  assert.match(report.message, /theirs/);
}, { ignore: !IS_ROOT });

safetyTest("another user's readable files are left alone, links and all", async (s) => {
  await s.sh("mkdir state/theirs; echo theirs > state/file; ln state/file link; chown 12 state/file state/theirs");
  assertVerdict(await unharmed(s, () => explore(s, FULL_RUN, ORDINARY), ["state", "link"]), "FAIL");
}, { ignore: !IS_ROOT });

safetyTest("an owner that cannot be given back is named", async (s) => {
  await s.sh("chown 12 state/a.txt");
  warningOf(await explore(s, { operation: SAFE_SAVE }, ORDINARY), /without an owner.*a\.txt/);
  assert.equal(s.read("state/a.txt"), "old\n");
}, { ignore: !IS_ROOT });

safetyTest("one of everything comes back from a whole run, with its access time", async (s) => {
  await fillState(s);
  await unharmed(s, async () => {
    await s.sh("touch -a -d @1000000000 state/a.txt state/twin state/sub");
    assertVerdict(await explore(s, { ...FULL_RUN, check: `cat state/twin; ls -R state; ${CHECK}` }), "FAIL");
    assert.equal(await s.sh("stat -c %X state/a.txt state/twin state/sub"), "1000000000\n".repeat(3));
  });
});

safetyTest("one of everything comes back from nothing, and a hole stays a hole", async (s) => {
  await fillState(s);
  assertVerdict(await unharmed(s, () => explore(s, WIPE)), "SETUP_ERROR", "setup_failed");
  assert.ok(Deno.statSync(s.path("state/sparse")).blocks < 1024);
});

safetyTest("a listening socket still answers, though setup changed and deleted it", async (s) => {
  const path = `${s.root}/s/socket`;
  await s.sh("mkdir ../s; echo old > ../s/a.txt");
  const listener = Deno.listen({ transport: "unix", path });
  try {
    const define = {
      state: `${s.root}/s`,
      setup: "chmod 600 ../s/socket; rm ../s/socket",
      operation: "echo new > ../s/a.txt",
    };
    assertVerdict(await unharmed(s, () => explore(s, define), ["../s"]), "FAIL");
    (await Deno.connect({ transport: "unix", path })).close();
  } finally {
    listener.close();
  }
});

safetyTest("sockets and FIFOs that the commands make are removed", async (s) => {
  const define = {
    setup: "meddle socket state/one",
    operation: `mkfifo state/two; meddle socket state/three; ${UNSAFE_SAVE}`,
  };
  assertVerdict(await unharmed(s, () => explore(s, { ...define, check: CHECK })), "FAIL");
});

// Device 0:0 is the one that anybody may make, and nothing is behind it.
const CAN_MAKE_DEVICES = (() => {
  const script = 'd=$(mktemp -d); mknod "$d/node" c 0 0; status=$?; rm -r "$d"; exit $status';
  return new Deno.Command("sh", { args: ["-c", script] }).outputSync().success;
})();

safetyTest("a device node is refused, whether it is found or made", async (s) => {
  for (const role of ["setup", "operation"]) {
    const report = await unharmed(s, () => explore(s, { operation: SAFE_SAVE, [role]: "mknod state/node c 0 0" }));
    assertVerdict(report, "UNKNOWN", "unsupported_state_entry");
  }
  await s.sh("mknod state/node c 0 0");
  assertVerdict(await unharmed(s, () => explore(s, WIPE)), "UNKNOWN", "unsupported_state_entry");
}, { ignore: !CAN_MAKE_DEVICES });

safetyTest("the state, the home and the work directory may have spaces and accents in their paths", async (s) => {
  await s.sh("mv state 'my état'; mkdir '../my höme'");
  const define = { state: `${s.dir}/my état`, operation: 'echo new > "$SIDEEYE_STATE_DIR/a.txt"' };
  const options = { env: { HOME: `${s.root}/my höme` }, flags: ["--work", `${s.root}/my wörk`] };
  await s.sh("ln 'my état/a.txt' 'my état/b.txt'; echo x > x; ln x 'my état'");
  await unharmed(s, async () => {
    await killHard(s, await startUntilHung(s, { ...define, setup: `rm -r 'my état'; ${hang(s)}` }, options));
    assertVerdict(await explore(s, define, options), "FAIL");
  }, ["my état", "x"]);
});

safetyTest("a state whose own real path is not UTF-8 is refused, and nothing is made in its place", async (s) => {
  await s.sh(`odd=$(printf 'caf\\351'); mkdir $odd; mv state $odd; ln -s $odd parent`);
  const define = { state: `${s.dir}/parent/state`, operation: "echo new > parent/state/a.txt" };
  const report = await unharmed(s, () => explore(s, define), ["."]);
  assertVerdict(report, "SETUP_ERROR", "define_invalid");
  assert.match(report.message, /not UTF-8/);
});

safetyTest("--fresh-state empties the state for setup, and gives it all back", async (s) => {
  await fillState(s);
  const define = { setup: 'test -z "$(ls -A state)"; echo old > state/a.txt', operation: SAFE_SAVE };
  const report = await unharmed(s, () => explore(s, define, { flags: ["--fresh-state"] }));
  assertVerdict(report, "PASS");
  assert.equal(report.warnings, undefined);
});

safetyTest("a state that was absent is absent again, with the directories above it", async (s) => {
  const define = { state: `${s.dir}/x/y/state`, setup: "echo old > x/y/state/a", operation: "echo new > x/y/state/a" };
  await unharmed(s, async () => {
    await killHard(s, await startUntilHung(s, { ...define, check: hang(s) }));
    assertVerdict(await explore(s, define), "FAIL");
  }, ["x"]);
});
