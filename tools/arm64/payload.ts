// Everything of Sideeye's that the guest runs, built for aarch64.
import { baseName } from "../../engine/support/paths.ts";
import { bundle } from "../packaging/bundle.ts";
import { embeddedPartsFor } from "../packaging/parts.ts";
import { targetNamed } from "../packaging/targets.ts";
import { crossCompiler } from "../packaging/toolchain.ts";
import { capture, ROOT } from "../task.ts";
import type { Check, Program } from "./check.ts";
import type { Job } from "./protocol.ts";

const TARGET = targetNamed("aarch64-linux");

export async function buildPayload(directory: string, checks: Check[]): Promise<void> {
  await bundle(`${directory}/sideeye.js`, { target: TARGET });
  const flags = ["--quiet", "--frozen", "--output", `${directory}/guest.js`];
  await capture([Deno.execPath(), "bundle", ...flags, "tools/arm64/guest.ts"], { cwd: ROOT });
  // The guest has no compiler, so the library there gets its native parts as a bundle does.
  Deno.writeTextFileSync(`${directory}/parts.json`, JSON.stringify(await embeddedPartsFor(TARGET)));

  const programs = new Map<string, Program>();
  const jobs = checks.map(({ program, action }): Job => {
    if (!program) return { programs: {}, action };
    const name = baseName(program.source).replace(/\.c$/, ""), file = [name, ...program.flags].join("");
    programs.set(file, program);
    return { programs: { [name]: file }, action };
  });
  Deno.writeTextFileSync(`${directory}/jobs.json`, JSON.stringify(jobs));
  const queue = programs.entries();
  await Promise.all(Array.from({ length: navigator.hardwareConcurrency }, async () => {
    for (const [file, program] of queue) await compile(program, `${directory}/${file}`);
  }));
}

async function compile({ source, flags }: Program, output: string): Promise<void> {
  // The programs use functions newer than the glibc that Sideeye is built for, and zig links only musl statically.
  const zig = flags.includes("-static") ? "aarch64-linux-musl" : "aarch64-linux-gnu.2.36";
  await capture([...await crossCompiler({ ...TARGET, zig }), "-pthread", source, ...flags, "-o", output], {
    cwd: ROOT,
  });
}
