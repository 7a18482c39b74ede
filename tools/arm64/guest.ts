// Runs inside the guest, as an ordinary user. Toys share this one process, because starting Deno there takes seconds.
import { type EmbeddedParts, useEmbeddedParts } from "../../ffi/native_parts.ts";
import { explore } from "../../mod.ts";
import { type Job, type JobResult, type Message, MESSAGE_PREFIX, PAYLOAD, type ToyExploration } from "./protocol.ts";

function say(message: Message): void {
  console.log(MESSAGE_PREFIX + JSON.stringify(message));
}

async function runScript(script: string, cwd: string): Promise<JobResult> {
  const { code, stdout, stderr } = await new Deno.Command("sh", { args: ["-ec", script], cwd }).output();
  const [json, text] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (!json.startsWith("{")) return { error: `No report, and status ${code}: ${json}${text}` };
  return { outcome: { report: JSON.parse(json), status: code } };
}

/** Lays out what tests/programs/program.h promises. */
async function exploreToy(toy: ToyExploration, cwd: string): Promise<JobResult> {
  const { program, args, setup, options, isProbed } = toy, path = `${cwd}/${program}`;
  for (const folder of ["state", "outside"]) Deno.mkdirSync(`${cwd}/${folder}`);
  Deno.writeTextFileSync(`${cwd}/state/a`, "old\n");
  if (isProbed && !(await new Deno.Command(path, { args: ["probe"], cwd }).output()).success) {
    return { skipped: "an ordinary user cannot run it here" };
  }
  let calls: string[] | undefined;
  const report = await explore({
    state: `${cwd}/state`,
    cwd,
    setup: ["sh", "-ec", `rm -rf outside fresh; mkdir outside; ${setup}`],
    operation: [path, ...args],
    marker: "EXIT-SUCCESS",
  }, {
    ...options,
    work: `${cwd}/../work`,
    timeout: 120,
    allowUnverified: true,
    onWorlds: (map) => calls = map.calls.map(({ op }) => op),
  });
  return { outcome: { report, calls } };
}

function perform({ programs, action }: Job): Promise<JobResult> {
  const cwd = `${Deno.makeTempDirSync()}/project`;
  Deno.mkdirSync(cwd);
  for (const [name, file] of Object.entries(programs)) Deno.copyFileSync(`${PAYLOAD}/${file}`, `${cwd}/${name}`);
  return typeof action === "string" ? runScript(action, cwd) : exploreToy(action, cwd);
}

const jobs: Job[] = JSON.parse(Deno.readTextFileSync(`${PAYLOAD}/jobs.json`));
const parts: EmbeddedParts = JSON.parse(Deno.readTextFileSync(`${PAYLOAD}/parts.json`));
useEmbeddedParts(parts);

say({ kind: "started", arch: Deno.build.arch, kernel: Deno.osRelease(), deno: Deno.version.deno, uid: Deno.uid() });
for (const [index, job] of jobs.entries()) {
  const start = performance.now();
  const result = await perform(job).catch((error: Error) => ({ error: error.stack ?? String(error) }));
  say({ kind: "result", job: index, seconds: (performance.now() - start) / 1000, result });
}
say({ kind: "finished" });
Deno.exit();
