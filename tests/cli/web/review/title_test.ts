import assert from "node:assert/strict";
import { titleOf } from "../../../../cli/web/review/title.ts";

const user = (text) => ({ kind: "text", role: "user", text });
const command = (name, args = "") =>
  user(
    `<command-name>/${name}</command-name>\n  <command-message>${name}</command-message>\n  <command-args>${args}</command-args>`,
  );
const output = { kind: "text", role: "note", text: "<local-command-stdout></local-command-stdout>" };

Deno.test("titleOf gives what the user first asked for, as it was typed", () => {
  for (
    const [entries, title] of [
      [[], ""],
      [[user(" Fix\nit "), user("Again")], "Fix it"],
      [[command("review", "12 <b>")], "/review 12 <b>"],
      [[user("<command-message>init</command-message>\n<command-name>init</command-name>")], "/init"],
      [[command("clear"), output, command("model", "opus"), output, user("Fix it")], "Fix it"],
      [[command("clear"), output], "/clear"],
      [[user("<bash-input>ls</bash-input>"), user("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>")], "!ls"],
      [[user("<ide_opened_file>a.ts</ide_opened_file>\nFix it")], "Fix it"],
      [[user("<system-reminder>x</system-reminder>"), user("Fix it")], "Fix it"],
      [[user('<skill name="pdf" location="/s">\nSteps\n</skill>\n\nRead a.pdf')], "/skill:pdf Read a.pdf"],
      [[user("<b>Bold</b> is broken")], "<b>Bold</b> is broken"],
      [[user("x".repeat(200))], "x".repeat(160)],
    ]
  ) assert.equal(titleOf(entries), title);
});
