// What a repair has found so far, which becomes its receipt however it ends.
import { CHECK_NAMES, type Receipt } from "../store/receipt.ts";
import { Stop } from "./stop.ts";

export type Check = Receipt["checks"][number];
type Result = Pick<Check, "result" | "detail">;

export const passed = (detail: string): Result => ({ result: "passed", detail });
export const notRun = (detail: string): Result => ({ result: "not run", detail });
export const resultOfBuild = (hasBuild: boolean): Result =>
  hasBuild ? passed("repair.build exited 0") : notRun("repair.build is not set");

const UNREACHED = notRun("The repair ended before it");

export class ReceiptDraft {
  readonly checks: Check[] = CHECK_NAMES.map((name) => ({ name, ...UNREACHED }));
  readonly timelines: Receipt["timelines"] = { before: [], after: [] };
  /** The finding's own is the first. */
  faults: NonNullable<Receipt["faults"]> = [];
  readonly notTried: NonNullable<Receipt["not_tried"]> = [];
  earlierPatch?: Receipt["earlier_patch"];
  patch?: Receipt["patch"];
  patchedTree?: string;
  agent?: Receipt["agent"];

  constructor(readonly onStep?: (check: Check) => void) {}

  /** So that nothing which one patch passed is credited to the next. */
  forgetPatch(): void {
    for (const check of this.checks.slice(CHECK_NAMES.indexOf("repair"))) Object.assign(check, UNREACHED);
    for (const tried of this.faults) tried.after = undefined;
    this.timelines.after = [];
    this.patch = this.patchedTree = undefined;
  }

  /** `work` fails by throwing a Stop. */
  async check(name: Check["name"], work: () => Result | Promise<Result>): Promise<void> {
    const check = this.checks.find((check) => check.name === name)!;
    try {
      Object.assign(check, await work());
    } catch (error) {
      if (!(error instanceof Stop)) throw error;
      Object.assign(check, { result: error.outcome === "cancelled" ? "not run" : "failed", detail: error.message });
      this.onStep?.(check);
      throw error;
    }
    this.onStep?.(check);
  }
}
