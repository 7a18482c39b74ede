// What a define assumes about its surroundings. It is verified, never applied.
import { type Bytes, fromText, toText } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, readAll, stat } from "../../ffi/files.ts";
import { variableOf } from "../support/environment.ts";
import { baseName, resolve } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import type { Define } from "./define.ts";

type Kind = "env" | "preload" | "pythonpath";
/** Where Sideeye finds what the commands see at a path. */
type Locate = (path: Bytes) => Bytes;

/** Each returns what is amiss, if anything. */
const VERIFIERS: Record<
  Kind,
  (wanted: string, environment: readonly Bytes[], cwd: string, locate: Locate) => string | undefined
> = {
  env(wanted, environment) {
    const [name] = wanted.split("="), value = variableOf(environment, fromText(name));
    if (value === undefined) return `${name} is not set`;
    if (wanted !== name && `${name}=${toText(value)}` !== wanted) return `${name} has another value`;
  },
  preload(wanted) {
    const listed = toText(tolerating(() => readAll("/etc/ld.so.preload")) ?? "").replace(/#.*/g, "").split(/[\s:]+/);
    if (!listed.some((path) => path === wanted || baseName(path).startsWith(wanted))) {
      return "/etc/ld.so.preload does not list it";
    }
  },
  pythonpath(wanted, environment, cwd, locate) {
    const directories = toText(variableOf(environment, "PYTHONPATH") ?? "").split(":").filter(Boolean);
    const isThere = (directory: string): boolean =>
      tolerating(() => stat(BY_PATH, locate(fromText(resolve(cwd, directory, wanted))), true)) !== undefined;
    if (!directories.some(isThere)) return "no directory on PYTHONPATH holds it";
  },
};

export function verifyApparatus(
  define: Define,
  environment: readonly Bytes[],
  kinds: Kind[],
  locate: Locate = (path) => path,
): void {
  for (const entry of define.apparatus) {
    const kind = kinds.find((kind) => entry.startsWith(`${kind}:`));
    const miss = kind && VERIFIERS[kind](entry.slice(kind.length + 1), environment, define.cwd, locate);
    if (!miss) continue;
    throw new Refusal(
      "environment",
      `The define assumes "${entry}", but ${miss}`,
      kind === "env"
        ? "Set it in the define's env, or before you start Sideeye, which verifies apparatus and never applies it."
        : "Provide it before you start Sideeye, which verifies apparatus and never applies it.",
    );
  }
}
