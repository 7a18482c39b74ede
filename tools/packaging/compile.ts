// One executable, from the bundle.
import { V8_FLAGS } from "../../cli/support/launcher.ts";
import { capture, inTemporaryDirectory, placeExecutable, TaskError } from "../task.ts";
import { bundle } from "./bundle.ts";
import type { Target } from "./targets.ts";
import { OFFLINE_DENO, toolPath } from "./toolchain.ts";

/** `sideeye version` prints it, and `release` looks for it in an executable's bytes. */
export const PACKAGING_CHECK = "a packaging check on an old Deno, not for release";

const COMPILE = ["compile", "--no-check", "--no-config", "--no-lock", "-A", V8_FLAGS];

export class RuntimeDownloadError extends TaskError {}

/** Without `target`, the C is built for this machine with its own compiler. */
export function compile(output: string, target: Target | undefined): Promise<void> {
  return inTemporaryDirectory(async (staging) => {
    await bundle(`${staging}/sideeye.js`, { target });
    try {
      const flags = [...COMPILE, ...target ? ["--target", target.triple] : [], "--output", "sideeye"];
      await capture([Deno.execPath(), ...flags, "sideeye.js"], { cwd: staging });
    } catch (error) {
      if (!(error instanceof TaskError) || !/Setting up base binary|denort/.test(error.message)) throw error;
      const cause = error.message.split("\n").at(-1)!.replace(/^\s*\d+: /, "");
      throw new RuntimeDownloadError(`"deno compile" could not download its runtime (${cause})`);
    }
    placeExecutable(output, Deno.readFileSync(`${staging}/sideeye`));
  });
}

export async function compileOffline(output: string, target: Target): Promise<void> {
  if (target.triple !== Deno.build.target) throw new TaskError("--offline builds only for this machine: drop --target");
  const deno = await toolPath(OFFLINE_DENO);
  await inTemporaryDirectory(async (staging) => {
    await bundle(`${staging}/sideeye.js`, { target, remark: PACKAGING_CHECK });
    const env = {
      DENORT_BIN: deno,
      DENO_TLS_CA_STORE: "system",
      DENO_DIR: `${staging}/cache`,
      DENO_NO_UPDATE_CHECK: "1",
    };
    await capture([deno, ...COMPILE, "--unstable-ffi", "--output", "sideeye", "sideeye.js"], { cwd: staging, env });
    placeExecutable(output, Deno.readFileSync(`${staging}/sideeye`));
  });
}
