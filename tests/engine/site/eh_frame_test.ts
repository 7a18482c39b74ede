import assert from "node:assert/strict";
import { EhFrame } from "../../../engine/site/eh_frame.ts";
import { withElf } from "../../../engine/site/elf.ts";
import { REGISTER_NUMBERS, ruleAt } from "../../../engine/site/frame_rule.ts";
import { Reader } from "../../../engine/site/reader.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { scratchTest } from "../../support/scratch.ts";

const NAMES = { x86_64: { sp: "rsp", fp: "rbp" }, aarch64: { sp: "sp", fp: "x29" } };

/** Holds each row that readelf prints against our own reading, and resolves to how many there were. */
async function compareWithReadelf(s, path, arch) {
  const tables = await withHelper(() => withElf(path, (elf) => new EhFrame(elf))), names = NAMES[arch];
  const { stdout } = await s.run(["readelf", "--debug-dump=frames-interp,no-follow-links", path]);
  const signed = (offset) => offset < 0 ? `${offset}` : `+${offset}`;
  const slot = (saved) => saved?.in === "memory at cfa" ? `c${signed(saved.offset)}` : undefined;
  const signalEntry = /^(\w+) .* CIE "zRS"/m.exec(stdout)?.[1];
  let compared = 0;
  for (const entry of stdout.split("\n\n")) {
    const [title, heading, ...rows] = entry.trim().replace(/ \(\w+\)/g, "").split("\n");
    if (!title.includes(" FDE ") || title.includes(`cie=${signalEntry}`)) continue;
    const end = parseInt(title.split("..")[1], 16);
    for (const row of rows) {
      const cells = row.split(/ +/), cell = (name) => cells[heading.trim().split(/ +/).indexOf(name)];
      const address = parseInt(cells[0], 16), theirSlot = (name) => /^c[-+]/.test(cell(name)) ? cell(name) : undefined;
      if (address >= end || ![names.sp, names.fp].includes(cell("CFA").split("+")[0])) continue;
      const rule = tables.ruleAt(address, REGISTER_NUMBERS[arch]);
      // longjmp and its kin give the stack pointer a rule of its own, and the walk stops there.
      if (!rule && heading.includes(` ${names.sp} `)) continue;
      assert.deepEqual(
        [rule?.cfa && names[rule.cfa.base] + signed(rule.cfa.offset), slot(rule?.fp), slot(rule?.returnAddress)],
        [cell("CFA"), theirSlot(names.fp), theirSlot("ra")],
        `${title}\n${heading}\n${row}`,
      );
      compared++;
    }
  }
  return compared;
}

scratchTest("every rule of the C library is read as readelf reads it, with an index and without", async (s) => {
  s.write({ "main.c": "int main(void) { return 0; }" });
  const shared = (await s.sh("cc -static main.c -o main; cc -print-file-name=libc.so.6")).trim();
  for (const path of [shared, s.path("main")]) assert.ok(await compareWithReadelf(s, path, Deno.build.arch) > 1000);
}, { needs: ["cc", "readelf"] });

function aarch64RuleAt(address, body) {
  const instructions = (bytes) => ({ code: new Reader(new Uint8Array(bytes)), end: bytes.length });
  const common = { start: 0, codeScale: 4, dataScale: -8, returnRegister: 30, prologue: instructions([0x0c, 31, 0]) };
  return ruleAt({ ...common, body: instructions(body) }, address, REGISTER_NUMBERS.aarch64);
}

Deno.test("on aarch64 the return address is in the link register until the prologue saves it", () => {
  // paciasp; stp x29, x30, [sp, -32]!
  const body = [0x41, 0x2d, 0x41, 0x0e, 32, 0x80 | 29, 4, 0x80 | 30, 3];
  assert.equal(aarch64RuleAt(7, body).returnAddress.in, "register");
  assert.deepEqual(aarch64RuleAt(8, body), {
    cfa: { base: "sp", offset: 32, isIndirect: false },
    fp: { in: "memory at cfa", offset: -32 },
    returnAddress: { in: "memory at cfa", offset: -24 },
  });
});

Deno.test("an unknown instruction gives no rule, and a frame based on another register no caller", () => {
  assert.equal(aarch64RuleAt(0, [0x3f]), undefined);
  assert.equal(aarch64RuleAt(0, [0x0d, 19]).cfa, undefined);
});
