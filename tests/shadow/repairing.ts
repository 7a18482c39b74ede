// A user's way from a finding to a receipt, with a shell script in place of the agent.
import assert from "node:assert/strict";

/** Shell lines that write a file. */
export const put = (path, text) => `cat > ${path} <<'END'\n${text}END\n`;

/** Shell lines that fail the agent where `command` succeeds. */
export const cannot = (command) => `if (${command}) 2>/dev/null; then echo 'could: ${command}' >&2; exit 9; fi\n`;

/** Switches shadow mode on, and has the command that `args` names find a bug. Resolves to the means to investigate it. */
export async function find(project, args, { kind = "gvisor", env } = {}) {
  const { s } = project;
  await project.shadow("mode", "observe");
  if (kind !== "gvisor") await project.shadow("config", "repair.sandbox", kind);
  const found = await s.sideeye(args, { env });
  assert.equal(found.code, 1, found.stdout + found.stderr);
  assert.doesNotMatch(found.stderr, /could not record/);
  const [{ id }] = await project.cards();
  return async (script) => {
    await project.shadow("config", "repair.command", `set -e\n${script}`);
    const { code, stdout, stderr } = await s.sideeye(["shadow", "investigate", id]);
    return { ...await project.card(id), code, said: stdout + stderr };
  };
}

export function assertVerified({ code, state, said, receipt }, paths) {
  assert.deepEqual([code, state], [0, "verified"], said);
  assert.deepEqual(receipt.patch.files.map(({ path }) => path), paths);
}

export function assertEnded({ code, receipt, said }, outcome, reason) {
  assert.deepEqual([code, receipt?.outcome], [1, outcome], said);
  assert.match(receipt.reason, reason);
}
