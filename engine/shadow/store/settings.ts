// A repository's shadow settings: their names, defaults, and how each is written on the command line.
import { jsonText } from "../../support/atomic_write.ts";
import { orAbsent, parseJson } from "../../support/fallible.ts";
import { Refusal } from "../../support/refusal.ts";
import { nearest } from "../../support/words.ts";
import type { Repository } from "../git/repository.ts";
import { makeDurably, writeDurably } from "./durable_file.ts";

export const MODES = ["off", "observe", "repair"] as const;

interface Setting<Value> {
  default: Value;
  wanted: string;
  /** Takes what is stored, or what a user typed. Undefined where it is no such value. */
  read(given: unknown): Value | undefined;
}

function fromJson(given: unknown): unknown {
  return typeof given === "string" && given.trimStart().startsWith("[") ? parseJson(given) : given;
}

const isWords = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((word) => typeof word === "string" && !word.includes("\0"));

/** A string is a shell line. */
const command: Setting<string[] | string | null> = {
  default: null,
  wanted: 'a shell line, or a JSON array of arguments such as ["./fix", "--all"]',
  read(given) {
    const value = fromJson(given);
    return typeof value === "string" && isWords([value]) || isWords(value) && value[0] ? value : undefined;
  },
};

function list(wanted: string, item: RegExp, initial: string[] = []): Setting<string[]> {
  return {
    default: initial,
    wanted: `${wanted}, separated by commas or as a JSON array`,
    read(given) {
      const value = fromJson(given),
        items = typeof value === "string" ? value.split(",").map((each) => each.trim()) : value;
      return isWords(items) && items.every((each) => item.test(each)) ? items : undefined;
    },
  };
}

function amount(initial: number, wanted: string, least: number, units: Record<string, number> = {}): Setting<number> {
  return {
    default: initial,
    wanted,
    read(given) {
      const [, number, unit] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/i.exec(String(given).trim()) ?? [];
      const value = Number(number) * (unit ? units[unit.toLowerCase()] : 1);
      return value >= least && Number.isFinite(value) ? value : undefined;
    },
  };
}

function choice<Name extends string>(names: readonly Name[]): Setting<Name> {
  return {
    default: names[0],
    wanted: `one of ${names.join(", ")}`,
    read: (given) => names.find((name) => name === given),
  };
}

const flag: Setting<boolean> = {
  default: false,
  wanted: "true or false",
  read: (given) =>
    /^(true|on|yes|1)$/i.test(String(given)) || (/^(false|off|no|0)$/i.test(String(given)) ? false : undefined),
};

const TIME_UNITS = { s: 1, m: 60, h: 3600, d: 86400 }, BYTE_UNITS = { kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 };
const seconds = (initial: number, least = 0): Setting<number> =>
  amount(initial, `a number of seconds${least ? " from 1" : ""}, or one such as 15m or 2h`, least, TIME_UNITS);
const days = (initial: number): Setting<number> => amount(initial, "a number of days", 0, { d: 1 });
const variables = list("names of variables, without values", /^[A-Za-z_]\w*$/);

const SETTINGS = {
  "mode": choice(MODES),
  "repair.command": command,
  "repair.build": command,
  "repair.test": command,
  "repair.mounts": list("absolute paths", /^\//),
  "repair.sandbox": choice(["gvisor", "bubblewrap"]),
  "repair.env": variables,
  "repair.network": flag,
  "repair.timeout": seconds(900, 1),
  "repair.daily_seconds": seconds(3600),
  "repair.classes": list("reproduced-fail or fail", /^(reproduced-fail|fail)$/, ["reproduced-fail"]),
  "analysis.command": command,
  "analysis.env": variables,
  "analysis.network": flag,
  "analysis.daily_seconds": seconds(0),
  "retention.days": days(30),
  "retention.bytes": amount(64 * 2 ** 20, "a number of bytes, or one such as 64MiB", 0, BYTE_UNITS),
  "cooldown": seconds(3600),
  "recurrence.days": days(14),
};

export type Key = keyof typeof SETTINGS;
export type Settings = { [Name in Key]: typeof SETTINGS[Name]["default"] };
export const KEYS = Object.keys(SETTINGS) as Key[];

const HEADER = { schema: "sideeye/shadow-settings", version: 1 };
const pathOf = ({ storeDirectory }: Repository): string => `${storeDirectory}/settings.json`;

export function argvOf(command: string[] | string): string[] {
  return typeof command === "string" ? ["/bin/sh", "-c", command] : command;
}

/** Those of them that are set. */
export function variablesNamed(names: string[]): Record<string, string> {
  return Object.fromEntries(Object.entries(Deno.env.toObject()).filter(([name]) => names.includes(name)));
}

export function keyNamed(name: string): Key {
  const key = KEYS.find((key) => key === name);
  if (key) return key;
  throw new Refusal("define_invalid", `Unknown setting "${name}"`, `Did you mean "${nearest(name, KEYS)}"?`);
}

export function readSettings(repository: Repository): Settings {
  const defaults = Object.fromEntries(KEYS.map((key) => [key, SETTINGS[key].default]));
  return { ...defaults, ...storedSettings(repository) } as Settings;
}

/** An empty text puts the default back. */
export function writeSetting(repository: Repository, key: Key, text: string): void {
  const value = text.trim() ? SETTINGS[key].read(text) : undefined;
  if (text.trim() && value === undefined) {
    // The value is not quoted, since NAME=value may hold a secret.
    const fault = `${key} takes ${SETTINGS[key].wanted}`;
    throw new Refusal("define_invalid", fault, 'Correct the value, or give "" for the default.');
  }
  makeDurably(repository.storeDirectory);
  writeDurably(pathOf(repository), jsonText({ ...HEADER, settings: { ...storedSettings(repository), [key]: value } }));
}

function storedSettings(repository: Repository): Partial<Settings> {
  const path = pathOf(repository), text = orAbsent(() => Deno.readTextFileSync(path));
  if (text === undefined) return {};
  const refuse = (fault: string, nextStep = "Correct or remove that file."): never => {
    throw new Refusal("environment", `The settings in "${path}" ${fault}`, nextStep);
  };
  const document = parseJson(text) as Partial<typeof HEADER & { settings: Record<string, unknown> }> | null | undefined;
  if (document === undefined) refuse("are not JSON");
  if (document?.schema !== HEADER.schema || !document.settings) return refuse("are not Sideeye's");
  if (document.version !== HEADER.version) refuse("are of a later version", "Upgrade Sideeye.");
  return Object.fromEntries(
    Object.entries(document.settings).map(([key, stored]) => {
      const value = Object.hasOwn(SETTINGS, key) ? SETTINGS[key as Key].read(stored) : undefined;
      return [key, value ?? refuse(`have a wrong or unknown "${key}"`)];
    }),
  );
}
