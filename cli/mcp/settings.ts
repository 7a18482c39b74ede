// The SIDEEYE_MCP_… variables.
import type { Options } from "../../engine/api/options.ts";
import { resolve } from "../../engine/support/paths.ts";
import { causeOf, Refusal } from "../../engine/support/refusal.ts";

export interface Settings {
  /** A real path. */
  root: string;
  /** Whether the user has said where states must lie. */
  hasStateRoot: boolean;
  /** Every path is absolute. */
  options: Pick<Options, "stateUnder" | "work" | "oracle" | "shim" | "allowUnverified" | "environment">;
}

const PREFIX = "SIDEEYE_MCP_";
const OFF = /^(0|false|no|off)$/i;

export function readSettings(): Settings {
  const root = directory("ROOT"), work = valueOf("WORK"), shim = valueOf("SHIM");
  if (!root) throw refusal("ROOT", "is not set", "Set it to the project's directory: tools read nothing outside it.");
  return {
    root,
    hasStateRoot: valueOf("STATE_ROOT") !== undefined,
    options: {
      stateUnder: directory("STATE_ROOT") ?? root,
      work: work && resolve(work),
      shim: shim && resolve(shim),
      oracle: !OFF.test(valueOf("ORACLE") ?? "0"),
      allowUnverified: isOn("ALLOW_UNVERIFIED"),
      environment: childEnvironment(),
    },
  };
}

/** Clients' configs often leave a variable empty to mean unset. */
function valueOf(name: string): string | undefined {
  return Deno.env.get(PREFIX + name) || undefined;
}

function refusal(name: string, fault: string, nextStep: string): Refusal {
  return new Refusal("environment", `${PREFIX}${name} ${fault}`, nextStep);
}

function directory(name: string): string | undefined {
  const given = valueOf(name);
  if (given === undefined) return undefined;
  const refuse = (fault: string): Refusal =>
    refusal(name, `is "${given}", which ${fault}`, "Set it to the absolute path of a project's directory.");
  let path: string;
  try {
    path = Deno.realPathSync(given);
  } catch (error) {
    throw refuse(`cannot be reached (${causeOf(error)})`);
  }
  if (!Deno.statSync(path).isDirectory) throw refuse("is not a directory");
  if (path === "/") throw refuse("would confine nothing");
  return path;
}

function isOn(name: string): boolean {
  const value = valueOf(name) ?? "0";
  if (/^(1|true|yes|on)$/i.test(value)) return true;
  if (OFF.test(value)) return false;
  throw refusal(name, `is "${value}"`, "Set it to 1 or 0.");
}

function childEnvironment(): Record<string, string> {
  const names = (valueOf("CHILD_ENV") ?? "").split(",").map((name) => name.trim()).filter(Boolean);
  // The entry is not quoted, since NAME=value may hold a secret.
  const bad = names.findIndex((name) => /[\s=*]/.test(name));
  if (bad >= 0) {
    throw refusal(
      "CHILD_ENV",
      `has something other than a name as entry ${bad + 1}`,
      "List only names, as in HOME,LANG.",
    );
  }
  return Object.fromEntries(["PATH", ...names].flatMap((name) => {
    const value = Deno.env.get(name);
    return value === undefined ? [] : [[name, value]];
  }));
}
