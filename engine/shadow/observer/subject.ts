// What an event says was explored. The choice of faults and the rival make no other define.
import type { Define } from "../../define/define.ts";
import type { Fault } from "../../define/faults.ts";
import type { Case } from "../../report/cases/schema.ts";
import { restoreDefine } from "../../report/cases/stored_define.ts";
import { orUndefined } from "../../support/fallible.ts";
import { lstatIfPresent } from "../../support/places.ts";
import type { Subject } from "../store/event.ts";
import { portableDefine } from "./case.ts";
import { defineHash } from "./fingerprints.ts";
import { guardedFiles, guardsHash } from "./guards.ts";

/** `top` is the checkout, or a copy of it. */
export async function subjectOf(
  define: Define,
  top: string,
  model: Case["power_loss"],
  faults: Fault[],
  checkout = top,
): Promise<Subject> {
  const hashesOf = async (define: Define): Promise<Pick<Subject, "define" | "guards">> => ({
    define: await defineHash(define, top),
    guards: await guardsHashOfCopy(define, top, checkout),
  });
  return {
    ...await hashesOf({ ...define, rival: undefined }),
    // A power cut takes the place of the kill, and of no other fault.
    model: model && (faults.includes("kill") || !faults.length) ? model : "process-kill",
    faults,
    race: faults.includes("race") ? await hashesOf(define) : undefined,
  };
}

/** A copy lacks the guarded files that are installed or ignored, which makes its check no other check. */
function guardsHashOfCopy(define: Define, copy: string, checkout: string): Promise<string> {
  if (copy === checkout) return guardsHash(define, copy);
  const live = restoreDefine(portableDefine(define, copy), checkout), paths = guardedFiles(live, checkout);
  const textAt = (path: string): string | undefined => orUndefined(() => Deno.readTextFileSync(path));
  const isSame = guardedFiles(define, copy).every((path) => paths.includes(path)) &&
    paths.every((path) =>
      !lstatIfPresent(`${copy}/${path}`) || textAt(`${copy}/${path}`) === textAt(`${checkout}/${path}`)
    );
  return isSame ? guardsHash(live, checkout) : guardsHash(define, copy);
}
