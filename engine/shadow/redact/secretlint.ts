// secretlint's recommended rules. Import only types from here: packed_modules.ts says why.
// Named in full because a project that starts cli/main.ts by its address does not see this one's import map.
// deno-lint-ignore-file no-import-prefix
import { Buffer } from "node:buffer";
import { lintSource } from "npm:@secretlint/core@13.1.0";
import { secretLintProfiler } from "npm:@secretlint/profiler@13.1.0";
import { rules } from "npm:@secretlint/secretlint-rule-preset-recommend@13.1.0";
import type { Secret } from "./secret_patterns.ts";

// The rules take this global for granted, and an older Deno gives it to no bundle.
if (!("Buffer" in globalThis)) Object.assign(globalThis, { Buffer });
// It would keep a hundred marks for every text.
secretLintProfiler.setEnabled(false);

const PREFIX = "@secretlint/secretlint-rule-";
const OPTIONS: Record<string, object | undefined> = { [`${PREFIX}aws`]: { enableIDScanRule: true } };

// Evidence is data, so a `secretlint-disable` comment in it switches nothing off.
const config = {
  rules: rules.filter(({ meta }) => meta.id !== `${PREFIX}filter-comments`)
    .map((rule) => ({ id: rule.meta.id, rule, options: OPTIONS[rule.meta.id] })),
};

export async function lint(content: string): Promise<Secret[]> {
  const { messages } = await lintSource({
    source: { content, filePath: "evidence.txt", ext: ".txt", contentType: "text" },
    options: { config, noPhysicFilePath: true },
  });
  return messages.map(({ ruleId, range: [start, end], data }) => {
    // Some rules give the secret's length, but count it from the name in front of it.
    const quoted = Object.values(data ?? {}).find((value) => typeof value === "string" && value.length === end - start);
    const shift = typeof quoted === "string" ? Math.max(0, content.indexOf(quoted, start) - start) : 0;
    return { rule: ruleId.replace(PREFIX, ""), start: start + shift, end: end + shift };
  });
}
