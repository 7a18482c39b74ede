// Keeps a process's regions true to what its mmap, mprotect and mremap calls did.
import { Errno, tolerating } from "../../../ffi/errno.ts";
import { readAll } from "../../../ffi/files.ts";
import type { Range } from "../../journal/tree/content.ts";
import { type MadeSyscall, nameOf } from "./memory_calls.ts";
import type { TrappedSpace } from "./trapped_space.ts";

const MREMAP_FIXED = 2, MREMAP_DONTUNMAP = 4;

/** At the exit of any call. One that fails may still have done a part of its work. */
export function followMove(space: TrappedSpace, tid: number, call: MadeSyscall, result: number): void {
  const { regions } = space, [address, size, third, flags] = call.arguments, name = nameOf(call);
  const old = space.pagesOf([address, address + size]);
  if (name.endsWith("mprotect") && (result >= 0 || result === -Errno.ENOMEM)) {
    // It goes upwards, and stops at the first address that is not mapped.
    const [[end] = [old[1]]] = result < 0 ? gapsIn(tid, old) : [];
    for (const region of regions.within([address, end])) regions.add({ ...region, access: third, isReleased: false });
  } else if (name === "mmap" && result >= 0) regions.remove(space.pagesOf([result, result + size]));
  else if (name === "mremap" && result < 0) {
    // Its target is unmapped before all is checked.
    if (flags & MREMAP_FIXED) { for (const gap of gapsIn(tid, [0, Infinity])) regions.remove(gap); }
  } else if (name === "mremap") {
    const [from, to] = space.pagesOf([result, result + third]), shift = from - address;
    // Without an old size, it maps the same pages a second time.
    const source: Range = [address, Math.max(address + 1, Math.min(old[1], to - shift))];
    const moved = regions.within(source);
    if (!(flags & MREMAP_DONTUNMAP)) regions.remove(old);
    regions.remove([from, to]);
    for (const region of moved) {
      regions.add({ ...region, from: region.from + shift, to: region.to === source[1] ? to : region.to + shift });
    }
  }
}

/** The parts of a range where nothing is mapped. */
function gapsIn(tid: number, [from, to]: Range): Range[] {
  const gaps: Range[] = [];
  let at = from;
  for (const line of tolerating(() => readAll(`/proc/${tid}/maps`))?.matchAll(/^(\w+)-(\w+) /gm) ?? []) {
    const start = Math.min(to, parseInt(line[1], 16));
    if (at < start) gaps.push([at, start]);
    at = Math.max(at, parseInt(line[2], 16));
  }
  return gaps;
}
