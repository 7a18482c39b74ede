import { reapOrphan } from "../../../engine/shadow/repair/job_lock.ts";
import { Store } from "../../../engine/shadow/store/store.ts";
import type { Arguments } from "../../arguments/arguments.ts";
import { tell } from "./say.ts";

export type ShadowCommand = (args: Arguments, store: Store) => number | Promise<number>;

const LOADERS: Record<string, () => Promise<ShadowCommand>> = {
  mode: async () => (await import("./settings.ts")).mode,
  config: async () => (await import("./settings.ts")).config,
  status: async () => (await import("./upkeep.ts")).status,
  sweep: async () => (await import("./upkeep.ts")).sweep,
  erase: async () => (await import("./upkeep.ts")).erase,
  snooze: async () => (await import("./decisions.ts")).snooze,
  mute: async () => (await import("./decisions.ts")).mute,
  discard: async () => (await import("./decisions.ts")).discard,
  capture: async () => (await import("./capture.ts")).capture,
  inbox: async () => (await import("./inbox.ts")).inbox,
  show: async () => (await import("./inbox.ts")).show,
  investigate: async () => (await import("./investigate.ts")).investigate,
  cancel: async () => (await import("./investigate.ts")).cancel,
  apply: async () => (await import("./apply.ts")).apply,
  promote: async () => (await import("./promote.ts")).promote,
};

export async function main(args: Arguments, name: string): Promise<number> {
  const store = Store.around(Deno.cwd()), command = name.split(" ")[1];
  // Reaping records the job's cost, which a damaged store cannot take.
  const orphan = command !== "erase" && await reapOrphan(store);
  if (orphan) tell(orphan);
  return await (await LOADERS[command]())(args, store);
}
