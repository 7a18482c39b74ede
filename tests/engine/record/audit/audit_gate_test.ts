import assert from "node:assert/strict";
import { Keeper } from "../../../../engine/process/keeper.ts";
import { auditFilter, AuditGate } from "../../../../engine/record/audit/audit_gate.ts";
import { Origins } from "../../../../engine/record/audit/origins.ts";
import { Replacements } from "../../../../engine/record/audit/replacements.ts";
import { serveNextStop } from "../../../../engine/record/tracer.ts";
import { StackTaker } from "../../../../engine/site/stacks/stacks.ts";
import { inheritedEnvironment } from "../../../../engine/support/environment.ts";
import { withHelper } from "../../../../ffi/helper.ts";
import { lastStop, Stop } from "../../../../ffi/trace.ts";

Deno.test("a child is known once its parent reports it, as the parent may exit before the child has run", {
  ignore: Deno.build.os !== "linux",
}, () =>
  withHelper((parts) => {
    const stacks = new StackTaker({ noHooks: true }), origins = new Origins(stacks);
    const keeper = new Keeper(parts.keeper, {
      role: "command",
      argv: ["sh", "-c", "i=0; while [ $((i += 1)) -le 30 ]; do sleep 600 & done"],
      ...{ environment: inheritedEnvironment(), filter: auditFilter(), waitsForTracer: true, isForeground: true },
    });
    const gate = new AuditGate(keeper, stacks, origins, new Replacements(origins, { ignores: () => true }));
    const known = [];
    try {
      while (!gate.ending) if (serveNextStop() === Stop.SPAWNED) known.push(gate.owns(lastStop.detail));
    } finally {
      gate.close(), keeper.close(), stacks.close();
    }
    assert.deepEqual(known, Array(30).fill(true));
  }));
