// Assembles the filter that stops only the calls that can change a file.
import { type FilterTest, NATIVE_SYSCALLS, type Syscall, type Verdict, X32_BIT } from "./syscalls.ts";

type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];

const LOAD = 0x20, IF_EQUAL = 0x15, IF_ANY_BIT = 0x45, RETURN = 0x06;
/** Offsets in struct seccomp_data. */
const NUMBER = 0, ABI = 4, ARGUMENTS = 16;
const NATIVE_ABI = { x86_64: 0xc000003e, aarch64: 0xc00000b7 }[Deno.build.arch];
/** SECCOMP_RET_TRACE, SECCOMP_RET_ALLOW, and SECCOMP_RET_ERRNO with no error. */
const RESULTS: Record<Verdict, number> = { stop: 0x7ff00000, allow: 0x7fff0000, pretend: 0x00050000 };

const load = (offset: number): Instruction => [LOAD, 0, 0, offset];
const decide = (verdict: Verdict): Instruction => [RETURN, 0, 0, RESULTS[verdict]];

function assembleTest(test: FilterTest): Instruction[] {
  const jump: Instruction = "anyOf" in test
    ? [IF_ANY_BIT, 0, 1, test.anyOf]
    : "is" in test
    ? [IF_EQUAL, 0, 1, test.is]
    : [IF_EQUAL, 1, 0, test.isNot];
  return [load(ARGUMENTS + 8 * test.argument), jump, decide(test.then)];
}

/** `syscalls` are by number. A call through a foreign ABI cannot be read, and gets `ifForeign`. */
export function seccompFilter(
  syscalls: ReadonlyMap<number, Pick<Syscall, "filter">> = NATIVE_SYSCALLS,
  ifForeign: Verdict = "stop",
): Uint8Array {
  const program: Instruction[] = [
    load(ABI),
    [IF_EQUAL, 1, 0, NATIVE_ABI],
    decide(ifForeign),
    load(NUMBER),
    [IF_ANY_BIT, 0, 1, X32_BIT],
    decide(ifForeign),
  ];
  for (const [number, { filter }] of syscalls) {
    const body = filter ? [...filter.flatMap(assembleTest), decide("allow")] : [decide("stop")];
    program.push([IF_EQUAL, 0, body.length, number], ...body);
  }
  program.push(decide("allow"));
  const words = program.flatMap(([code, ifTrue, ifFalse, operand]) => [code | ifTrue << 16 | ifFalse << 24, operand]);
  return new Uint8Array(Uint32Array.from(words).buffer);
}
