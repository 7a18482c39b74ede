// Small Claude Code logs, and the steps that several tests take.
import { serving } from "../../../support/browser.ts";

export const review = (s, args, use, options) => serving(s, ["session", "review", ...args], use, options);

const record = (role, content, more) =>
  JSON.stringify({ type: role, sessionId: "s", cwd: "/p", message: { role, content }, ...more }) + "\n";

export const said = (text, more) => record("user", text, more);

export const ran = (id, input, content, isError = false, name = "Bash") =>
  record("assistant", [{ type: "tool_use", id, name, input }]) +
  record("user", [{ type: "tool_result", tool_use_id: id, content, is_error: isError }]);

export const failed = (id, command = id) => ran(id, { command }, `${command} broke`, true);

/** The same records, as those of an inline child. */
export const inline = (records) => records.replace(/^\{/gm, '{"isSidechain":true,');

/** Edits that fail, edits that work and checks, all on one file: the most candidates and related checks. */
export function longLog(records) {
  const edit = (i, isError) =>
    ran(`e${i}`, { file_path: "/p/a", new_string: `v${i}` }, "row\n".repeat(i % 9), isError, "Edit");
  const step = (i) => i % 3 === 2 ? ran(`t${i}`, { command: "npm test" }, "ok") : edit(i, i % 3 === 0);
  return said("Begin") + Array.from({ length: records / 2 - 1 }, (_, i) => step(i)).join("") + said("The end");
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const sees = (within, text) => within.getByText(text).first().waitFor();

export async function startNotes(page) {
  await page.getByLabel("Review notes").check();
  await button(page, "Export…").waitFor();
}

/** Another tab of the same browser, at the same place, where notes are already on. */
export async function secondTab(page) {
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  await button(tab, "Export…").waitFor();
  return tab;
}

export const storedNotes = (page) =>
  page.evaluate(() =>
    Object.fromEntries(Object.entries(localStorage).filter(([key]) => key.startsWith("sideeye.note.")))
  );

export async function addNote(card, text) {
  await button(card, "Add note").click();
  await card.getByLabel("Note", { exact: true }).fill(text);
  await button(card, "Save note").click();
}

/** Waits until that line is the marked one, and its top is within the pane. */
export function landsOn(page, line) {
  return page.waitForFunction((line) => {
    const row = document.querySelector('.message[aria-current="true"]'), pane = row?.parentNode.getBoundingClientRect();
    const top = row?.getBoundingClientRect().top;
    return row?.ariaLabel.endsWith(` ${line}`) && top >= pane.top && top < Math.min(pane.bottom, innerHeight) - 20;
  }, line);
}
