// Reads the tables that dyld itself would: a library's export trie, and what its interpose section binds.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";

const LC_SEGMENT_64 = 0x19, LC_DYLD_INFO_ONLY = 0x80000022;

function commandsOf(bytes, kind) {
  const file = Buffer.from(bytes), commands = [];
  for (let at = 32, left = file.readUInt32LE(16); left--; at += file.readUInt32LE(at + 4)) {
    if (file.readUInt32LE(at) === kind) commands.push(file.subarray(at, at + file.readUInt32LE(at + 4)));
  }
  return commands;
}

function tableOf(bytes, field) {
  const [info] = commandsOf(bytes, LC_DYLD_INFO_ONLY), start = info.readUInt32LE(field);
  return bytes.subarray(start, start + info.readUInt32LE(field + 4));
}

function cursor(table, at = 0) {
  return {
    isDone: () => at >= table.length,
    skip: (size) => at += size,
    byte: () => table[at++],
    text: () => String.fromCharCode(...table.subarray(at, (at = table.indexOf(0, at) + 1) - 1)),
    number() {
      let value = 0n;
      for (let shift = 0n;; shift += 7n) {
        value |= BigInt(table[at] & 0x7f) << shift;
        if (table[at++] < 0x80) return Number(BigInt.asIntN(64, value));
      }
    },
  };
}

export function exportsOf(bytes) {
  const trie = tableOf(bytes, 40);
  const below = (at, prefix) => {
    const node = cursor(trie, at), size = node.number();
    node.skip(size);
    const edges = Array.from({ length: node.byte() }, () => [node.text(), node.number()]);
    return [...size ? [prefix] : [], ...edges.flatMap(([text, child]) => below(child, prefix + text))];
  };
  return below(0, "");
}

function bindingsOf(bytes) {
  const segments = commandsOf(bytes, LC_SEGMENT_64), program = cursor(tableOf(bytes, 16)), bound = new Map();
  let name, address;
  const bind = (gap) => (bound.set(address, name), address += 8 + gap);
  while (!program.isDone()) {
    const byte = program.byte(), opcode = byte >> 4, operand = byte & 15;
    if (opcode === 2 || opcode === 6) program.number();
    if (opcode === 4) name = program.text();
    if (opcode === 7) address = segments[operand].readUInt32LE(24) + program.number();
    if (opcode === 8) address += program.number();
    if (opcode === 9) bind(0);
    if (opcode === 10) bind(program.number());
    if (opcode === 11) bind(8 * operand);
    if (opcode === 12) { for (let times = program.number(), gap = program.number(); times--;) bind(gap); }
  }
  return bound;
}

/** Asserts that each pair is a function of the library's own, and then an import. */
export function interposedBy(bytes) {
  const segments = commandsOf(bytes, LC_SEGMENT_64), bound = bindingsOf(bytes), file = Buffer.from(bytes);
  const data = segments.find((segment) => segment.toString("latin1", 8, 15) === "__DATA\0");
  const section = data.subarray(data.indexOf("__interpose\0")), start = section.readUInt32LE(32);
  return Array.from({ length: section.readUInt32LE(40) / 16 }, (_, pair) => {
    const wrapper = file.readUInt32LE(section.readUInt32LE(48) + 16 * pair), name = bound.get(start + 16 * pair + 8);
    assert.ok(name && wrapper > 0 && wrapper < segments[0].readUInt32LE(32), `pair ${pair}: ${name}`);
    return name;
  });
}
