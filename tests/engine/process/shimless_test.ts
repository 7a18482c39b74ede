import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readImages } from "../../../engine/process/mach_o.ts";
import { canLoadShim, isProtectedPath, refuseShimless } from "../../../engine/process/shimless.ts";
import { assertVerdict, ROOT, scratchTest } from "../../support/scratch.ts";

const RUNTIME = 0x10000, X86_64 = 0x01000007;
const VARIABLES = "com.apple.security.cs.allow-dyld-environment-variables";
const LIBRARIES = "com.apple.security.cs.disable-library-validation";

const little = (...words) => Buffer.from(Uint32Array.from(words).buffer);
const big = (...words) => little(...words).swap32();

function machO({ cpu = 0x0100000c, subtype = 0, segment = "__TEXT", flags = 2, platform = 0, rights = {} } = {}) {
  const directory = Buffer.concat([big(0xfade0c02, 44, 0x20400, flags), Buffer.alloc(28)]);
  directory[38] = platform;
  const plist = Buffer.from(
    `<plist><dict>${
      Object.entries(rights).map(([key, is]) => `<key>${key}</key>\n\t<${is}/>`).join("")
    }</dict></plist>`,
  );
  const signature = Buffer.concat([
    big(0xfade0cc0, 80 + plist.length, 2, 0, 28, 5, 72),
    directory,
    big(0xfade7171, 8 + plist.length),
    plist,
  ]);
  return Buffer.concat([
    little(0xfeedfacf, cpu, subtype, 2, 2, 88, 0, 0),
    little(0x19, 72),
    Buffer.from(segment.padEnd(64, "\0")),
    little(0x1d, 16, 120, signature.length),
    signature,
  ]);
}

function fat(...slices) {
  const rows = slices.map((slice, index) => big(slice.readUInt32LE(4), 0, 4096 * (index + 1), slice.length, 12));
  const pages = [Buffer.concat([big(0xcafebabe, slices.length), ...rows]), ...slices];
  return Buffer.concat(pages.map((page) => Buffer.concat([page], 4096)));
}

function install(s, files, mode = 0o755) {
  s.write(files);
  for (const name of Object.keys(files)) Deno.chmodSync(s.path(name), mode);
}

/** The refusal's message and next step, or "" where the program is let through. */
function complaint(s, program, searchPath = "") {
  try {
    return refuseShimless(program, s.dir, searchPath, "aarch64") ?? "";
  } catch (error) {
    assert.equal(error.reason, "no_shim_marker", error.stack);
    return `${error.message}\n${error.nextStep}`;
  }
}

const PROGRAMS = {
  "signed ad hoc": [machO(), /^$/],
  "hardened": [machO({ flags: RUNTIME }), /hardened runtime.*\n.*codesign --force --sign -/],
  "hardened, with both entitlements": [
    machO({ flags: RUNTIME, rights: { [VARIABLES]: true, [LIBRARIES]: true } }),
    /^$/,
  ],
  "hardened, with one false": [
    machO({ flags: RUNTIME, rights: { [VARIABLES]: false, [LIBRARIES]: true } }),
    /allow-dyld/,
  ],
  "hardened, and validates libraries": [machO({ flags: RUNTIME, rights: { [VARIABLES]: true } }), /disable-library/],
  "signed to validate libraries": [machO({ flags: 0x2000 }), /only its signer's libraries/],
  "restricted by its signature": [machO({ flags: 0x800 }), /signed as restricted/],
  "restricted by a segment": [machO({ segment: "__RESTRICT" }), /__RESTRICT segment/],
  "a copy of one of Apple's": [machO({ platform: 15, subtype: 0x80000002 }), /Apple's own.*\n.*Homebrew/],
  "for Intel alone": [machO({ cpu: X86_64 }), /no code for aarch64/],
  "for arm64e alone": [machO({ subtype: 0x80000002 }), /no code for aarch64/],
  "for arm64 and arm64e": [fat(machO(), machO({ subtype: 0x80000002 })), /arm64e code.*\n.*lipo/],
  "fat, and hardened for Intel alone": [fat(machO({ cpu: X86_64, flags: RUNTIME }), machO()), /^$/],
  "fat and hardened": [fat(machO({ cpu: X86_64 }), machO({ flags: RUNTIME })), /hardened runtime/],
  "a Java class": [big(0xcafebabe, 61, 0, 0), /^$/],
  "empty": [Buffer.alloc(0), /^$/],
};

for (const [what, [program, expected]] of Object.entries(PROGRAMS)) {
  scratchTest(`refuseShimless judges a program that is ${what}`, (s) => {
    install(s, { program });
    assert.match(complaint(s, "./program"), expected);
    assert.equal(canLoadShim(s.path("program"), "aarch64"), expected.test(""));
  });
}

scratchTest("refuseShimless finds the program as exec would, and minds its mode", (s) => {
  install(s, { "first/tool": machO() }, 0o644);
  install(s, { "real": machO({ flags: RUNTIME }), "second/other": machO(), "third/tool": machO() });
  Deno.symlinkSync("../real", s.path("second/tool"));
  assert.match(complaint(s, "tool", "first:second:third"), /\/real" has the hardened/);
  assert.deepEqual([complaint(s, "tool", "third:second"), complaint(s, "missing", "first")], ["", ""]);
  Deno.chmodSync(s.path("third/tool"), 0o4755);
  assert.match(complaint(s, "third/tool"), /setuid/);
});

scratchTest("refuseShimless judges a script by its interpreter", (s) => {
  install(s, { plain: machO(), hard: machO({ flags: RUNTIME }) });
  s.write({
    a: "#!/bin/sh\n",
    b: "#!/usr/bin/env -S A=1 node -x\n",
    c: `#! ${s.dir}/hard\n`,
    d: `#!${s.dir}/plain -e\n`,
  });
  assert.match(complaint(s, "./a"), /script for "\/bin\/sh", which is one of Apple's own/);
  assert.ok(complaint(s, "./b").endsWith(`: node ${s.dir}/b`));
  assert.match(complaint(s, "./c"), /script for .*hardened runtime/);
  assert.equal(complaint(s, "./d"), "");
});

scratchTest("refuseShimless follows a framework Python's launcher to its interpreter", (s) => {
  const version = "Python.framework/Versions/3.13", launcher = `${version}/bin/python3.13`;
  const judge = (ofLauncher, ofInterpreter) => {
    install(s, {
      [launcher]: machO({ flags: ofLauncher }),
      [`${version}/Resources/Python.app/Contents/MacOS/Python`]: machO({ flags: ofInterpreter }),
    });
    return complaint(s, launcher);
  };
  assert.equal(judge(2, 2), "");
  assert.match(judge(RUNTIME, 2), /framework Python's launcher.*\nName the interpreter itself.*MacOS\/Python"/);
  assert.match(judge(2, RUNTIME), /launcher for .*MacOS\/Python", which has the hardened.*\nUse a Python from/);
});

Deno.test("isProtectedPath knows where Apple's programs are", () => {
  const apples = ["/bin/sh", "/usr/bin/env", "/usr/libexec/x", "/sbin/x", "/System/Library/x"];
  const others = ["/usr/local/bin/x", "/opt/homebrew/bin/x", "/binary", "/System/Volumes/Data/Users/me/x"];
  assert.deepEqual([...apples, ...others].filter(isProtectedPath), apples);
});

Deno.test("readImages survives a file that is cut short or damaged at any byte", () => {
  const whole = machO({ flags: RUNTIME, rights: { [VARIABLES]: true } });
  const imagesIn = (bytes) => readImages((at, length) => bytes.subarray(at, at + length));
  assert.deepEqual(imagesIn(whole)[0].signature.entitlements, [VARIABLES]);
  for (let at = 0; at < whole.length; at++) {
    for (const bytes of [whole.subarray(0, at), whole.with(at, 0xff), whole.with(at, 0)]) {
      assert.ok(imagesIn(bytes).length <= 1);
    }
  }
});

// macOS's wrappers of execve and posix_spawn, built for Linux. There too, a program in /usr/bin counts as Apple's.
scratchTest("only a child that cannot load the shim is started without dyld's variable", async (s) => {
  await s.sh(`cc -shared -fPIC -pthread -DWRAPS_EXEC '${ROOT}'/shim/*.c -ldl -o shim.so; cp /bin/sh own-sh`);
  const starter = await s.compile(`${ROOT}/tests/engine/process/starter.c`);
  const record = 'echo "${DYLD_INSERT_LIBRARIES-none} $DYLD_INSERT_LIBRARIES_TOO"';
  s.write({ "state/a": "old", "apples": `#!/bin/sh\n${record}`, "own": `#!${s.path("own-sh")}\n${record}` });
  const env = { DYLD_INSERT_LIBRARIES: "inserted", DYLD_INSERT_LIBRARIES_TOO: "kept" };
  const children = { "./apples": "none kept", [s.path("apples")]: "none kept", "./own": "inserted kept" };
  for (const [child, seen] of Object.entries(children)) {
    for (const how of ["execve", "posix_spawn"]) {
      const report = await s.explore({ operation: [starter, how, child], env, marker: seen }, {
        observe: "wrappers",
        allowUnverified: true,
        shim: s.path("shim.so"),
      });
      assertVerdict(report, "PASS");
    }
  }
}, { ignore: Deno.build.os !== "linux" });
