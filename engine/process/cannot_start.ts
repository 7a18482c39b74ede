// Says why a command did not start.
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { Errno, errorText, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, closing, Open, open, read, stat } from "../../ffi/files.ts";
import { variableOf } from "../support/environment.ts";
import { join } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import type { Launch } from "./keeper.ts";

export function cannotStart(
  { role, argv: [program], cwd, environment }: Launch,
  step: "cwd" | "exec",
  errno: number,
): Refusal {
  const refusal = (cause: string, nextStep: string): Refusal =>
    new Refusal("environment", `The ${role} cannot start: ${cause}`, nextStep);
  if (step === "cwd") {
    return refusal(`cannot enter "${cwd}" (${errorText(errno)})`, "Create that directory, or correct cwd.");
  }
  // A closed directory on PATH makes the search fail with EACCES, so the error does not tell whether the program exists.
  const path = program.includes("/") ? fromText(program) : findOnPath(fromText(program), environment);
  if (path === undefined) {
    return refusal(`"${program}" is not on PATH`, `Install it, or give its path (for a file here, "./${program}").`);
  }
  if (errno === Errno.EACCES) {
    return refusal(
      `"${program}" is not executable`,
      "Make it executable with chmod +x, or run it through its interpreter.",
    );
  }
  if (errno !== Errno.ENOENT) {
    return refusal(`"${program}": ${errorText(errno)}`, `Check that the ${role} runs by hand.`);
  }
  const firstLine = tolerating(() => closing(open(BY_PATH, path, Open.READ | Open.FOLLOW), readStart));
  if (firstLine === undefined) return refusal(`"${program}" does not exist`, "Correct its path, or build it first.");
  return refusal(
    `the interpreter that "${program}" names does not exist`,
    firstLine.endsWith("\r") ? "Save the script with LF line endings, not CRLF." : "Correct its #! line.",
  );
}

function readStart(fd: number): string {
  const start = new Uint8Array(256);
  return new TextDecoder().decode(start.subarray(0, read(fd, start, 0))).split("\n")[0];
}

function findOnPath(name: Bytes, environment: readonly Bytes[]): Bytes | undefined {
  const candidates = (variableOf(environment, "PATH") ?? "/bin:/usr/bin").split(":").map((directory) =>
    join(directory, name)
  );
  return candidates.find((path) => tolerating(() => stat(BY_PATH, path, true)));
}
