// A report, taken apart by fault. A power cut counts as the kill whose place it takes.
import type { Fault, ReportedFault } from "../../define/faults.ts";
import type { Exhibit, FaultVerdict, Report } from "../../report/schema.ts";

export interface Failure {
  fault: Fault;
  exhibit: Exhibit;
  casePath: string;
}

export function faultOf({ fault = "kill" }: { fault?: ReportedFault }): Fault {
  return fault === "power-loss" ? "kill" : fault;
}

/** Undefined where the exploration never came to that fault. */
export function resultUnder(report: Report, fault: Fault): FaultVerdict | undefined {
  return report.faults?.find((result) => faultOf(result) === fault);
}

export function faultsWhere({ faults = [] }: Report, test: (result: FaultVerdict) => boolean): Fault[] {
  return faults.filter(test).map(faultOf);
}

/** One for each fault that failed. */
export function failuresIn({ faults = [] }: Report): Failure[] {
  return faults.flatMap((result) => {
    // A fault's finding is its worst failure, and a kill's card hangs on its earliest.
    const exhibit = (faultOf(result) === "kill" ? result.earliest : undefined) ?? result.finding;
    return exhibit ? [{ fault: faultOf(result), exhibit, casePath: exhibit.case }] : [];
  });
}
