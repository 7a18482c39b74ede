import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { LEAF_COMMANDS } from "../cli/arguments/grammar.ts";
import { parseArguments, splitCommand } from "../cli/arguments/parse.ts";
import { readBaseline } from "../engine/api/audit/baseline_file.ts";
import { caseSchema } from "../engine/report/cases/schema.ts";
import { configSchema } from "../engine/define/schema.ts";
import { auditSchema } from "../engine/report/audit_schema.ts";
import { reportSchema } from "../engine/report/schema.ts";
import { toJSONSchema } from "zod/mini";
import { ROOT, scratchTest } from "./support/scratch.ts";

const page = (name) => Deno.readTextFileSync(`${ROOT}/docs/${name}.md`);
const codeSpans = (text) => new Set(Array.from(text.matchAll(/`([^`\n]+)`/g), ([, span]) => span));

/** Every key at any depth of a schema, and every value of the enums that `enumKeys` name. */
function namesIn(schema, enumKeys = []) {
  const walk = (node) =>
    typeof node !== "object" || !node ? [] : [
      ...Object.entries(node.properties ?? {}).flatMap((
        [key, { enum: values }],
      ) => [key, ...enumKeys.includes(key) ? values : []]),
      ...Object.values(node).flatMap(walk),
    ];
  return [...new Set(walk(toJSONSchema(schema)))];
}

Deno.test("docs/reference/report.md has every field and reason of the report's schema, and no field besides", () => {
  const text = page("reference/report").split("## Preflight")[0], documented = codeSpans(text);
  const names = namesIn(reportSchema, ["unknown_reason", "setup_error_reason", "violation"]);
  assert.deepEqual(names.filter((name) => !documented.has(name)), []);
  assert.deepEqual([...documented].filter((span) => /^[a-z0-9]+(_[a-z]+)+$/.test(span) && !names.includes(span)), []);
});

Deno.test("docs/guides/audit.md has every field of the audit's schema, and no field besides", () => {
  // It leaves the parts of a call site and of an exhibit to docs/reference/report.md.
  const documented = codeSpans(page("guides/audit")), names = namesIn(auditSchema, ["unknown_reason"]);
  const { findings, safe_sites, dropped, not_followed, baseline } = toJSONSchema(auditSchema).properties;
  const parts = [
    findings.items,
    safe_sites.items,
    dropped,
    not_followed.items,
    baseline,
    baseline.properties.stale.items,
  ];
  const own = [auditSchema.shape, ...parts.map(({ properties }) => properties)].flatMap(Object.keys);
  assert.deepEqual(own.filter((name) => !documented.has(name)), []);
  const others = [...documented].filter((span) => /^[a-z0-9]+(_[a-z]+)+$/.test(span) && !names.includes(span));
  assert.deepEqual(others.sort(), ["data_loss", "io_uring", "node_modules"]);
});

scratchTest("the command lines and the baseline in docs/guides/audit.md are ones that Sideeye takes", (s) => {
  const lines = page("guides/audit").match(/(?<=^[ $-]*(run: )?sideeye )audit .*/gm);
  assert.ok(lines.length >= 8);
  for (const line of lines) {
    const [command, words] = splitCommand(line.split(" "));
    assert.ok(parseArguments(command, words).afterDashes.length, line);
  }
  s.write({ "base.json": page("guides/audit").match(/```json\n([^]*?)```/)[1] });
  assert.equal(readBaseline(s.path("base.json")).length, 1);
});

Deno.test("docs/reference/cli.md has every command and flag, and no flag besides", () => {
  const text = page("reference/cli"), documented = new Set(text.match(/(?<=`)--[a-z0-9-]+/g));
  const flags = LEAF_COMMANDS.flatMap((command) => command.flags).flatMap(({ name, alias }) => [name, alias ?? name]);
  assert.deepEqual(documented, new Set([...flags, "version"].map((name) => `--${name}`)));
  for (const { name } of LEAF_COMMANDS) assert.match(text, new RegExp(`^\\|[^|]*\`${name}\\b`, "m"));
});

Deno.test("docs/reference/config.md and docs/guides/cases.md have every key", () => {
  const config = codeSpans(page("reference/config")), cases = codeSpans(page("guides/cases"));
  assert.deepEqual(namesIn(configSchema()).filter((key) => !config.has(key) && !config.has(`[${key}]`)), []);
  assert.deepEqual(Object.keys(caseSchema.shape).filter((key) => key !== "schema" && !cases.has(key)), []);
});

Deno.test("every link in the manual leads to a page and a heading that exist", () => {
  for (
    const path of [
      `${ROOT}/README.md`,
      `${ROOT}/CHANGELOG.md`,
      ...globSync(`${ROOT}/docs/**/*.md`),
    ]
  ) {
    const prose = Deno.readTextFileSync(path).replace(/^```[^]*?^```/gm, "");
    for (const [link, file, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? resolve(dirname(path), file) : path;
      const headings = (Deno.statSync(target).isFile ? Deno.readTextFileSync(target) : "").match(/(?<=^#+ ).*/gm) ?? [];
      assert.ok(
        !anchor || headings.some((text) => text.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-") === anchor),
        `${path}: ${link}`,
      );
    }
  }
});

scratchTest("real reports of every verdict hold to the schema, with no field that it lacks", async (s) => {
  s.write({ "state/a": "old\n" });
  const check = "grep -qx -e old -e new state/a";
  const reports = [
    await s.explore({
      operation: "echo new > state/a; echo ok",
      check,
      marker: "ok",
      recovery: { command: "true", check },
    }),
    await s.explore({ operation: "sed -i s/old/new/ state/a; echo x > outside", scratch: ["cache"] }),
    await s.explore({ operation: "exit 1" }),
    await s.explore({ operation: "true", setup: "exit 1" }),
    await s.report(["run", "--", "sh", "-c", "echo new > state/a"]),
  ];
  assert.deepEqual(reports.map(({ exit_code }) => exit_code), [1, 0, 2, 3, 1]);
  for (const report of reports) assert.deepEqual(reportSchema.parse(report), report);
});
