// An environment is a list of `NAME=value` entries, which need not be UTF-8.
import { type Bytes, fromText } from "../../ffi/bytes.ts";

export function variableOf(environment: readonly Bytes[], name: string): Bytes | undefined {
  return environment.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
}

export function withVariables(environment: readonly Bytes[], values: Record<string, Bytes>): Bytes[] {
  const kept = environment.filter((entry) => !Object.hasOwn(values, entry.split("=", 1)[0]));
  return [...kept, ...Object.entries(values).map(([name, value]) => `${fromText(name)}=${value}`)];
}
