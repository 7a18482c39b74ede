// JSON Schemas from the zod schemas.
import { type core, registry, toJSONSchema } from "zod/mini";
import type { FORMATS } from "../../cli/arguments/grammar.ts";
import { auditSchema } from "../../engine/report/audit_schema.ts";
import { caseSchema } from "../../engine/report/cases/schema.ts";
import { BAD_VARIABLE_NAMES, configSchema } from "../../engine/define/schema.ts";
import { timelineCallSchema } from "../../engine/journal/timeline_schema.ts";
import * as report from "../../engine/report/schema.ts";
import { CONFIG_HELP } from "./config_help.ts";

type Format = typeof FORMATS[number];
type Node = core.JSONSchema.BaseSchema;

const SOURCES: Record<Format, { schema: core.$ZodType; title: string; description: string }> = {
  config: { schema: configSchema(), title: "sideeye.toml", description: "A define: what Sideeye is to test." },
  report: { schema: report.reportSchema, title: "Sideeye report", description: "What --json writes for one verdict." },
  suite: {
    schema: report.suiteSchema,
    title: "Sideeye suite",
    description: "What --json writes for several configs or cases.",
  },
  case: { schema: caseSchema, title: "Sideeye case", description: 'A saved failure, for "sideeye replay".' },
  audit: { schema: auditSchema, title: "Sideeye audit", description: 'What --json writes for "sideeye audit".' },
};

/** Parts that occur several times are written once, under these names. */
const SHARED = registry<{ id: string }>()
  .add(report.callSchema, { id: "call" })
  .add(timelineCallSchema, { id: "timeline_call" })
  .add(report.affectedPathSchema, { id: "affected_path" });

/** Adds what each refinement says of itself. One that says nothing would make the schema too lenient, unnoticed. */
function addRefinements(schema: core.$ZodType, node: Node): void {
  const refinements = (schema._zod.def.checks ?? []).map((check) => check._zod.def)
    .filter((def): def is core.$ZodCustomDef => def.check === "custom");
  for (const { params } of refinements) {
    if (!params?.keywords) throw new Error("A refinement has no JSON Schema keywords: write it with rule()");
    const keywords: Node = params.keywords;
    if (!node.allOf?.includes(keywords)) node.allOf = [...node.allOf ?? [], keywords];
  }
}

/** For `env`, the only table with free keys. Draft 4 has no propertyNames, so a bad name is one that no value fits. */
function forbidBadNames(node: Node): void {
  delete node.propertyNames;
  node.patternProperties = Object.fromEntries(BAD_VARIABLE_NAMES.map(([{ source }]) => [source, { not: {} }]));
}

function describeKeys(node: Node, prefix = ""): void {
  for (const [key, value] of Object.entries(node.properties ?? {}) as [string, Node][]) {
    node.properties![key] = { description: CONFIG_HELP[prefix + key as keyof typeof CONFIG_HELP], ...value };
    describeKeys(value, `${prefix}${key}.`);
  }
}

export function schemaText(format: Format): string {
  const { schema, title, description } = SOURCES[format];
  const { $schema, ...body } = toJSONSchema(schema, {
    target: "draft-07",
    // What a reader accepts, so that only the config's strict tables forbid other keys.
    io: "input",
    metadata: SHARED,
    override({ zodSchema, jsonSchema: node }) {
      addRefinements(zodSchema, node);
      if (node.propertyNames) forbidBadNames(node);
      if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
    },
  });
  if (format === "config") describeKeys(body);
  return `${JSON.stringify({ $schema, title, description, ...body }, null, 2)}\n`;
}
