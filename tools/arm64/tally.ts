// Judges the guest's messages as they come, and prints a line for each check.
import assert from "node:assert/strict";
import { reportSchema } from "../../engine/report/schema.ts";
import type { Check } from "./check.ts";
import type { Ending } from "./machine.ts";
import { GUEST_UID, type JobResult, type Message } from "./protocol.ts";

const CONSOLE_LINES_SHOWN = 30;

export class Tally {
  readonly #unanswered: Map<number, Check>;
  readonly #counts = { passed: 0, failed: 0, skipped: 0 };
  #hasFinished = false;

  constructor(checks: Check[]) {
    this.#unanswered = new Map(checks.entries());
  }

  hear(message: Message): void {
    if (message.kind === "finished") this.#hasFinished = true;
    else if (message.kind === "started") {
      const { kernel, arch, deno, uid } = message;
      this.#judge(
        `the guest is Linux ${kernel} on ${arch}, with Deno ${deno}, as user ${uid}`,
        () => assert.deepEqual([arch, deno, uid], ["aarch64", Deno.version.deno, GUEST_UID]),
      );
    } else {
      this.#answer(this.#unanswered.get(message.job)!, message.result, message.seconds);
      this.#unanswered.delete(message.job);
    }
  }

  /** Prints the closing lines, and returns whether all went well. A check without a result has failed. */
  close(ending: Ending): boolean {
    const [next] = this.#unanswered.values();
    if (next || !this.#hasFinished) {
      const cause = this.#hasFinished ? "garbled its output" : ending.cause;
      console.log(`FAILED the guest ${cause}: checks without a result: ${this.#unanswered.size}`);
      if (next) console.log(indented(`The first is: ${next.name}`));
      for (const line of ending.console.slice(-CONSOLE_LINES_SHOWN)) console.log(indented(line));
      this.#counts.failed += this.#unanswered.size || 1;
    }
    const { passed, failed, skipped } = this.#counts;
    console.log(`The guest ran for ${Math.round(ending.seconds)} s`);
    console.log(`${passed} passed, ${failed} failed${skipped ? `, ${skipped} skipped` : ""}`);
    return failed === 0;
  }

  #answer(check: Check, result: JobResult, seconds: number): void {
    if ("skipped" in result) {
      this.#counts.skipped++;
      return console.log(`skip   ${check.name}: ${result.skipped}`);
    }
    this.#judge(`${check.name} [${seconds.toFixed(1)} s]`, () => {
      if ("error" in result) assert.fail(result.error);
      reportSchema.parse(result.outcome.report);
      check.verify(result.outcome);
    });
  }

  #judge(name: string, verify: () => void): void {
    try {
      verify();
      this.#counts.passed++;
      console.log(`ok     ${name}`);
    } catch (error) {
      this.#counts.failed++;
      console.log(`FAILED ${name}\n${indented((error as Error).message.trim())}`);
    }
  }
}

function indented(text: string): string {
  return text.replace(/^/gm, "       | ");
}
