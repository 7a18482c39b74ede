// An audit for a client. The tests cannot have this process's streams, which carry its messages.
import { audit } from "../../engine/api/audit/audit.ts";
import type { Options } from "../../engine/api/options.ts";
import type { Audit } from "../../engine/report/audit_schema.ts";
import { baselinePath, directoryPath } from "./confine.ts";
import type { Arguments } from "./parameters.ts";
import type { Settings } from "./settings.ts";

/** `command_output` is the end of what the tests printed, where they failed. */
export type AuditDocument = Audit & { command_output?: string };

const TAIL_BYTES = 2048;

export async function auditFor(args: Arguments, settings: Settings, options: Options): Promise<AuditDocument> {
  const baseline = args.baseline && baselinePath(args.baseline, settings);
  Deno.chdir(directoryPath(args.cwd, settings));
  options.onProgress?.({ phase: "recording" });
  const outputPath = Deno.makeTempFileSync({ prefix: "sideeye-tests-" });
  try {
    const { environment, signal } = options;
    const found = await audit(args.command, { powerLoss: args.power_loss, baseline, environment, signal, outputPath });
    return found.command_exit_code === 0 ? found : { ...found, command_output: tailOf(outputPath) || undefined };
  } finally {
    Deno.removeSync(outputPath);
  }
}

function tailOf(path: string): string {
  const file = Deno.openSync(path), tail = new Uint8Array(TAIL_BYTES);
  try {
    file.seekSync(Math.max(0, file.statSync().size - TAIL_BYTES), Deno.SeekMode.Start);
    return new TextDecoder().decode(tail.subarray(0, file.readSync(tail) ?? 0));
  } finally {
    file.close();
  }
}
