// What users write: a define, in sideeye.toml, as flags, in a case file or as a library argument.
import { FAULT_CHOICES } from "./faults.ts";
import { z } from "../support/zod.ts";

export const INVARIANTS = ["created", "rerun", "durable"] as const;
export const JUDGES = ["all", "data", "check"] as const;

/** A refinement has no JSON Schema of its own, so it carries the `keywords` that say the same. */
function rule<T>(holds: (value: T) => boolean, error: string, keywords: object): z.core.$ZodCheck<T> {
  return z.refine(holds, { error, params: { keywords } });
}

function without(pattern: RegExp, error: string): z.core.$ZodCheck<string> {
  return rule((value) => !pattern.test(value), error, { not: { pattern: pattern.source } });
}

// deno-lint-ignore no-control-regex
const word = z.string("must be a string").check(without(/\x00/, "must not hold a NUL character"));
const text = word.check(without(/^\s*$/, "must not be empty"));

const namesProgram = rule<string[]>((words) => Boolean(words[0]), "must name a program", {
  minItems: 1,
  not: { items: [{ enum: [""] }] },
});

const command = z.union(
  [text, z.array(word).check(namesProgram)],
  'must be a string, such as "./tool save", or an array of strings, such as ["./tool", "save"]',
);

const STATUS = "must be an exit status from 0 to 255";
const status = () =>
  z.union([
    z.int(STATUS).check(z.gte(0, STATUS), z.lte(255, STATUS)),
    z.string().check(z.regex(/^([01]?[0-9]?[0-9]|2[0-4][0-9]|25[0-5])$/, STATUS)),
  ], STATUS);

const scratchPath = () =>
  text.check(
    without(/^[/]/, "must be relative to the state, not absolute"),
    without(/(^|[/])\.\.([/]|$)/, 'must not hold ".."'),
    without(/^(\.?[/])*\.?$/, "must name something below the state, not the state itself"),
  );

const apparatusEntry = () =>
  text.check(z.regex(
    /^(env:[^=\s]+(=|$)|(preload|pythonpath|note):[\s\S])/,
    "must be env:NAME, env:NAME=VALUE, preload:LIB, pythonpath:FILE or note:TEXT",
  ));

const invariant = () => z.enum(INVARIANTS, `must be one of ${INVARIANTS.join(", ")}`);

const fault = () => z.enum(FAULT_CHOICES, `must be one of ${FAULT_CHOICES.join(", ")}`);

export const BAD_VARIABLE_NAMES: [pattern: RegExp, complaint: string][] = [
  // deno-lint-ignore no-control-regex
  [/^$|[=\s\x00]/, 'is not a variable\'s name: a name is not empty, and holds no "=", space or NUL'],
  [/^SIDEEYE_STATE_DIR$/, "cannot be set: it is always the state's path"],
  [/^__proto__$/, "cannot be set: the name is reserved"],
];

// Names are checked first, because a record drops the key __proto__ without a word.
const variables = () =>
  z.pipe(
    z.transform((input: unknown, { issues }) => {
      for (const name of input && typeof input === "object" ? Object.keys(input) : []) {
        const message = BAD_VARIABLE_NAMES.find(([pattern]) => pattern.test(name))?.[1];
        if (message) issues.push({ code: "custom", path: [name], message, input, params: { isAboutKey: true } });
      }
      return input;
    }),
    z.record(z.string(), word, 'must be a table, such as { HOME = "{state}/home" }'),
  );

/** One value may stand without brackets. */
function listOf<T extends z.ZodMiniType>(item: T): z.ZodMiniUnion<readonly [z.ZodMiniArray<T>, T]> {
  return z.union([z.array(item), item], "must be an array of strings");
}

type Makers = Record<string, () => z.ZodMiniType>;
type Optional<Given extends Makers> = { [Key in keyof Given]: z.ZodMiniOptional<ReturnType<Given[Key]>> };

/** Building a schema takes longer than checking a value, so the keys that `input` lacks get none. Default: all. */
function optional<Given extends Makers>(makers: Given, input: unknown = makers): Optional<Given> {
  const wanted = Object.entries(makers).filter(([key]) => key in Object(input));
  return Object.fromEntries(wanted.map(([key, make]) => [key, z.optional(make())])) as Optional<Given>;
}

const OPTIONAL_FIELDS = {
  setup: () => command,
  check: () => command,
  marker: () => word.check(z.minLength(1, "must not be empty")),
  expected_status: status,
  cwd: () => text,
  env: variables,
  scratch: () => listOf(scratchPath()),
  apparatus: () => listOf(apparatusEntry()),
  invariant: () => listOf(invariant()),
  judge: () => z.enum(JUDGES, `must be one of ${JUDGES.join(", ")}`),
  protect: () => listOf(text),
  faults: () =>
    z.union([z.array(fault()).check(z.minLength(1, "must name a fault")), fault()], "must be an array of strings"),
  rival: () => command,
};

/** With `input`, this and the schemas below serve only to check that value. */
export const defineFields = (input?: unknown) => ({ operation: command, ...optional(OPTIONAL_FIELDS, input) });

export const DEFINE_KEYS = ["operation", ...Object.keys(OPTIONAL_FIELDS)];

const OPTIONAL_OF_SERVER = { init: () => command, stop: () => command };
export const SERVER_KEYS = ["command", "ready", ...Object.keys(OPTIONAL_OF_SERVER)];

const TABLE = "must be a table";
const OPTIONAL_TABLES = {
  server: () => z.strictObject({ command, ready: command, ...optional(OPTIONAL_OF_SERVER) }, TABLE),
  recovery: () => z.strictObject({ command, check: command }, TABLE),
};

export const defineSchema = (input?: unknown) =>
  z.strictObject({ state: text, ...defineFields(input), ...optional(OPTIONAL_TABLES, input) }, "must be an object");

export const configSchema = (input?: { define?: unknown }) =>
  z.strictObject({
    world: z.strictObject({ state: text }, TABLE),
    define: z.strictObject(defineFields(input?.define), TABLE),
    ...optional(OPTIONAL_TABLES, input),
  });

/** A define with the keys of sideeye.toml, in one object. */
export type DefineInput = z.infer<ReturnType<typeof defineSchema>>;
