// The config that a case names, as a copy has it. Read it before any command has run in the copy.
import { loadConfig } from "../../define/config.ts";
import type { Define } from "../../define/define.ts";
import type { Case } from "../../report/cases/schema.ts";
import { restoreDefine } from "../../report/cases/stored_define.ts";
import { isWithin } from "../../support/paths.ts";
import { lstatIfPresent, realPath } from "../../support/places.ts";
import { Refusal } from "../../support/refusal.ts";

/** The case's own define, where it names no config, or one outside the repository. */
export function defineIn(copy: string, saved: Case): Define | "gone" | "SETUP_ERROR" {
  const stored = restoreDefine(saved.define, copy), { configPath } = stored;
  if (!configPath) return stored;
  if (!lstatIfPresent(configPath)) return "gone";
  if (!isWithin(configPath, copy)) return stored;
  if (!isWithin(realPath(configPath), copy)) return "gone";
  try {
    const define = loadConfig(configPath);
    // Without a cwd of its own, a config runs its commands where the finding's did.
    return define.cwd === Deno.cwd() ? { ...define, cwd: stored.cwd } : define;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return "SETUP_ERROR";
  }
}
