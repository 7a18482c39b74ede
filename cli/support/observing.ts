// Where commands meet shadow mode. Every verdict passes here, so while the mode is off only the search for
// its settings is loaded.
import type { Define } from "../../engine/define/define.ts";
import type { Options } from "../../engine/api/options.ts";
import { messageOf } from "../../engine/support/refusal.ts";
import type { Report } from "../../engine/report/schema.ts";
import type { Repository } from "../../engine/shadow/git/repository.ts";
import type { Store } from "../../engine/shadow/store/store.ts";
import { stderr } from "./terminal.ts";
import { escapeControls } from "./escape.ts";

/** Runs `use` unless the mode is off. Its failure is only a warning. */
export async function whenObserving<T>(
  use: (store: Store) => Promise<T>,
  clearProgress?: () => void,
): Promise<T | undefined> {
  try {
    const repository = await observedRepository();
    return repository && await use(new (await import("../../engine/shadow/store/store.ts")).Store(repository));
  } catch (error) {
    clearProgress?.();
    stderr.write(`Warning: shadow mode could not record this: ${escapeControls(messageOf(error))}\n`);
  }
}

/** Runs an exploration or a replay, and records its verdict. */
export async function observed(
  work: (options: Options) => Promise<Report>,
  options: Options,
  clearProgress?: () => void,
): Promise<Report> {
  const before = await whenObserving(async ({ repository }) =>
    await (await import("../../engine/shadow/git/working_tree.ts")).workingTreeOf(repository)
  );
  if (!before) return await work(options);
  let define: Define | undefined;
  const start = performance.now(), report = await work({ ...options, onDefine: (loaded) => define = loaded });
  const durationMs = performance.now() - start;
  await whenObserving(async (store) => {
    if (!define) return;
    const { observeVerdict, revisionFor } = await import("../../engine/shadow/observer/observer.ts");
    const revision = await revisionFor(store.repository, define, before);
    await observeVerdict(store, { report, define, durationMs, revision });
  }, clearProgress);
  return report;
}

async function observedRepository(): Promise<Repository | undefined> {
  const { findRepository } = await import("../../engine/shadow/git/repository.ts");
  let repository: Repository | undefined, text: string;
  try {
    repository = findRepository(Deno.cwd());
    if (!repository) return undefined;
    text = Deno.readTextFileSync(`${repository.storeDirectory}/settings.json`);
  } catch {
    // Nobody has switched it on, or this process may not know.
    return undefined;
  }
  return ["observe", "repair"].includes(JSON.parse(text).settings?.mode) ? repository : undefined;
}
