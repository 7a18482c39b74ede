// Each program here empties state/a and then writes it, so the report's window lies between those two calls.
import assert from "node:assert/strict";
import { assertVerdict } from "../../support/scratch.ts";

export const OBSERVERS = ["syscalls", "supervised", "wrappers"];

export const C_HEADERS = ["dlfcn", "fcntl", "pthread", "signal", "stdio", "stdlib", "sys/wait", "unistd"]
  .map((name) => `#include <${name}.h>\n`).join("");

/** Defines save(), which keeps its frame at any level of optimisation. */
export const SAVE = `${C_HEADERS}
  __attribute__((noinline)) int save(void) {
    int fd = open("state/a", O_WRONLY | O_TRUNC); // OPEN
    long written = write(fd, "new\\n", 4); // WRITE
    return written != 4;
  }`;

export const SAVING_PROGRAM = `${SAVE}
  int main(void) {
    return save() ? 7 : 0; // MAIN
  }`;

/** Resolves to the sites of the two calls around the first failing world. */
export async function sitesOf(s, operation, observe = "syscalls") {
  s.write({ "state/a": "old\n" });
  const report = await s.explore({ operation }, { observe });
  assertVerdict(report, "FAIL");
  return [report.earliest.after.call_site, report.earliest.before.call_site];
}

/** Asserts that a site is the line of `file` that ends in the comment `label`. */
export function assertAt(s, site, file, label, name) {
  const line = s.read(file).split("\n").findIndex((text) => text.endsWith(`// ${label}`)) + 1;
  assert.deepEqual([site.file, site.line], [s.path(file), line], JSON.stringify(site));
  if (name instanceof RegExp) assert.match(site.function ?? "", name);
  else assert.equal(site.function, name);
}

export function assertInSave(s, [opening, writing], file) {
  assertAt(s, opening, file, "OPEN", "save");
  assertAt(s, writing, file, "WRITE", "save");
}

export function assertNowhere(site) {
  assert.deepEqual(Object.keys(site).sort(), ["call", "pid", "process"], JSON.stringify(site));
}
