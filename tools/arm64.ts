// `deno task test:arm64 [WORDS]`: runs the aarch64 bundle on an emulated arm64 Linux, since qemu-user has no ptrace.
import { OBSERVE_MODES } from "../engine/define/settings.ts";
import type { Check } from "./arm64/check.ts";
import { COMMAND_CHECKS } from "./arm64/command_checks.ts";
import { arm64Deno, debianSystem } from "./arm64/downloads.ts";
import { packInitramfs } from "./arm64/initramfs.ts";
import { boot } from "./arm64/machine.ts";
import { requirePrograms } from "./arm64/prerequisites.ts";
import { STORE_CHECKS } from "./arm64/store_checks.ts";
import { Tally } from "./arm64/tally.ts";
import { toyChecks } from "./arm64/toy_checks.ts";
import { inTemporaryDirectory, runTask, TaskError } from "./task.ts";

const USAGE = "test:arm64 [--all-modes] [--timeout SECONDS] [WORDS IN A CHECK'S NAME…]";
const options = {
  /** Runs the toy programs under every --observe mode, not only the default. It doubles the time. */
  "all-modes": { type: "boolean", default: false },
  timeout: { type: "string", default: "1800" },
} as const;

function checksNamed(words: string[], inAllModes: boolean): Check[] {
  const checks = [...COMMAND_CHECKS, ...STORE_CHECKS, ...toyChecks(inAllModes ? OBSERVE_MODES : ["syscalls"])].filter((
    { name },
  ) => !words.length || words.some((word) => name.includes(word)));
  if (!checks.length) throw new TaskError(`No check has "${words.join('" or "')}" in its name`);
  return checks;
}

await runTask(USAGE, { options, allowPositionals: true }, async ({ values, positionals }) => {
  const seconds = Number(values.timeout), checks = checksNamed(positionals, values["all-modes"]);
  if (!(seconds > 0 && seconds <= 86_400)) {
    throw new TaskError(`--timeout takes a number of seconds, up to a day, not "${values.timeout}"`);
  }
  requirePrograms();
  const system = await debianSystem(), deno = await arm64Deno();
  await inTemporaryDirectory(async (staging) => {
    console.error("Cross-compiling the bundle and the test programs");
    const initramfs = await packInitramfs(staging, { userland: system.userland, deno, checks });
    const tally = new Tally(checks);
    const ending = await boot({ kernel: system.kernel, initramfs, seconds }, (message) => tally.hear(message));
    Deno.exitCode = tally.close(ending) ? 0 : 1;
  });
});
