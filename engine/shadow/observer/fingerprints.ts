// What makes two findings one. Stored cards hang on these hashes, so what goes into them must not change.
import type { Define } from "../../define/define.ts";
import type { Exhibit, Report } from "../../report/schema.ts";
import { hashOfJson } from "../../support/hashes.ts";
import type { Finding, Subject } from "../store/event.ts";
import { placeIn, portableDefine, replacePath } from "./case.ts";
import { faultOf } from "./failures.ts";

const LOOKS_RANDOM = /^(?=.*\d).{4,}$|^(?=.*[a-z])(?=.+[A-Z]).{6,}$/;
const TOO_SHORT_TO_BE_RANDOM = /^[a-z]{1,5}$/;

export function defineHash(define: Define, top: string): Promise<string> {
  const portable = portableDefine(define, top), { state } = portable;
  // A state outside the repository is often a new temporary directory each time.
  const withoutState = (_: string, value: unknown): unknown =>
    typeof value === "string" && state.startsWith("/") ? replacePath(value, state, "(state)") : value;
  return hashOfJson(JSON.parse(JSON.stringify(portable, withoutState)));
}

/** What stands for the define of `sideeye run`. */
export function commandHash(argv: string[], { command_cwd, state, scratch }: Report, top: string): Promise<string> {
  const [cwd, judged] = [command_cwd!, state!].map((path) => placeIn(top, path));
  return hashOfJson({ run: argv.map((word) => replacePath(word, top, ".")), cwd, judged, scratch });
}

export function fingerprintOf(detector: Finding["detector"], ...parts: unknown[]): Promise<string> {
  return hashOfJson([detector, ...parts]);
}

/** The same for every model of a crash, which `fingerprintAmong` tells apart. */
export function failFingerprint({ define, race }: Subject, exhibit: Exhibit, top: string): Promise<string> {
  const { invariant, after, before, pattern } = exhibit, fault = faultOf(exhibit), shape = shapeOf(exhibit, top);
  return fault === "kill"
    ? fingerprintOf("fail", define, invariant, shape, after.op, before.op)
    : fingerprintOf("fail", race?.define ?? define, fault, shape, pattern);
}

/** The subject, with `*` for each word that may differ in another run. In a new file's name, most may. */
function shapeOf({ subject, paths }: Exhibit, top: string): string {
  const isNew = paths.find(({ path }) => path === subject)?.before.kind === "absent";
  const mayDiffer = (word: string): boolean => isNew ? !TOO_SHORT_TO_BE_RANDOM.test(word) : LOOKS_RANDOM.test(word);
  return replacePath(subject, top, ".").replace(/\w+/g, (word) => mayDiffer(word) ? "*" : word);
}
