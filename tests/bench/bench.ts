// Runs commands in a scratch directory, and times them.
import { capture, TaskError } from "../../tools/task.ts";

const RERUN_PATIENCE_SECONDS = 20;
const TIMED_OUT = 124;

export class Bench {
  /** `directory` holds Sideeye as `installLauncher` leaves it, and the compiled workload. */
  constructor(directory) {
    this.directory = directory;
    this.deno = [`${directory}/lib/sideeye/deno`, "run", "-A", "--no-config"];
    this.sideeye = [`${directory}/bin/sideeye`];
  }

  /** A state that holds a one-line log, and whatever the workload makes of `words`. */
  async freshState(...words) {
    await capture(["rm", "-rf", "state"], { cwd: this.directory });
    Deno.mkdirSync(`${this.directory}/state`);
    Deno.writeTextFileSync(`${this.directory}/state/log`, "first\n");
    if (words.length) await capture(["./workload", ...words.map(String)], { cwd: this.directory });
    await capture(["sync", "-f", this.directory]);
  }

  /** Resolves to { seconds, mebibytes, status }: the mean of `times` runs, and the last one's peak memory and status. */
  async measure(argv, times = 1) {
    // What other programs left in Deno's cache can add a fifth to each of its starts.
    const env = {
      XDG_STATE_HOME: `${this.directory}/backups`,
      TMPDIR: this.directory,
      DENO_DIR: `${this.directory}/deno`,
    };
    await capture(["./workload", "measure", String(times), ...argv], { cwd: this.directory, env });
    const [seconds, kibibytes, status] = Deno.readTextFileSync(`${this.directory}/measured`).split(" ").map(Number);
    return { seconds, mebibytes: kibibytes / 1024, status };
  }

  /** The seconds that `cp -a` of the state takes. Removing the copy is not counted. */
  async copyState() {
    const { seconds } = await this.measure(["cp", "-a", "state", "copy"]);
    await capture(["rm", "-rf", "copy"], { cwd: this.directory });
    return seconds;
  }

  /** The run with the median time. */
  async median(rounds, once) {
    const results = [];
    for (let round = 0; round < rounds; round++) results.push(await once());
    return results.sort((a, b) => a.seconds - b.seconds)[rounds >> 1];
  }

  /** Runs the workload by itself, or under `prefix`, each time on a fresh small state. */
  bare(workload, prefix = [], rounds = 3) {
    return this.median(rounds, async () => {
      await this.freshState();
      const result = await this.measure([...prefix, "./workload", ...workload.split(" ")]);
      if (result.status) {
        throw new TaskError(`"${[...prefix, workload].join(" ")}" exited with status ${result.status}`);
      }
      return result;
    });
  }

  /**
   * Explores the state as it is. A figure counts only with the right verdict and number of worlds. `isCached` puts
   * all its files in the page cache first, or none.
   */
  explore(workload, { flags = [], verdict = "PASS", points, rounds = 3, isCached }) {
    return this.median(rounds, async () => {
      if (isCached !== undefined) await capture(["./workload", "cache", String(+isCached)], { cwd: this.directory });
      const result = await this.measure(this.#exploring(workload, flags));
      const report = JSON.parse(Deno.readTextFileSync(`${this.directory}/report.json`));
      const hasAllWorlds = report.crash_model !== "process-kill"
        ? report.crash_points === points
        : report.explored === points + 1;
      if (report.verdict === verdict && hasAllWorlds) return { ...result, report };
      throw new TaskError(`"${workload}" gave ${report.verdict} in ${report.explored} worlds: ${report.message ?? ""}`);
    });
  }

  /** The time under `--strategy rerun`, as text. */
  async rerun(workload, flags = []) {
    const argv = [
      "timeout",
      String(RERUN_PATIENCE_SECONDS),
      ...this.#exploring(workload, [...flags, "--strategy", "rerun"]),
    ];
    const { seconds, status } = await this.measure(argv);
    return status === TIMED_OUT ? `> ${RERUN_PATIENCE_SECONDS} s` : duration(seconds);
  }

  #exploring(workload, flags) {
    return [
      ...this.sideeye,
      "explore",
      "--state",
      "state",
      "--operation",
      `./workload ${workload}`,
      "--json",
      "report.json",
      ...flags,
    ];
  }
}

export const times = (ratio) => `${ratio.toFixed(2)}x`;
export const atMost = (ratio, bound) => `<= ${bound}x: ${ratio <= bound ? "met" : "MISSED"}`;

export function ratioRow(what, own, other, otherName, bound, rerun = "") {
  const ratio = own / other;
  return [
    what,
    duration(own),
    `${duration(other)} ${otherName}`,
    times(ratio),
    bound ? atMost(ratio, bound) : "",
    rerun,
  ];
}

export function duration(seconds) {
  return seconds < 0.001
    ? `${(seconds * 1e6).toFixed(0)} µs`
    : seconds < 0.01
    ? `${(seconds * 1e3).toFixed(2)} ms`
    : seconds < 1
    ? `${(seconds * 1e3).toFixed(0)} ms`
    : `${seconds.toFixed(1)} s`;
}

export function speedUpRow(what, own, ofOneJob) {
  const speedUp = ofOneJob / own, target = `>= 1.7x: ${speedUp >= 1.7 ? "met" : "MISSED"}`;
  return [what, duration(own), `${duration(ofOneJob)} one job`, `${times(speedUp)} faster`, target, ""];
}
