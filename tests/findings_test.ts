import assert from "node:assert/strict";
import { parseArguments, splitCommand } from "../cli/arguments/parse.ts";
import { ROOT, type Scratch, scratchTest } from "./support/scratch.ts";

const page = Deno.readTextFileSync(`${ROOT}/docs/findings.md`);
const lines = Array.from(page.matchAll(/^```sh\n([^]*?)\n```/gm), ([, block]) => block.split("\n")).flat();

/** A line's two halves: the script that makes the input, and Sideeye's arguments as a shell splits them. */
async function partsOf(s: Scratch, line: string) {
  const [setup, rest] = line.split(" && sideeye ");
  assert.ok(rest, line);
  return { setup, words: (await s.sh(`printf '%s\\n' ${rest}`)).trimEnd().split("\n") };
}

scratchTest("every command line in docs/findings.md is one that Sideeye takes", async (s) => {
  assert.ok(lines.length >= 30);
  for (const line of lines) {
    const [command, words] = splitCommand((await partsOf(s, line)).words);
    assert.ok((await parseArguments(command, words)).afterDashes.length, line);
  }
});

// Only findings that follow from how the tool has always worked, so that an upgrade does not fail the test.
for (
  const [tool, fault, violation] of [
    ["sort", "kill", "hybrid"],
    ["sed", "race", "lost_update"],
    ["gzip", "power-loss", "lost"],
  ]
) {
  scratchTest(`the command for ${tool} in docs/findings.md shows its loss under ${fault}`, async (s) => {
    const { setup, words } = await partsOf(s, lines.find((line) => line.includes(` -- ${tool} `)));
    await s.sh(setup);
    const { finding } = (await s.report(words)).faults.find((entry) => entry.fault === fault);
    assert.deepEqual([finding?.subject, finding?.violation, finding?.impact], ["a.txt", violation, "data_loss"]);
  }, { needs: [tool, "seq"], ignore: Deno.build.os !== "linux" });
}
