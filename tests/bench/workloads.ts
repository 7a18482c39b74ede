// Each workload yields rows of [what, Sideeye's figure, compared with, ratio, target, under --strategy rerun].
import { audit } from "./audit.ts";
import { atMost, duration, ratioRow, speedUpRow, times } from "./bench.ts";
import { BOUNDS } from "./bounds.ts";
import { smallProgram, suiteJobs } from "./suites.ts";
import { session } from "./session.ts";
import { afterUnmapping, costOfStore, manyStores } from "./stores.ts";

const withCheck = (milliseconds = 0) => ["--check", `./workload check ${milliseconds}`];

/** The machine's speed drifts, so each round has an empty script of its own. */
async function* startUp(bench) {
  Deno.writeTextFileSync(`${bench.directory}/empty.js`, "");
  const mean = async (argv) => (await bench.measure(argv, 5)).seconds, rounds = [];
  for (let round = 0; round < 15; round++) {
    rounds.push({ empty: await mean([...bench.deno, "empty.js"]), own: await mean([...bench.sideeye, "version"]) });
  }
  const { empty, own } = rounds.sort((a, b) => a.own / a.empty - b.own / b.empty)[rounds.length >> 1];
  yield ratioRow("sideeye version", own, empty, "empty script", 2);
}

async function* manyCalls(bench) {
  const strace = ["strace", "-f", "--seccomp-bpf", "-o", "strace.log", "-e", "trace=openat,write,rename"];
  for (
    const [what, workload, points] of [["appends", "append 20000", 20000], [
      "creates, writes and renames",
      "publish 20000",
      20002,
    ]]
  ) {
    const traced = await bench.bare(workload, strace);
    await bench.freshState();
    const own = await bench.explore(workload, { points });
    yield ratioRow(`20,000 ${what}`, own.seconds, traced.seconds, "strace", 2, await bench.rerun(workload));
  }
}

async function* slowProgram(bench) {
  const workload = "append 200 500", bare = await bench.bare(workload);
  await bench.freshState();
  const own = await bench.explore(workload, { points: 200 });
  yield ratioRow("0.5 s program, 200 calls", own.seconds, bare.seconds, "bare run", 1.6, await bench.rerun(workload));
}

/** The cost of a further world is the slope between a run with few worlds and one with many. */
async function* manyFiles(bench) {
  const FEW = 10, MANY = 4010, results = {};
  // A copy that has reached the disk can take ten times as long to remove. Left to chance, only the long run's would.
  const flags = [...withCheck(), "--setup", "sync -f ."];
  const run = (points) => bench.explore(`append ${points}`, { points, flags, rounds: 1, isCached: true });
  const bareCheck = async () => (await bench.measure(["./workload", "check", "0"], 1000)).seconds;
  for (const files of [20, 20000]) {
    await bench.freshState("populate", files);
    // The machine's speed drifts, so each round has a bare check of its own.
    const rounds = [];
    for (let round = 0; round < 3; round++) {
      const few = await run(FEW), before = await bareCheck(), many = await run(MANY), after = await bareCheck();
      rounds.push({ world: (many.seconds - few.seconds) / (MANY - FEW), check: (before + after) / 2 });
    }
    results[files] = rounds.sort((a, b) => a.world / a.check - b.world / b.check)[1];
  }
  const rerun = await bench.rerun(`append ${FEW}`, withCheck()), { world, check } = results[20000];
  yield ratioRow("a further world, 20,000 files", world, check, "bare check", 2, `${rerun} for ${FEW + 1} worlds`);
  yield ratioRow("the same, against 20 files", world, results[20].world, "with 20 files", 1);
}

/** The disk's speed drifts, so each round has a `cp -a` of its own. */
async function* privateCopy(bench) {
  await bench.freshState("populate", 20000);
  for (const [what, flags, bound] of [["a private copy", [], 2], ["in place", ["--in-place"]]]) {
    const rounds = [];
    for (let round = 0; round < 5; round++) {
      const own = await bench.explore("append 2", { points: 2, flags, rounds: 1, isCached: true });
      rounds.push({ own: own.seconds, copy: await bench.copyState() });
    }
    const { own, copy } = rounds.sort((a, b) => a.own / a.copy - b.own / b.copy)[2];
    yield ratioRow(`a small write among 20,000 files, ${what}`, own, copy, "cp -a", bound);
  }
}

async function* largeFile(bench) {
  await bench.freshState("fill", 1024);
  const { seconds, mebibytes } = await bench.explore("overwrite 100", { points: 101, verdict: "FAIL", rounds: 1 });
  const target = `< 250 MiB, 30 s: ${mebibytes < 250 && seconds < 30 ? "met" : "MISSED"}`;
  yield [
    "100 overwrites in 1 GiB",
    `${duration(seconds)}, ${mebibytes.toFixed(0)} MiB`,
    "",
    "",
    target,
    await bench.rerun("overwrite 100"),
  ];
}

/** `plan` gives, for a size, what fills the state, the workload and its number of crash points. */
async function* growth(bench, what, fullSize, plan, manner) {
  const results = [];
  for (const size of [fullSize / 10, fullSize]) {
    const [filling, workload, points] = plan(size);
    await bench.freshState(...filling);
    results.push(await bench.explore(workload, { points, ...manner }));
  }
  const [tenth, full] = results, memory = full.mebibytes / tenth.mebibytes;
  yield ratioRow(`${what}: time`, full.seconds, tenth.seconds, "for a tenth", 10);
  yield [
    `${what}: memory`,
    `${full.mebibytes.toFixed(0)} MiB`,
    `${tenth.mebibytes.toFixed(0)} MiB for a tenth`,
    times(memory),
    atMost(memory, 10),
    "",
  ];
}

async function* moreFiles(bench) {
  const plan = (size) => [["populate", size], "append 2", 2];
  yield* growth(bench, "200,000 files, cached", 200_000, plan, { isCached: true });
  yield* growth(bench, "200,000 files, not cached", 200_000, plan, { isCached: false });
}

async function* otherCalls(bench) {
  const WORKLOADS = [["50,000 opens and reads", "read 50000"], ["100,000 pipe writes", "pipe 100000"], [
    "100,000 socket writes",
    "socket 100000",
  ]];
  for (const [what, workload] of WORKLOADS) {
    const bare = await bench.bare(workload);
    await bench.freshState();
    yield ratioRow(what, (await bench.explore(workload, { points: 2 })).seconds, bare.seconds, "bare run");
  }
  const watched = await bench.bare("read 20000", [...bench.sideeye, "run", "--state", "state", "--"]);
  yield ratioRow(
    "20,000 opens and reads, in run",
    watched.seconds,
    (await bench.bare("read 20000")).seconds,
    "bare run",
  );
}

async function* jobs(bench) {
  await bench.freshState();
  const run = (count) =>
    bench.explore("append 60", { points: 60, rounds: 1, flags: [...withCheck(100), "--jobs", count] });
  const [one, two] = [await run("1"), await run("2")];
  yield speedUpRow("60 checks of 100 ms, --jobs 2", two.seconds, one.seconds);
}

/** The program computes first, so that a run takes as long wherever the fault stops it. */
async function* faults(bench) {
  const workload = "commit 40 200", bare = await bench.bare(workload);
  await bench.freshState();
  const flags = ["--fault", "disk-full", "--fault", "io-error", "--judge", "data"];
  const run = (count) => bench.explore(workload, { points: 40, rounds: 1, flags: [...flags, "--jobs", count] });
  const [one, two] = [await run("1"), await run("2")];
  const runs = one.report.faults.reduce((sum, { runs }) => sum + runs, 1);
  yield ratioRow(
    `${runs} runs of a 0.2 s program, under two faults`,
    one.seconds,
    runs * bare.seconds,
    "bare runs",
    1.3,
  );
  yield speedUpRow("the same, --jobs 2", two.seconds, one.seconds);
}

async function* powerLoss(bench) {
  const WORKLOADS = [
    ["appends", "append 2000", 2000],
    ["creates, writes and renames", "publish 2000", 2002],
    ["synced replacements", "commit 2000", 2000],
  ];
  for (const [what, workload, points] of WORKLOADS) {
    await bench.freshState();
    const killed = await bench.explore(workload, { points });
    for (const model of ["posix", "ext4"]) {
      const { seconds, report } = await bench.explore(workload, { points, flags: ["--power-loss", model] });
      yield ratioRow(`2,000 ${what}, ${model}, ${report.explored} states`, seconds, killed.seconds, "for a kill", 5);
    }
  }
}

export const WORKLOADS = {
  "start-up": startUp,
  "small-program": smallProgram,
  suite: suiteJobs,
  calls: manyCalls,
  "slow-program": slowProgram,
  files: manyFiles,
  "private-copy": privateCopy,
  "large-file": largeFile,
  "more-calls": (bench) =>
    growth(bench, "200,000 calls", 200_000, (size) => [[], `append ${size}`, size], { rounds: 1 }),
  "more-files": moreFiles,
  "more-bytes": (bench) =>
    growth(bench, "200 MiB in 4 KiB pieces", 200, (size) => [[], `replace ${size}`, size * 256 + 2]),
  "other-calls": otherCalls,
  jobs,
  faults,
  audit,
  "power-loss": powerLoss,
  store: costOfStore,
  unmapped: afterUnmapping,
  "many-stores": manyStores,
  session,
  ...BOUNDS,
};
