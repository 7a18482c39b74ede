// Generates programs for interpreter.c. Names are few, so that operations keep meeting the same files.
import * as fc from "fast-check";

const weighted = (...choices) => fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const under = (top, names) => fc.constantFrom(...names.split(" ").map((name) => `${top}/${name}`));
const upTo = (max) => fc.nat({ max });

const file = weighted(
  [6, under("state", "a b c d/a d/b db")],
  [2, under("state", "l e/a d/e/a l/a db-journal db-wal db-shm")],
  [2, under("outside", "a b d/a d/b")],
);
const directory = weighted([3, under("state", "d e d/e")], [1, under("outside", "d e")]);
const path = weighted([3, file], [1, directory]);
// None of these can lead above the program's own directory.
const target = fc.constantFrom("a", "b", "c", "d", "d/a", "../a", "../outside/a", "../outside/d", "../state/b");
const amount = weighted(
  [30, fc.constantFrom(0, 1, 16, 100, 4096, 5000, 8192, 16384)],
  [10, upTo(40_000)],
  [1, fc.constant(1_100_000)],
);
const slot = upTo(2), variant = upTo(3);
const data = { slot, length: amount, variant };
const ends = weighted(
  [4, fc.record({ path: file, other: file })],
  [2, fc.record({ path: directory, other: directory })],
  [1, fc.record({ path, other: path })],
);

const page = weighted([3, fc.constant(0)], [2, fc.constantFrom(4096, 8192)]);
const pages = fc.constantFrom(4096, 8192, 16384, 16384, 20480);
/** Often just before the end of a page, or of one of the first files. */
const spot = weighted([3, fc.constantFrom(0, 1, 96, 4090, 4095, 4096, 4996, 8189, 16380)], [1, upTo(17_000)]);
const word = fc.record({ slot, offset: spot, variant });
const stretch = (...lengths) => fc.record({ slot, offset: spot, length: fc.constantFrom(...lengths), variant });
const region = fc.record({ slot, offset: page, length: pages, variant });

/** In the same form as OPERATIONS. */
const ON_MAPPINGS = {
  mmap: [4, undefined, region],
  munmap: [1, undefined, region],
  mremap: [3, undefined, region],
  mprotect: [3, undefined, region],
  msync: [2, undefined, region],
  byte: [5, undefined, word],
  word: [8, undefined, word],
  same: [1, undefined, word],
  memcpy: [3, undefined, stretch(3, 13, 40, 100, 300, 1000)],
  memset: [2, undefined, stretch(3, 13, 40, 100, 300)],
  movs: [1, undefined, stretch(2, 9, 9, 20, 140)],
  stos: [1, undefined, stretch(8, 24, 96)],
  read: [4, undefined, stretch(1, 16, 100, 5000)],
  child: [2, undefined, word],
  fork: [1, undefined, fc.record({})],
};

/** For each operation: its weight, its class as a crash point, and its arguments. */
export const OPERATIONS = {
  open: [8, "open", fc.record({ slot, path: file, variant: upTo(6) })],
  tmpfile: [1, "open", fc.record({ slot, path: directory })],
  dup: [1, undefined, fc.record({ slot })],
  seek: [1, undefined, fc.record({ slot, offset: amount })],
  write: [6, "write", fc.record(data)],
  pwrite: [5, "write", fc.record({ ...data, offset: amount })],
  writev: [1, "write", fc.record(data)],
  copy: [2, "write", fc.record({ ...data, offset: amount, path: file })],
  bulk: [1, undefined, fc.record({ ...data, offset: amount })],
  ftruncate: [2, "truncate", fc.record({ slot, offset: amount })],
  truncate: [2, "truncate", fc.record({ path: file, offset: amount })],
  fallocate: [3, "truncate", fc.record({ slot, offset: amount, length: amount, variant: upTo(5) })],
  fsync: [1, "fsync", fc.record({ slot })],
  link: [4, "link", fc.record({ path: file, other: file })],
  flink: [2, "link", fc.record({ slot, path: file })],
  symlink: [2, "symlink", fc.record({ path, other: target })],
  rename: [8, "rename", ends],
  noreplace: [1, "rename", ends],
  exchange: [3, "rename", ends],
  unlink: [4, "unlink", fc.record({ path: file })],
  mkdir: [2, "mkdir", fc.record({ path })],
  rmdir: [1, "rmdir", fc.record({ path: directory })],
  mkfifo: [1, "open", fc.record({ path: file })],
  chmod: [2, undefined, fc.record({ path, variant })],
  fchmod: [1, undefined, fc.record({ slot, variant })],
  marker: [1, undefined, fc.record({})],
  ...ON_MAPPINGS,
};

function line(name, { path = "-", other = "-", slot = 0, offset = 0, length = 0, variant = 0 }) {
  return [name, path, other, slot, offset, length, variant].join(" ");
}

const stepAmong = (names) =>
  weighted(...names.map((name) => [OPERATIONS[name][0], OPERATIONS[name][2].map((given) => line(name, given))]));
const step = stepAmong(Object.keys(OPERATIONS).filter((name) => !ON_MAPPINGS[name]));
const stepWithMappings = weighted(
  [6, stepAmong(Object.keys(ON_MAPPINGS))],
  [2, stepAmong(["write", "pwrite", "ftruncate", "rename", "unlink", "link", "flink"])],
  [1, step],
);
const opening = (slot) => fc.record({ path: file, variant: upTo(3) }).map((given) => line("open", { ...given, slot }));
const mapping = (slot) =>
  weighted([6, under("state", "a a d/a db b")], [1, under("outside", "a d/a")]).map((path) => [
    line("open", { slot, path }),
    line("mmap", { slot, length: 16384 }),
  ]);
const filled = (path, length, variant) => [line("open", { path, variant: 1 }), line("write", { length, variant })];

const FURNITURE = [
  ...["state", "state/d", "outside", "outside/d"].map((path) => line("mkdir", { path })),
  ...filled("state/a", 16384, 2),
  ...filled("state/b", 100, 1),
  ...filled("state/d/a", 5000, 1),
  ...filled("state/db", 8192, 3),
  ...filled("outside/a", 100, 2),
  ...filled("outside/d/a", 16, 1),
  line("symlink", { path: "state/l", other: "a" }),
];

const programsOf = (opening, step) =>
  fc.record({
    setup: fc.array(step, { maxLength: 6 }),
    opens: fc.tuple(opening(0), opening(1), opening(2)),
    steps: fc.array(step, { maxLength: 30, size: "max" }),
    mayLeave: fc.constantFrom(false, true, true),
    scratch: fc.constantFrom([], [], ["d"], ["a", "d/a"]),
    judgesCreated: fc.boolean(),
    /** Decides which worlds are staged, what a check does to them, and where a run is killed. */
    dice: fc.array(upTo(999), { minLength: 8, maxLength: 8 }),
  }).map(({ setup, opens, steps, ...rest }) => {
    const allowed = (step) => rest.mayLeave || !/outside|\.\./.test(step);
    return {
      setup: [...FURNITURE, ...setup.filter(allowed)],
      steps: [...opens.flat(), ...steps].filter(allowed),
      ...rest,
    };
  });

export const programs = programsOf(opening, step);
/** These begin with three files mapped, and mostly store to them. */
export const mappingPrograms = programsOf(mapping, stepWithMappings);
