import assert from "node:assert/strict";
import { nativeParts } from "../../../ffi/native_parts.ts";
import { scratchTest } from "../../support/scratch.ts";
import {
  assertAt,
  assertInSave,
  assertNowhere,
  C_HEADERS,
  OBSERVERS,
  SAVE,
  SAVING_PROGRAM,
  sitesOf,
} from "./support.ts";

const needs = ["cc", "addr2line"];

async function build(s, flags = "-g") {
  s.write({ "main.c": SAVING_PROGRAM, "state/a": "old\n" });
  await s.sh(`cc -O2 ${flags} main.c -o main`);
  return [s.path("main")];
}

async function openingSite(s, flags, options) {
  const define = ["--state", "state", "--operation", "./main"];
  return (await s.report(["explore", ...define, ...flags], options)).earliest.after.call_site;
}

scratchTest("a site can lie in the program's own shared library", async (s) => {
  s.write({ "save.c": SAVE, "main.c": "int save(void); int main(void) { return save() ? 7 : 0; }" });
  await s.sh(`cc -g -O2 -shared -fPIC save.c -o libsave.so; cc -g main.c -L. -lsave -Wl,-rpath,"$PWD" -o main`);
  const sites = await sitesOf(s, [s.path("main")]);
  assertInSave(s, sites, "save.c");
  assert.equal(sites[0].module, s.path("libsave.so"));
}, { needs });

for (const observe of OBSERVERS) {
  scratchTest(`a plugin is not taken for the one that had its address under --observe ${observe}`, async (s) => {
    s.write({
      "first.c": SAVE.replace("state/a", "state/b"),
      "second.c": `\n\n${SAVE}`,
      "state/b": "",
      "main.c": `${C_HEADERS}
        static void *use(const char *path) {
          void *plugin = dlopen(path, RTLD_NOW), *save = dlsym(plugin, "save");
          ((int (*)(void))save)();
          dlclose(plugin);
          return save;
        }
        int main(void) {
          const char *paths[] = {"./first.so", "./second.so"};
          for (int i = 0; i < 2; i++) use(paths[i]);
        }`,
    });
    await s.sh("for name in first second; do cc -g -shared -fPIC $name.c -o $name.so; done; cc -g main.c -ldl -o main");
    assertInSave(s, await sitesOf(s, [s.path("main")], observe), "second.c");
  }, { needs });
}

scratchTest("after an exec the site is in the new program, though the addresses are the same", async (s) => {
  const source = `${SAVE}
    int main(int count, char **words) { return save() || (count > 1 && execl(words[1], words[1], NULL)); }`;
  s.write({ "first.c": source.replace("state/a", "state/b"), "second.c": `\n${source}`, "state/b": "" });
  await s.sh("for name in first second; do cc -g -static $name.c -o $name; done");
  assertInSave(s, await sitesOf(s, [s.path("first"), "./second"]), "second.c");
}, { needs });

scratchTest("a stripped program gives an offset that its unstripped copy resolves", async (s) => {
  await build(s);
  await s.sh("cp main whole; strip main");
  const [site] = await sitesOf(s, [s.path("main")]);
  assert.deepEqual([site.module, site.function, site.file], [s.path("main"), undefined, undefined]);
  const [, file, line] = /^(.*):(\d+)/.exec(await s.sh(`addr2line -e whole ${site.offset}`));
  assertAt(s, { file, line: +line }, "main.c", "OPEN");
}, { needs: [...needs, "strip"] });

scratchTest("a program with symbols and no debug info gives the function", async (s) => {
  const [site] = await sitesOf(s, await build(s, ""));
  assert.deepEqual([site.module, site.function, site.file], [s.path("main"), "save", undefined]);
}, { needs });

scratchTest("a function whose symbol was removed does not take its neighbour's name", async (s) => {
  await build(s, "");
  await s.sh("strip -N save main");
  const [site] = await sitesOf(s, [s.path("main")]);
  assert.deepEqual([site.module, site.function], [s.path("main"), undefined]);
}, { needs: [...needs, "strip"] });

scratchTest("a stripped static program, whose code cannot be told from libc's, has no place", async (s) => {
  (await sitesOf(s, await build(s, "-static -s"))).forEach(assertNowhere);
}, { needs });

scratchTest("debug info in a separate file is used", async (s) => {
  await build(s, "-g -Wl,--build-id");
  await s.sh("objcopy --only-keep-debug main main.debug; objcopy -S --add-gnu-debuglink=main.debug main");
  assertInSave(s, await sitesOf(s, [s.path("main")]), "main.c");
}, { needs: [...needs, "objcopy"] });

for (
  const [fate, command] of [["deleted", "rm copy"], ["replaced", "mv moved copy"], ["overwritten", "cat moved > copy"]]
) {
  scratchTest(`a program that is ${fate} after its run has no place`, async (s) => {
    await build(s);
    s.write({ "other.c": `\n\n${SAVING_PROGRAM}` });
    await s.sh("cc -g -O2 other.c -o other");
    // Only the recording uses the copy, or the confirming run would put it back.
    const script = `if [ -e ran ]; then exec ./main; fi; touch ran; cp main copy; cp other moved; ./copy; ${command}`;
    (await sitesOf(s, script)).forEach(assertNowhere);
  }, { needs });
}

scratchTest("a program that each run builds anew keeps its site", async (s) => {
  await build(s, "-g -Wl,--build-id");
  assertInSave(s, await sitesOf(s, "rm -f copy; cp main copy; ./copy"), "main.c");
}, { needs });

scratchTest("without addr2line a site has its module and offset, and from DWARF 5 its line", async (s) => {
  const withoutTools = { env: { PATH: s.path("nothing") } };
  await nativeParts();
  await build(s, "-gdwarf-4");
  const usual = await openingSite(s, []), bare = await openingSite(s, [], withoutTools);
  assertAt(s, usual, "main.c", "OPEN", "save");
  assert.deepEqual([bare.module, bare.offset, bare.file], [usual.module, usual.offset, undefined]);
  await build(s, "-gdwarf-5");
  assertAt(s, await openingSite(s, [], withoutTools), "main.c", "OPEN", undefined);
}, { needs });

scratchTest("a shim under another name is not the program's code", async (s) => {
  await build(s);
  Deno.copyFileSync((await nativeParts()).shim, s.path("mine.so"));
  const site = await openingSite(s, ["--shim", s.path("mine.so")]);
  assertAt(s, site, "main.c", "OPEN", "save");
  assert.equal(site.call, "open");
}, { needs });

scratchTest("a program with broken unwind tables is judged all the same", async (s) => {
  await build(s);
  await s.sh(`objcopy --dump-section .eh_frame=tables main; tr '\\0-\\377' '\\377' < tables > broken
    objcopy --update-section .eh_frame=broken main`);
  (await sitesOf(s, [s.path("main")])).forEach(assertNowhere);
}, { needs: [...needs, "objcopy"] });
