import assert from "node:assert/strict";
import { readImages } from "../../engine/process/mach_o.ts";
import { refuseShimless } from "../../engine/process/shimless.ts";
import { buildParts, PART_FILES } from "../../ffi/build.ts";
import { symbolsFor } from "../../ffi/helper.ts";
import { targetOf, TARGETS } from "../../tools/packaging/targets.ts";
import { crossCompiler } from "../../tools/packaging/toolchain.ts";
import { ROOT, scratchTest } from "../support/scratch.ts";
import { exportsOf, interposedBy } from "./mach_o_tables.ts";

const SPELLINGS = [
  ..."open openat creat write writev pwrite pwritev fsync fcntl".split(" ").flatMap((
    name,
  ) => [name, `${name}$NOCANCEL`]),
  ...("rename renameat renamex_np renameatx_np exchangedata clonefile clonefileat fclonefileat link unlink unlinkat " +
    "mkdir rmdir symlink ftruncate mmap open_dprotected_np openat_dprotected_np guarded_open_np " +
    "guarded_open_dprotected_np guarded_write_np guarded_pwrite_np guarded_writev_np setattrlist fsetattrlist " +
    "setattrlistat fchmod fchmodx_np fsetxattr execve posix_spawn").split(" "),
];

async function checkMacos(s, compiler) {
  const part = (name) => Deno.readFileSync(s.path(PART_FILES[name]));
  const required = Object.entries(symbolsFor("darwin")).map(([key, { name = key }]) => `_${name}`);
  assert.deepEqual(new Set(exportsOf(part("helper")).filter((name) => name.startsWith("_se_"))), new Set(required));

  const interposed = interposedBy(part("shim"));
  assert.deepEqual(SPELLINGS.filter((name) => !interposed.includes(`_${name}`)), []);
  assert.equal(new Set(interposed).size, interposed.length);
  const text = new TextDecoder().decode(part("shim"));
  for (const command of ["F_FULLFSYNC", "F_BARRIERFSYNC", "F_PREALLOCATE", "F_PUNCHHOLE"]) {
    assert.ok(text.includes(command), command);
  }

  // An arm64 Mac runs nothing that is unsigned.
  for (const bytes of ["helper", "keeper", "shim", "keyring"].map(part)) {
    const [{ architecture, signature }] = readImages((at, length) => bytes.subarray(at, at + length));
    assert.deepEqual([architecture, signature.isHardened, signature.isApples], ["aarch64", false, false]);
  }
  refuseShimless("./keyring", s.dir, "", "aarch64");
  assert.throws(() => refuseShimless("./keyring", s.dir, "", "x86_64"), /no code for x86_64/);

  const args = [
    ...compiler.slice(1),
    "-Wall",
    "-Wextra",
    "-Werror",
    `${ROOT}/tests/portable/saver.c`,
    "-o",
    s.path("saver"),
  ];
  assert.ok((await new Deno.Command(compiler[0], { args, stderr: "inherit" }).output()).success);
}

for (const target of TARGETS) {
  scratchTest(`the native parts build for ${target.name} without a warning`, async (s) => {
    const compiler = await crossCompiler(target);
    await buildParts(s.dir, { os: target.os, compiler, flags: ["-Werror"] });
    assert.equal(targetOf(Deno.readFileSync(s.path(PART_FILES.keeper))), target);
    if (target.os === "darwin") await checkMacos(s, compiler);
  }, { ignore: !Deno.env.get("SIDEEYE_TEST_PACKAGING") });
}
