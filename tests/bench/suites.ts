// What one small define costs, alone and in a suite.
import { TaskError } from "../../tools/task.ts";
import { ratioRow, speedUpRow } from "./bench.ts";

function writeSuite(bench, name, members, workload) {
  for (let index = 0; index < members; index++) {
    const folder = `${bench.directory}/${name}/${index}`;
    Deno.mkdirSync(`${folder}/state`, { recursive: true });
    Deno.writeTextFileSync(`${folder}/state/log`, "first\n");
    Deno.writeTextFileSync(
      `${folder}/sideeye.toml`,
      `[world]\nstate = "state"\n[define]\ncwd = "."\noperation = "${bench.directory}/workload ${workload}"\n`,
    );
  }
}

async function secondsToPass(bench, argv, times) {
  const { seconds, status } = await bench.measure(argv, times);
  if (status) throw new TaskError(`"${argv.join(" ")}" exited with status ${status}`);
  return seconds;
}

const medianBy = (rounds, ratio) => rounds.toSorted((a, b) => ratio(a) - ratio(b))[rounds.length >> 1];

/** The machine's speed drifts, so each round has an empty script of its own. */
export async function* smallProgram(bench) {
  const MORE = 40, explore = [...bench.sideeye, "explore"], rounds = [];
  Deno.writeTextFileSync(`${bench.directory}/empty.js`, "");
  writeSuite(bench, "small", MORE + 1, "append 5");
  for (let round = 0; round < 21; round++) {
    const one = await secondsToPass(bench, [...explore, "small/0/sideeye.toml"], 5);
    const empty = await secondsToPass(bench, [...bench.deno, "empty.js"], 20);
    const all = await secondsToPass(bench, [...explore, "small"], 1);
    rounds.push({ empty, one, further: (all - one) / MORE });
  }
  for (
    const [what, key, bound] of [["a five-call program", "one", 4], ["each further define of a suite", "further", 1]]
  ) {
    const round = medianBy(rounds, (round) => round[key] / round.empty);
    yield ratioRow(what, round[key], round.empty, "empty script", bound);
  }
}

export async function* suiteJobs(bench) {
  writeSuite(bench, "slow", 12, "append 5 500");
  const run = (jobs) => secondsToPass(bench, [...bench.sideeye, "explore", "slow", "--jobs", jobs], 1), rounds = [];
  for (let round = 0; round < 3; round++) rounds.push({ one: await run("1"), two: await run("2") });
  const { one, two } = medianBy(rounds, ({ one, two }) => two / one);
  yield speedUpRow("12 defines of a 0.5 s program, --jobs 2", two, one);
}
