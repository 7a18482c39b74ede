// Apart from the configs, so that exploring does not load the format of cases.
import { loadCase } from "../../report/cases/load.ts";
import { dirname, resolve } from "../../support/paths.ts";
import type { MemberKind } from "./members.ts";

export const CASES: MemberKind = {
  noun: "case",
  extension: ".json",
  counts(name, text, isNested) {
    const schema = /"schema"\s*:\s*"sideeye\/(\w+)"/.exec(text)?.[1];
    if (schema === "case") return true;
    if (/^(evidence|report|suite|preflight)$/.test(schema ?? "")) return false;
    return !/^(package|package-lock|deno|tsconfig|.*\.schema)\.json$/.test(name) &&
      (!isNested || !/[\]}]\s*$/.test(text));
  },
  defineOf(path) {
    const { state, server } = loadCase(path, undefined).saved.define;
    return { state: resolve(dirname(path), state), server };
  },
};
