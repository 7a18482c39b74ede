import { TaskError } from "../task.ts";

export interface Target {
  /** As `deno compile` names it. */
  triple: string;
  arch: "x86_64" | "aarch64";
  os: "linux" | "darwin";
  /** As archives name it. */
  name: string;
  /** As `zig cc` names it, with the oldest C library that it runs on. */
  zig: string;
}

export const TARGETS: Target[] = [
  {
    triple: "x86_64-unknown-linux-gnu",
    arch: "x86_64",
    os: "linux",
    name: "x86_64-linux",
    zig: "x86_64-linux-gnu.2.28",
  },
  {
    triple: "aarch64-unknown-linux-gnu",
    arch: "aarch64",
    os: "linux",
    name: "aarch64-linux",
    zig: "aarch64-linux-gnu.2.28",
  },
  { triple: "aarch64-apple-darwin", arch: "aarch64", os: "darwin", name: "aarch64-macos", zig: "aarch64-macos.12.0" },
];

export function targetNamed(name: string = Deno.build.target): Target {
  const target = TARGETS.find((target) => name === target.triple || name === target.name);
  if (target) return target;
  throw new TaskError(`Sideeye has no target "${name}": use one of ${TARGETS.map((target) => target.name).join(", ")}`);
}

/** Reads the target from an executable's header. */
export function targetOf(executable: Uint8Array): Target | undefined {
  if (executable.length < 20) return undefined;
  const header = new DataView(executable.buffer, executable.byteOffset), magic = header.getUint32(0, true);
  const ELF = 0x464c457f, MACH_O = 0xfeedfacf;
  const machines: Record<string, string> = {
    [`${ELF}:62`]: "x86_64-linux",
    [`${ELF}:183`]: "aarch64-linux",
    [`${MACH_O}:12`]: "aarch64-macos",
  };
  return TARGETS.find(({ name }) => name === machines[`${magic}:${header.getUint16(magic === ELF ? 18 : 4, true)}`]);
}
