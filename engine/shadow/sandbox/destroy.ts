// Ends sandboxes. Each has a directory named after its id, made before anything starts and removed last.
import { orAbsent, orUndefined } from "../../support/fallible.ts";
import { baseName } from "../../support/paths.ts";
import { causeOf } from "../../support/refusal.ts";
import { familyOf, type HostProcess, processAt } from "./processes.ts";

const PATIENCE_MS = 10_000;
const ID = /^sandbox-[0-9a-f]{32}$/;

export function newId(): string {
  return `sandbox-${crypto.randomUUID().replaceAll("-", "")}`;
}

/** After a SIGKILL of Sideeye: ends whatever `control` records, and returns what could not be removed. */
export async function destroySandboxes(control: string): Promise<string[]> {
  const names = orAbsent(() => Array.from(Deno.readDirSync(control), ({ name }) => name)) ?? [];
  return (await Promise.all(names.filter((name) => ID.test(name)).map((id) => destroy(`${control}/${id}`)))).flat();
}

/** Notes the sandbox's processes as they are now, because one that has begun to exit no longer shows its arguments. */
export function recordProcesses(directory: string, launcher: number): void {
  const marks = familyOf(({ pid }) => pid === launcher).map((process) => `${markOf(process)}\n`);
  Deno.writeTextFileSync(`${directory}/processes`, marks.join(""), { append: true });
}

/** Never trusts a pid alone, which another process may have by now. That also rules out `runsc delete`. */
export async function destroy(directory: string): Promise<string[]> {
  const id = baseName(directory), deadline = Date.now() + PATIENCE_MS;
  const marks = new Set(orAbsent(() => Deno.readTextFileSync(`${directory}/processes`))?.split("\n"));
  const isOurs = (process: HostProcess): boolean =>
    marks.has(markOf(process)) ||
    process.argv.at(-1) === id && /^(runsc|bwrap|setpriv|exe$)/.test(baseName(process.argv[0]));
  for (let left; (left = familyOf(isOurs)).length;) {
    if (Date.now() > deadline) return left.map(({ pid }) => `process ${pid} of the sandbox in "${directory}"`);
    for (const process of left) {
      marks.add(markOf(process));
      kill(process);
    }
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  try {
    orAbsent(() => Deno.removeSync(directory, { recursive: true }));
    return [];
  } catch (error) {
    return [`"${directory}": ${causeOf(error)}`];
  }
}

let boot: string | undefined;

/** No other process ever has the same mark. */
function markOf({ pid, started }: HostProcess): string {
  boot ??= Deno.readTextFileSync("/proc/sys/kernel/random/boot_id").trim();
  return `${boot} ${pid} ${started}`;
}

function kill({ pid, started }: HostProcess): void {
  // Where this fails, it has ended, or it will be reported as left.
  if (processAt(pid)?.started === started) orUndefined(() => Deno.kill(pid, "SIGKILL"));
}
