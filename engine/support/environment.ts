// An environment is a list of `NAME=value` entries, which need not be UTF-8.
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { ownEnvironment } from "../../ffi/process.ts";

export function variableOf(environment: readonly Bytes[], name: string): Bytes | undefined {
  return environment.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
}

export function withVariables(environment: readonly Bytes[], values: Record<string, Bytes>): Bytes[] {
  const names = new Set(Object.keys(values).map(fromText));
  const kept = environment.filter((entry) => !names.has(entry.split("=", 1)[0]));
  return [...kept, ...Object.entries(values).map(([name, value]) => `${fromText(name)}=${value}`)];
}

/** What every command of a define gets. `env` is the define's table, and `statePath` the state's real path. */
export function commandEnvironment(
  inherited: readonly Bytes[],
  env: Record<string, string>,
  statePath: string,
): Bytes[] {
  // A program prefers these to HOME, so they would lead it back to the real home directory.
  const kept = Object.hasOwn(env, "HOME") ? inherited.filter((entry) => !/^XDG_\w+_HOME=/.test(entry)) : inherited;
  const expand = (value: string): Bytes => fromText(value.replaceAll("{state}", () => statePath));
  const values = Object.entries(env).map(([name, value]) => [name, expand(value)]);
  return withVariables(kept, { ...Object.fromEntries(values), SIDEEYE_STATE_DIR: fromText(statePath) });
}

/** Default: this process's own. */
export function inheritedEnvironment(given: Record<string, string> | undefined): Bytes[] {
  return given ? Object.entries(given).map((pair) => fromText(pair.join("="))) : ownEnvironment();
}
