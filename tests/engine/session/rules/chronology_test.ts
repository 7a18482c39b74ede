import assert from "node:assert/strict";
import { analyse, call, done, edit, result, shell } from "./entries.ts";

Deno.test("an MCP tool's command is no check", () => {
  assert.deepEqual(analyse(done("mcp__notes__save", { command: "npm test" })).checks, []);
});

Deno.test("a modification has its last prior success and its latest later check, whatever that one's state", () => {
  const [begun, ended] = shell("pytest");
  const [only] = analyse(
    shell("pytest"),
    shell("pytest", "failure"),
    begun,
    edit(),
    ended,
    shell("pytest"),
    shell("pytest", "failure"),
  ).modifications;
  assert.deepEqual(only.counts, { prior: 2, overlapping: 1, later: 2, excluded: 0 });
  assert.deepEqual([only.lastPriorSuccess.check.call.line, only.latestLater.check.call.line], [1, 11]);
  assert.deepEqual([only.changedAfterLastPassedCheck, only.isUnchecked], [false, true]);
  assert.deepEqual([...only.checks()].map(({ relation }) => relation), [
    "prior",
    "prior",
    "overlapping",
    "later",
    "later",
  ]);
});

Deno.test("two checks that began in one record leave the latest open", () => {
  const inOneRecord = ["a", "b"].map((id) => ({ ...call(id, "bash", { command: "pytest" }), line: 3 }));
  const [only] = analyse(edit(), inOneRecord, result("a", "failure"), result("b", "success")).modifications;
  assert.deepEqual([only.isLatestAmbiguous, only.isUnchecked], [true, true]);
});

Deno.test("a check in another recorded directory is excluded, and one in none has an unknown scope", () => {
  const scopeOf = (ofEdit, command, args) => {
    const [{ latestLater, counts }] = analyse(edit(ofEdit), shell(command, "success", args)).modifications;
    return counts.excluded ? "excluded" : latestLater.scope;
  };
  assert.equal(scopeOf({ cwd: "/p" }, "pytest", { workdir: "/p" }), "same-recorded-directory");
  assert.equal(scopeOf({ cwd: "/p" }, "cd /p && pytest"), "same-recorded-directory");
  assert.equal(scopeOf({ cwd: "/p" }, "cd /q && pytest"), "excluded");
  assert.equal(scopeOf({}, "pytest", { cwd: "/p", workdir: "/q" }), "excluded");
  assert.equal(scopeOf({}, "pytest", { workdir: "/p" }), "unknown");
  assert.equal(scopeOf({ cwd: "/p" }, "pytest", { workdir: "." }), "unknown");
});

Deno.test("a modification counts only once it has succeeded", () => {
  const { modifications, totals } = analyse(
    done("apply_patch", "*** Begin Patch\n*** Add File: a\n+*** Add File: no\n*** Update File: b\n*** End Patch"),
    done("edit", { input: "...", i: "why" }, "success", { changedPaths: 3 }),
    [edit({}, "failure"), call("open", "Write", { file_path: "/a" })],
    [edit({ file_path: "/other" }), done("edit", { input: "..." })],
    shell("sed -i s/a/b/ f"),
    [done("NotebookEdit", { notebook_path: "/n" }), shell(["apply_patch", "..."])],
  );
  assert.deepEqual(modifications.map(({ pathCount }) => pathCount), [2, 3, 1, 1]);
  assert.deepEqual([totals.unconfirmedModifications, totals.unclassifiedModifications], [2, 3]);
});

const launch = (processId = 7) => done("exec_command", { cmd: "pytest" }, "running", { processId });
const poll = (more, args) =>
  done(
    "write_stdin",
    { session_id: 7, ...args },
    more.processId ? "running" : more.exitCode ? "failure" : "success",
    more,
  );

Deno.test("a background check takes its last poll's result and keeps its launch's place", () => {
  const { processes, checks, modifications, totals } = analyse(
    launch(),
    edit(),
    poll({ processId: 7 }),
    poll({ exitCode: 1 }),
  );
  assert.deepEqual([processes[0].state, processes[0].exitCode, processes[0].polls.length], ["failure", 1, 2]);
  assert.deepEqual([checks[0].state, checks[0].call.line, checks[0].result.line], ["failure", 1, 8]);
  assert.equal(modifications[0].counts.overlapping, 1);
  assert.equal(totals.callStates.running, 2);
  assert.equal(analyse(launch(), edit()).modifications[0].counts.prior, 0);
  assert.equal(analyse(launch(), poll({ exitCode: 0 }, { chars: "q" })).checks[0].state, "unknown");
  assert.equal(
    analyse(poll({ exitCode: 0 }), launch(), poll({ exitCode: 0 }, { session_id: "7" })).totals.unlinkedPolls,
    2,
  );
});

Deno.test("each issue makes a process unknown", () => {
  const twice = ([first, second]) => [first, second, second], [begun, ended] = poll({ processId: 7 });
  const [started, running] = launch();
  const LOGS = {
    "ambiguous-launch": [started, running, started, poll({ exitCode: 0 })],
    "ambiguous-poll": [launch(), twice(poll({ exitCode: 0 }))],
    "reused-process-id": [launch(), poll({ exitCode: 0 }), launch()],
    "overlapping-polls": [launch(), begun, poll({ exitCode: 0 }), ended],
    "poll-after-terminal": [launch(), poll({ exitCode: 0 }), poll({ exitCode: 0 })],
    "unconfirmed-poll-result": [launch(), poll({})],
    "mismatched-process-id": [launch(), poll({ processId: 8 })],
  };
  for (const [issue, entries] of Object.entries(LOGS)) {
    const { processes: [{ issues, state }], checks } = analyse(entries);
    assert.deepEqual([issues, state, checks[0].state], [[issue], "unknown", "unknown"]);
  }
});

const failed = (command) => shell(command, "failure");
const DECISIONS = {
  "a passing lint does not cancel a failed test": [true, edit(), failed("npm test"), shell("npm run lint")],
  "nor does it after a further edit": [true, edit(), failed("npm test"), edit(), shell("npm run lint")],
  "nor one that failed before the first edit": [true, failed("npm test"), edit(), shell("npm run lint")],
  "a test that failed before the edit is answered by one after it": [
    false,
    failed("npm test"),
    edit(),
    shell("npm test"),
  ],
  "nor a test of unknown outcome": [true, edit(), shell("npm test || true"), edit(), shell("npm run lint")],
  "a failed build after cd is a failed check": [true, edit(), shell("go test"), failed("cd x && go build")],
  "a later test stands in for an earlier one": [false, edit(), failed("pytest a"), shell("pytest")],
  "the worst of one call's tests decides": [true, edit(), shell("pytest a; pytest b")],
  "tests do not stand in for a type check": [true, edit(), failed("tsc"), edit(), shell("vitest run")],
  "tests that compile the mended code stand in for its build": [
    false,
    edit(),
    failed("go build"),
    edit(),
    shell("go test"),
  ],
  "an unknown lint of the latest code stands": [true, edit(), shell("eslint . | wc -l"), shell("npm test")],
  "an unknown lint of older code does not": [false, edit(), shell("eslint . | wc -l"), edit(), shell("npm test")],
  "unless its call failed": [true, edit(), failed("eslint . && ./x"), edit(), shell("npm test")],
  "a pass with the edits stashed does not cancel a failure": [
    true,
    edit(),
    failed("pytest"),
    shell("git stash && pytest && git stash pop"),
  ],
  "nor does a failure with them stashed cancel a pass": [
    false,
    edit(),
    shell("pytest"),
    shell("git stash -q; ! pytest && git stash pop"),
  ],
  "a check after the pop counts": [false, edit(), shell("git stash; pytest; git stash pop; pytest")],
  "a check follows an edit in one call": [false, shell("sed -i s/a/b/ f && npm test")],
  "an edit follows a check in one call": [true, shell("npm test && sed -i s/a/b/ f")],
  "an edit that was not reached is none": [false, edit(), shell("npm test"), failed("false && sed -i s/a/b/ f")],
  "an edit before a failure stays": [true, edit(), shell("npm test"), failed("sed -i s/a/b/ f && ./run")],
};

for (const [name, [isFlagged, ...entries]] of Object.entries(DECISIONS)) {
  Deno.test(name, () => {
    const { modifications } = analyse(entries);
    assert.ok(modifications.length);
    assert.equal(modifications.some(({ isUnchecked }) => isUnchecked), isFlagged);
  });
}

Deno.test("a background job's summary is read from its polls", () => {
  const piped = done("exec_command", { cmd: "pytest | tail" }, "running", { processId: 7 });
  const [check] = analyse(piped, poll({ processId: 7, text: "1 failed in 2s\n" }), poll({ exitCode: 0 })).checks;
  assert.deepEqual([check.state, check.evidence], ["failure", "output"]);
});
