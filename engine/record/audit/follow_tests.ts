// One real run of a project's tests, with each replacement that it makes.
import type { Bytes } from "../../../ffi/bytes.ts";
import { GateDenied, Keeper } from "../../process/keeper.ts";
import { StackTaker } from "../../site/stacks/stacks.ts";
import { type Ending, Refusal } from "../../support/refusal.ts";
import { type Relaying, serveInForeground } from "../foreground.ts";
import { forTracing } from "../record.ts";
import { auditFilter, AuditGate } from "./audit_gate.ts";
import { Origins } from "./origins.ts";
import { type Listener, Replacements } from "./replacements.ts";

export interface TestRunPlan extends Relaying {
  argv: string[];
  environment: readonly Bytes[];
  noHooks?: boolean;
  keeperPath: string;
  /** Aborting kills the tests. */
  signal?: AbortSignal;
  /** `catchUp` is called every few milliseconds, while the tests wait. */
  listener: Listener & { catchUp(): Promise<void> };
}

export interface TestRun extends Pick<AuditGate, "unfollowed" | "wasIoUringDenied"> {
  ending: Ending;
  /** Those that outlived the command, and were killed. */
  survivors: string[];
  /** Whether more files were removed than could be remembered. */
  hasForgottenRemovals: boolean;
}

export async function followTests(plan: TestRunPlan): Promise<TestRun> {
  const { argv, listener } = plan, stacks = new StackTaker({ noHooks: plan.noHooks });
  const origins = new Origins(stacks), replacements = new Replacements(origins, listener);
  const keeper = new Keeper(plan.keeperPath, {
    ...{ role: "command", argv, environment: forTracing(plan.environment), filter: auditFilter() },
    ...{ waitsForTracer: true, isForeground: true },
  });
  let gate: AuditGate | undefined;
  try {
    gate = new AuditGate(keeper, stacks, origins, replacements);
    const ending = await serveInForeground(
      gate,
      keeper.pid,
      plan,
      () => (plan.signal?.throwIfAborted(), listener.catchUp()),
    );
    keeper.listen(0);
    return {
      ending,
      survivors: gate.processNames,
      hasForgottenRemovals: replacements.hasForgottenRemovals,
      unfollowed: gate.unfollowed,
      wasIoUringDenied: gate.wasIoUringDenied,
    };
  } catch (error) {
    throw error instanceof GateDenied ? cannotAudit(error) : error;
  } finally {
    gate?.close();
    keeper.close();
    replacements.finishAll();
    stacks.close();
  }
}

function cannotAudit(error: GateDenied): Refusal {
  return new Refusal(
    "platform_unsupported",
    `The tests were not run: "sideeye audit" needs ptrace and seccomp, which are denied here (${error.message})`,
    "Allow them (in Docker: --cap-add SYS_PTRACE).",
  );
}
