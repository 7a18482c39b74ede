// The tools' arguments. They are checked here and not by the SDK, so that a bad one gets a report like any refusal.
import type { Options } from "../../engine/api/options.ts";
import { FAULT_CHOICES, type FaultChoice } from "../../engine/define/faults.ts";
import { PERSISTENCE_MODELS } from "../../engine/define/persistence_models.ts";
import { JUDGES } from "../../engine/define/schema.ts";
import { OBSERVE_MODES } from "../../engine/define/settings.ts";
import { Refusal } from "../../engine/support/refusal.ts";
import { nearest } from "../../engine/support/words.ts";

/** The one that a tool requires is always there, and it never reads the others that seem to be. */
export interface Arguments {
  config_path: string;
  case_path: string;
  command: string[];
  cwd?: string;
  state?: string;
  check?: string[];
  rival?: string[];
  marker?: string;
  baseline?: string;
  depth?: 1 | 2;
  observe?: Options["observe"];
  power_loss?: Options["powerLoss"];
  judge?: typeof JUDGES[number];
  faults?: FaultChoice[];
  exhaustive?: boolean;
  or_explore?: boolean;
  twice?: boolean;
}

/** The one that is required, then those that are not. */
export type Signature = [keyof Arguments, ...(keyof Arguments)[]];

interface Parameter {
  type: "string" | "boolean" | "integer" | "array";
  enum?: readonly (string | number)[];
  items?: { type: "string"; enum?: readonly string[] };
  minItems?: 1;
  description: string;
}

const WORDS = { type: "array", items: { type: "string" }, minItems: 1 } as const;

const PARAMETERS: Record<keyof Arguments, Parameter> = {
  config_path: { type: "string", description: "A sideeye.toml inside the root: absolute, or relative to the root." },
  case_path: { type: "string", description: "A FAIL's `case`, its number, or a saved case inside the root." },
  command: { ...WORDS, description: 'The program and its arguments, with no shell: ["./todo", "add", "milk"].' },
  cwd: { type: "string", description: "Where the command runs: a directory inside the root. Default: the root." },
  state: {
    type: "string",
    description:
      "The directory whose files are judged, relative to the root. Default: cwd. It is left as it was found.",
  },
  check: {
    ...WORDS,
    description: "A command that exits 0 where the files are usable, old or new, and fails where they are damaged.",
  },
  rival: { ...WORDS, description: "A command that runs at the same time, to find lost updates under the fault race." },
  marker: { type: "string", description: "Text on the command's stdout that claims that the change is saved." },
  baseline: {
    type: "string",
    description: "A baseline inside the root, whose findings are accepted. It is only read.",
  },
  depth: {
    type: "integer",
    enum: [1, 2],
    description: "With 2, the check is also crashed while it repairs what a first crash left.",
  },
  observe: {
    type: "string",
    enum: OBSERVE_MODES,
    description: "How calls are recorded. Leave it out unless a refusal asks for it.",
  },
  power_loss: {
    type: "string",
    enum: PERSISTENCE_MODELS,
    description: "Judge what a power cut could leave, and name the missing fsync. posix is the stricter model.",
  },
  judge: {
    type: "string",
    enum: JUDGES,
    description: "In place of the config's judge. all fails any torn file; data spares disposable files and whole " +
      "intermediate versions; check leaves the verdict to the config's check. Never use it to make a FAIL go away.",
  },
  faults: {
    type: "array",
    items: { type: "string", enum: FAULT_CHOICES },
    minItems: 1,
    description: "What to try, in place of the config's list (kill by default) or the case's own fault. " +
      "Each but kill runs the operation once for each point. all includes race only where there is a rival. " +
      "Never drop a fault to make a FAIL go away.",
  },
  exhaustive: {
    type: "boolean",
    description: "Inject each fault at every point. Otherwise, above 100 points, like calls are sampled.",
  },
  or_explore: {
    type: "boolean",
    description: "Where the case no longer applies, explore its define instead. Use it after a fix.",
  },
  twice: { type: "boolean", description: "Record twice, and list the files that differ between the runs." },
};

export function inputSchemaOf(signature: Signature): Record<string, unknown> {
  return {
    type: "object",
    properties: Object.fromEntries(signature.map((name) => [name, PARAMETERS[name]])),
    required: [signature[0]],
    additionalProperties: false,
  };
}

export function parseArguments(signature: Signature, given: Record<string, unknown>): Arguments {
  // Some clients send null for what is left out.
  const args = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  if (Number.isSafeInteger(args.case_path)) args.case_path = String(args.case_path);
  for (const [name, value] of Object.entries(args)) {
    const known = signature.find((other) => other === name);
    if (!known) throw refusal(`Unknown argument "${name}"`, `Did you mean "${nearest(name, signature)}"?`);
    const parameter = PARAMETERS[known];
    if (!fits(value, parameter)) {
      throw refusal(
        `The argument "${name}" must be ${wantedFor(parameter)}, but is ${JSON.stringify(value)}`,
        "Correct that value.",
      );
    }
  }
  if (!(signature[0] in args)) {
    throw refusal(`The argument "${signature[0]}" is missing`, `Give it. ${PARAMETERS[signature[0]].description}`);
  }
  return args as unknown as Arguments;
}

function fits(value: unknown, { type, enum: values, items }: Omit<Parameter, "description">): boolean {
  if (items) {
    return Array.isArray(value) && value.length > 0 &&
      value.every((item, at) => item === "" && at > 0 && !items.enum || fits(item, items));
  }
  if (values) return values.some((allowed) => allowed === value);
  return type === "boolean" ? typeof value === "boolean" : typeof value === "string" && /^[^\0]+$/.test(value);
}

function wantedFor({ type, enum: values, items }: Parameter): string {
  if (items) {
    return items.enum ? `a list of one or more of ${items.enum.join(", ")}` : "a list of words, the program first";
  }
  return values ? `one of ${values.join(", ")}` : type === "boolean" ? "true or false" : "a path or a text";
}

function refusal(message: string, nextStep: string): Refusal {
  return new Refusal("define_invalid", message, nextStep);
}
