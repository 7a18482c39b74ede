import assert from "node:assert/strict";
import { posix } from "node:path";
import * as paths from "../../../engine/support/paths.ts";

/** Every string of up to `length` of these pieces. */
const spellings = (length) =>
  length ? ["", ...spellings(length - 1).flatMap((rest) => ["/", ".", "a", "b\\"].map((piece) => piece + rest))] : [""];

Deno.test("dirname(), normalize() and resolve() give what node:path gives, for every short path", () => {
  for (const name of ["dirname", "normalize", "resolve"]) {
    for (const path of spellings(7)) assert.equal(paths[name](path), posix[name](path), `${name}("${path}")`);
  }
});

Deno.test("resolve() and relative() give what node:path gives, for every pair of short paths", () => {
  const all = spellings(4);
  for (const name of ["resolve", "relative"]) {
    for (const first of all) {
      for (const second of all) {
        assert.equal(paths[name](first, second), posix[name](first, second), `${first} ${second}`);
      }
    }
  }
});
