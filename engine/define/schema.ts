// What users write: a define, in sideeye.toml, as flags, in a case file or as a library argument.
import { z } from "../zod.ts";

export const INVARIANTS = ["created", "rerun", "durable"] as const;

const hasNoNul = (text: string): boolean => !text.includes("\0");

const word = z.string("must be a string").check(z.refine(hasNoNul, "must not hold a NUL character"));
const text = word.check(z.refine((value) => value.trim() !== "", "must not be empty"));

const command = z.union(
  [text, z.array(word).check(z.refine((words) => words.length > 0 && words[0] !== "", "must name a program"))],
  'must be a string, such as "./tool save", or an array of strings, such as ["./tool", "save"]',
);

const STATUS = "must be an exit status from 0 to 255";
const status = z.union([z.int(STATUS), z.string().check(z.regex(/^\d{1,3}$/, STATUS))], STATUS)
  .check(z.refine((value) => +value >= 0 && +value <= 255, STATUS));

const scratchPath = text.check(
  z.refine((path) => !path.startsWith("/"), "must be relative to the state, not absolute"),
  z.refine((path) => !path.split("/").includes(".."), 'must not hold ".."'),
  z.refine((path) => !/[*?]|\[.+\]/.test(path), "takes no globs: name each path, or the directory that holds them"),
  z.refine((path) => !/^(\.?\/)*\.?$/.test(path), "must name something below the state, not the state itself"),
);

const apparatusEntry = text.check(z.regex(
  /^(env:[^=\s]+(=.*)?|preload:.+|pythonpath:.+|note:.+)$/s,
  "must be env:NAME, env:NAME=VALUE, preload:LIB, pythonpath:FILE or note:TEXT",
));

const invariant = z.enum(INVARIANTS, `must be one of ${INVARIANTS.join(", ")}`);

/** One value may stand without brackets. */
function listOf<T extends z.ZodMiniType>(item: T): z.ZodMiniUnion<readonly [z.ZodMiniArray<T>, T]> {
  return z.union([z.array(item), item], "must be an array of strings");
}

export const defineFields = {
  operation: command,
  setup: z.optional(command),
  check: z.optional(command),
  marker: z.optional(word.check(z.minLength(1, "must not be empty"))),
  expected_status: z.optional(status),
  cwd: z.optional(text),
  scratch: z.optional(listOf(scratchPath)),
  apparatus: z.optional(listOf(apparatusEntry)),
  invariant: z.optional(listOf(invariant)),
  protect: z.optional(listOf(text)),
};

const TABLE = "must be a table";
const recovery = z.optional(z.strictObject({ command, check: command }, TABLE));

export const defineSchema = z.strictObject({ state: text, ...defineFields, recovery }, "must be an object");

export const configSchema = z.strictObject({
  world: z.strictObject({ state: text }, TABLE),
  define: z.strictObject(defineFields, TABLE),
  recovery,
});

/** A define with the keys of sideeye.toml, in one object. */
export type DefineInput = z.infer<typeof defineSchema>;
