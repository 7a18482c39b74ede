// sideeye.toml.
import { dirname, resolve } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import { nearest } from "../support/words.ts";
import { adviceOnVariable, butIs, type Complaint, firstComplaint } from "./complaints.ts";
import { adviceOnValue, type Define, resolveDefine } from "./define.ts";
import { configSchema, DEFINE_KEYS, SERVER_KEYS } from "./schema.ts";
import { readUserFile } from "./text_file.ts";
import { lineOf, parseToml } from "./toml.ts";

const KEYS: Record<string, string[]> = {
  world: ["state"],
  define: DEFINE_KEYS,
  recovery: ["command", "check"],
  server: SERVER_KEYS,
};

const EXAMPLES: Record<string, string> = {
  world: '[world] with state = "./state"',
  state: 'state = "./state" under [world]',
  define: '[define] with operation = "./tool save"',
  operation: 'operation = "./tool save" under [define]',
};

export function loadConfig(given: string): Define {
  const path = resolve(given);
  const text = readUserFile(
    path,
    "config",
    'Write one with "sideeye init -- CMD", name one with --config, or give --state and --operation.',
  );
  const document = parseToml(text, path), parsed = configSchema(document).safeParse(document);
  if (!parsed.success) {
    const fault = firstComplaint(parsed.error.issues, document);
    throw new Refusal("define_invalid", `${path}:${lineOf(text, fault.keys)}: ${describe(fault)}`, nextStepFor(fault));
  }
  const { world, define, server, recovery } = parsed.data;
  const resolved = resolveDefine({ ...world, ...define, server, recovery }, dirname(path));
  // In TOML, a key that is added at the end of the file falls into the last table.
  for (const name of KEYS.define.filter((key) => Object.hasOwn(resolved.env, key))) {
    resolved.warnings.push(
      `"${name}" is in env, so it is a variable. If it is the define's ${name}, move it under [define]`,
    );
  }
  return { ...resolved, configPath: path };
}

function describe(fault: Complaint): string {
  const [table, key, variable] = fault.keys;
  if (variable !== undefined) return `${JSON.stringify(variable)} in env ${fault.complaint}${butIs(fault)}`;
  if (fault.kind === "unknown") return key ? `unknown key "${key}" in [${table}]` : `unknown key or table "${table}"`;
  if (key) return `"${key}" in [${table}] ${fault.complaint}${butIs(fault)}`;
  return `[${table}] ${fault.complaint}${fault.kind === "missing" ? `, and with it "${KEYS[table][0]}"` : ""}`;
}

function nextStepFor(fault: Complaint): string {
  const { kind, keys, value } = fault, [table] = keys, key = keys.at(-1)!;
  if (keys[1] === "env" && keys.length > 2) return adviceOnVariable(fault);
  if (kind === "missing") {
    return `Add ${
      EXAMPLES[key] ?? `${key} under [${table}], which needs both ${KEYS[table].slice(0, 2).join(" and ")}`
    }.`;
  }
  if (kind === "wrong") return adviceOnValue(key, value);
  if (key === "env" && keys.length === 1) return "Write it as [define.env], or as env = { … } under [define].";
  const home = Object.keys(KEYS).find((other) => KEYS[other].includes(key));
  if (home) return `Move it under [${home}].`;
  return keys.length > 1
    ? `Did you mean "${nearest(key, KEYS[table])}"?`
    : `Did you mean [${nearest(key, Object.keys(KEYS))}]?`;
}
