// Stores through a mapping: what each costs, what a mapping costs once it is gone, and runs at the budget.
import { LIMITS } from "../../engine/support/limits.ts";
import { TaskError } from "../../tools/task.ts";
import { duration, ratioRow } from "./bench.ts";

const MARKER = ["--marker", "DONE"], POWER_LOSS = ["--power-loss", "ext4"];
/** In words. Each store then goes to another block than the last. */
const SCATTERED = 4099;

/** A figure counts only where the report has the `expected` fields. */
async function explore(bench, workload, flags, expected) {
  const operation = ["--operation", `./stores ${workload}`, "--json", "report.json"];
  const result = await bench.measure([...bench.sideeye, "explore", "--state", "state", ...operation, ...flags]);
  const report = JSON.parse(Deno.readTextFileSync(`${bench.directory}/report.json`));
  if (Object.entries(expected).every(([field, value]) => report[field] === value)) return result;
  throw new TaskError(`"${workload}" gave ${report.verdict} with ${report.stores} stores: ${report.message ?? ""}`);
}

async function succeed(bench, argv) {
  const result = await bench.measure(argv);
  if (result.status) throw new TaskError(`"${argv.join(" ")}" exited with status ${result.status}`);
  return result;
}

/** The machine's speed drifts, so each round measures both. Resolves to the pair with the median ratio. */
async function medianPair(rounds, own, other) {
  const pairs = [];
  for (let round = 0; round < rounds; round++) pairs.push([await own(), await other()]);
  return pairs.sort((a, b) => a[0] / a[1] - b[0] / b[1])[rounds >> 1];
}

/** The slope between a run with few stores and one with many. */
export async function* costOfStore(bench) {
  const FEW = 10, MANY = 20_010;
  const slopeOf = (run) => async () => {
    await bench.freshState();
    return ((await run(MANY)).seconds - (await run(FEW)).seconds) / (MANY - FEW);
  };
  const pair = await medianPair(
    5,
    slopeOf((stores) => explore(bench, `publish ${stores}`, MARKER, { verdict: "PASS", stores })),
    slopeOf((stores) => succeed(bench, ["./stores", "trace", String(stores)])),
  );
  yield ratioRow("a further store", ...pair, "bare protect-and-step loop", 3);
}

export async function* afterUnmapping(bench) {
  const NOISE = 1.2;
  const commands = {
    explore: (maps) => explore(bench, `append 500 ${maps}`, [], { verdict: "PASS", crash_points: 502 }),
    run: (maps) =>
      succeed(bench, [
        ...bench.sideeye,
        "run",
        "--state",
        "state",
        "--scratch",
        "large",
        "--",
        "./stores",
        "append",
        "500",
        maps,
      ]),
  };
  await bench.freshState("fill", 32);
  for (const [name, run] of Object.entries(commands)) {
    const pair = await medianPair(9, ...["1", "0"].map((maps) => async () => (await run(maps)).seconds));
    yield ratioRow(`500 appends after a page of 32 MiB was mapped, in ${name}`, ...pair, "with no mapping", NOISE);
  }
}

export async function* manyStores(bench) {
  const stores = 200_000, passes = { verdict: "PASS", stores }, fails = { verdict: "FAIL", stores };
  const RUNS = [
    ["200,000 stores in a row, a kill", `publish ${stores}`, MARKER, passes],
    ["the same, ext4", `publish ${stores}`, [...MARKER, ...POWER_LOSS], passes],
    ["200,000 scattered stores, a kill", `publish ${stores} ${SCATTERED}`, MARKER, passes],
    ["the same, ext4", `publish ${stores} ${SCATTERED}`, [...MARKER, ...POWER_LOSS], passes],
    ["200,000 scattered stores that fail, a kill", `overwrite ${stores} ${SCATTERED}`, [], fails],
    ["the same, ext4", `overwrite ${stores} ${SCATTERED}`, POWER_LOSS, fails],
    ["stores without end, refused", `publish ${100 * LIMITS.stores}`, MARKER, { unknown_reason: "budget_exhausted" }],
  ];
  for (const [what, ...run] of RUNS) {
    await bench.freshState("fill", 2);
    const { seconds, mebibytes } = await explore(bench, ...run);
    yield [what, `${duration(seconds)}, ${mebibytes.toFixed(0)} MiB`, "", "", "", ""];
  }
}
