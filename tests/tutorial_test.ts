// Follows docs/guides/tutorial.md as a reader would: saves its files, makes its changes and runs its commands.
import assert from "node:assert/strict";
import { shellWord } from "../engine/support/words.ts";
import { ROOT, scratchTest, SIDEEYE } from "./support/scratch.ts";

const PAGE = Deno.readTextFileSync(`${ROOT}/docs/guides/tutorial.md`);
const EXIT_CODES = { PASS: 0, FAIL: 1, UNKNOWN: 2, SETUP: 3 };

/** A line of `...` stands for any lines, and `...` within a line for any text in it. */
function patternOf(shown) {
  const lines = shown.split("\n").slice(0, -1).map((line) =>
    line.trim() === "..." ? "(?:.*\n)*?" : `${line.split("...").map(RegExp.escape).join(".*")}\n`
  );
  // After a line that is cut short, the rest of the output is left out too.
  return new RegExp(`^${lines.join("")}${shown.endsWith("...\n") ? "" : "$"}`);
}

/** Changes the one place, in all the files, that holds the diff's old lines. */
function applyDiff(s, names, diff) {
  const without = (sign) => diff.replace(new RegExp(`^[${sign}].*\n`, "gm"), "").replace(/^./gm, "");
  const old = `\n${without("+")}`, changed = `\n${without("-")}`;
  const places = names.flatMap((name) => s.read(name).split(old).slice(1).map(() => name));
  assert.equal(places.length, 1, `The diff must fit in one place:\n${diff}`);
  s.write({ [places[0]]: s.read(places[0]).replace(old, () => changed) });
}

scratchTest("each command of the tutorial prints what the page shows, and exits with that verdict", async (s) => {
  s.write({ [`${s.root}/bin/sideeye`]: `#!/bin/sh\nexec ${SIDEEYE.map(shellWord).join(" ")} "$@"\n` });
  // Past any version manager's shim, which is slow to start and may need the real home directory.
  const python = await new Deno.Command("python3", { args: ["-c", "import sys; print(sys.executable)"] }).output();
  Deno.symlinkSync(new TextDecoder().decode(python.stdout).trim(), `${s.root}/bin/python3`);
  Deno.removeSync(s.state);
  const env = { PATH: `${s.root}/bin:${Deno.env.get("PATH")}`, GITHUB_STEP_SUMMARY: "" }, names = [], codes = [];
  for (const [, language, text] of PAGE.matchAll(/^```(\w*)\n([^]*?)^```/gm)) {
    if (language === "diff") applyDiff(s, names, text);
    else if (language === "console") {
      for (const [, command, shown] of text.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
        const { code, stdout } = await s.run(["sh", "-c", `exec 2>&1; ${command}`], { env });
        const message = `$ ${command}\n${stdout}\nThe page shows:\n${shown}`;
        assert.match(stdout, patternOf(shown), message);
        assert.equal(code, EXIT_CODES[shown.match(/^(PASS|FAIL|UNKNOWN|SETUP)\b/m)?.[1]] ?? 0, message);
        codes.push(code);
      }
    } else {
      const name = text.match(/^# (\S+)\n/)?.[1];
      assert.ok(name, `A block must be a file that names itself, a diff or a console:\n${text}`);
      s.write({ [name]: text });
      names.push(name);
    }
  }
  // It ends with a gate that passes, and then fails once a bug is back.
  assert.deepEqual(codes.slice(-2), [0, 1]);
  assert.match(s.read("crash-tests.xml"), /<failure/);
}, { needs: ["python3"] });
