import type { Call } from "../record/journal.ts";
import type { CallSite } from "../report/schema.ts";

export function callSiteOf(call: Call): Promise<CallSite> {
  return Promise.resolve({ process: call.process.name, pid: call.process.pid, call: call.function });
}
