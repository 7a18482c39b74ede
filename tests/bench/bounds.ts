// Runs close to each limit, with every output asked for and the memory capped: what each takes, and how large each is.
import { resultOf } from "../../cli/mcp/result.ts";
import { LIMITS } from "../../engine/support/limits.ts";
import { capture, ROOT } from "../../tools/task.ts";
import { duration } from "./bench.ts";

const CAP = 2e9;
const FILES = { json: "report.json", html: "page.html", junit: "junit.xml", sarif: "log.sarif" };
const MEBIBYTE = 2 ** 20;

const near = (limit) => Math.floor(limit * 0.99);
const shell = (script) => JSON.stringify(["sh", "-c", script]);

/** `prepare` fills the state, and `config` continues the define's table. */
const RUNS = {
  "calls": { operation: `./workload append ${near(LIMITS.calls)}`, verdict: "PASS" },
  "failures": { operation: `./bounds flip ${near(LIMITS.calls)}` },
  "names": { prepare: `./workload populate ${near(LIMITS.entries)}`, operation: "./bounds flip 2" },
  "failing-files": { prepare: "./bounds files 50000 old", operation: "./bounds files 50000" },
  "depth": { prepare: "./bounds deep 200 old", operation: "./bounds deep 200" },
  "stores": { operation: `./bounds flip-mapped ${near(LIMITS.stores)}` },
  // Under posix, each 512 bytes are an atom of data and one of size.
  "atoms": {
    operation: `./bounds replace ${near(LIMITS.atoms / 2 * 512 / MEBIBYTE)}`,
    flags: ["--power-loss", "posix"],
  },
  "faults": { operation: "./bounds flip 4000", flags: ["--fault", "all", "--rival", "./bounds flip 2"] },
  "output": {
    operation: `./bounds print ${near(LIMITS.outputBytes / MEBIBYTE)}`,
    config: `check = ${shell('cat "$SIDEEYE_OUTPUT"; grep -qi first state/log')}`,
  },
  "server-log": {
    operation: "./bounds flip 2",
    config: `check = ${shell("grep -qi first state/log")}\n` +
      `[server]\ncommand = ["./bounds", "serve", "256"]\nready = ["rm", "ready"]`,
  },
  // These two limits take up to 48 GiB of disk. Sizes beyond the cap show as well that no bytes stay in memory.
  "state-bytes": { prepare: "./workload fill 2560", operation: "./workload overwrite 100" },
  "written-bytes": { operation: "./bounds replace 2560", verdict: "PASS" },
};

/**
 * RLIMIT_DATA needs no root, and V8 cannot start under a like limit on address space. It also counts the memory that an
 * idle Deno reserves and never touches, so that much is added.
 */
async function cappingWords() {
  const status = await capture([Deno.execPath(), "eval", 'console.log(Deno.readTextFileSync("/proc/self/status"))']);
  const [reserved, used] = ["VmData", "VmRSS"].map((field) => 1024 * status.match(`${field}:\\s*(\\d+)`)[1]);
  return ["prlimit", `--data=${CAP + reserved - used}`, "--core=0"];
}

async function* measure(bench, name, { prepare, operation, config = "", flags = [], verdict = "FAIL" }) {
  const { directory: cwd } = bench, read = (file) => Deno.readTextFileSync(`${cwd}/${file}`);
  await capture(["cc", "-O2", "-Wall", "-Wextra", "-Werror", `${ROOT}/tests/bench/bounds.c`, "-o", "bounds"], { cwd });
  await capture(["rm", "-rf", "work", "summary.md", "case.json", ...Object.values(FILES)], { cwd });
  await bench.freshState();
  if (prepare) await capture(prepare.split(" "), { cwd });
  Deno.writeTextFileSync(
    `${cwd}/bounds.toml`,
    `[world]\nstate = "state"\n[define]\ncwd = "."\noperation = ${JSON.stringify(operation.split(" "))}\n${config}\n`,
  );
  const capping = await cappingWords();
  const sideeye = (output, ...words) =>
    bench.measure([
      ...["sh", "-c", `GITHUB_STEP_SUMMARY=summary.md exec "$@" > ${output}`, "sh"],
      ...[...capping, ...bench.sideeye, ...words],
    ]);
  const { seconds, mebibytes, status } = await sideeye(
    "text",
    ...["explore", "--config", "bounds.toml", "--work", "work", "--save-case", "case.json", "--timeout", "3600"],
    ...[...flags, ...Object.entries(FILES).flatMap(([flag, file]) => [`--${flag}`, file])],
  );
  const row = (outcome, sizes) => [
    `${name}: ${operation}`,
    `${duration(seconds)}, ${mebibytes.toFixed(0)} MiB`,
    sizes,
    "",
    `${verdict} in 2 GB: ${outcome}`,
    "",
  ];
  if (status !== (verdict === "PASS" ? 0 : 1)) {
    return yield row(`MISSED, with status ${status}`, read("text").split("\n", 2).join(" ").slice(0, 300));
  }
  const outputs = { text: "text", ...FILES, summary: "summary.md" }, report = JSON.parse(read(FILES.json));
  if (verdict === "FAIL") {
    await sideeye("evidence.md", "evidence", report.case);
    Object.assign(outputs, { "case": "case.json", "evidence": report.evidence, "Markdown": "evidence.md" });
  }
  const sizes = [
    ...Object.entries(outputs).map(([what, file]) => [what, Deno.statSync(file.replace(/^(?!\/)/, `${cwd}/`)).size]),
    ["MCP", new Blob([JSON.stringify(resultOf(report, "sideeye_explore_config", {}))]).size],
  ];
  yield row("met", `KiB: ${sizes.map(([what, size]) => `${what} ${Math.ceil(size / 1024)}`).join(", ")}`);
}

export const BOUNDS = Object.fromEntries(
  Object.entries(RUNS).map(([name, run]) => [`bounds-${name}`, (bench) => measure(bench, name, run)]),
);
