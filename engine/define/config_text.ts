// Writes TOML that people will read and edit.

/** A string, a number or an array of strings, as TOML. */
export function tomlValue(value: string | number | readonly string[]): string {
  if (typeof value === "object") return `[${value.map(tomlValue).join(", ")}]`;
  // JSON's escapes are TOML's, but TOML also forbids a raw DEL.
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}

export function tomlInlineTable(table: Record<string, string>): string {
  const keyOf = (name: string): string => /^[\w-]+$/.test(name) ? name : tomlValue(name);
  return `{ ${Object.entries(table).map(([name, value]) => `${keyOf(name)} = ${tomlValue(value)}`).join(", ")} }`;
}

/** A command in its short form, where splitting that on spaces gives it back. */
export function tomlCommand(argv: readonly string[]): string {
  const isPlain = argv.every((word) => /^[\w@%+:,./=-]+$/.test(word)) && !argv[0].includes("=");
  return tomlValue(isPlain ? argv.join(" ") : argv);
}
