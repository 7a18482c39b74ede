import { restore, type WaitingBackup } from "../../engine/api/restore.ts";
import type { Arguments } from "../arguments/arguments.ts";
import { renderRows, type Row, type Style } from "../output/text/rows.ts";
import { stdout } from "../support/terminal.ts";

const LOOKS: Record<WaitingBackup["outcome"], [word: string, Style]> = {
  "restored": ["restored", "green"],
  "waiting": ["waiting", "yellow"],
  "moved": ["waiting", "yellow"],
  "in use": ["in use by a run", "yellow"],
  "failed": ["NOT RESTORED", "red"],
};

export async function main(args: Arguments): Promise<number> {
  const [directory] = args.operands;
  const backups = await restore({ directory, work: args.one("work"), onlyLists: args.has("list") });
  if (!backups.length) stdout.write(`No backup is waiting${directory === undefined ? "" : " for that directory"}.\n`);
  for (const { state, time, outcome, notes } of backups) {
    const rows: Row[] = [["backed up", time?.toISOString()], ...notes.map((note): Row => ["note", note])];
    stdout.write(renderRows([...LOOKS[outcome], state], rows, stdout));
  }
  return backups.some(({ outcome }) => outcome === "failed") ? 2 : 0;
}
