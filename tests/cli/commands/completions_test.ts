import assert from "node:assert/strict";
import { scratchTest } from "../../support/scratch.ts";

const LINES = [
  ["sideeye rep", "replay"],
  ["sideeye res", "restore"],
  ["sideeye replay --or-e", "--or-explore"],
  ["sideeye explore --observe w", "wrappers"],
  ["sideeye explain trunc", "truncate-then-write"],
  ["sideeye explain torn-write --lang py", "python"],
  ["sideeye sess", "session"],
  ["sideeye session i", "inspect"],
  ["sideeye help session e", "evidence"],
  ["sideeye session evidence --sh", "--sha256"],
  ["sideeye session inspect --fail-on u", "unchecked-edits"],
];

async function saveScript(s, shell) {
  s.write({ script: (await s.sideeye(["completions", shell])).stdout });
}

scratchTest("bash completes commands, flags and choices", async (s) => {
  await saveScript(s, "bash");
  for (const [line, word] of LINES) {
    const script =
      `. ./script; COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _sideeye; echo "\${COMPREPLY[@]}"`;
    assert.equal((await s.run(["bash", "-c", script])).stdout, `${word}\n`);
  }
}, { needs: ["bash"] });

scratchTest("fish completes commands, flags and choices", async (s) => {
  await saveScript(s, "fish");
  for (const [line, word] of LINES) {
    const { stdout } = await s.run([
      "fish",
      "--no-config",
      "-c",
      `function sideeye; end; source script; complete -C '${line}'`,
    ]);
    assert.equal(stdout.split(/\s/)[0], word);
  }
}, { needs: ["fish"] });

scratchTest("zsh completes commands, flags and choices", async (s) => {
  await saveScript(s, "zsh");
  for (const [line, word] of LINES) {
    const script = `zmodload zsh/zpty; zpty shell zsh -f
      zpty -w shell 'autoload compinit; compinit -u -D; . ./script; sideeye() { echo "$@[-1]" > completed; exit }'
      zpty -w shell $'${line}\\t'
      while zpty -r shell; do :; done`;
    await s.run(["zsh", "-f", "-c", script]);
    assert.equal(s.read("completed"), `${word}\n`);
  }
}, { needs: ["zsh"] });
