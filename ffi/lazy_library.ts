// Deno.dlopen compiles a stub for every function at once, which takes as long as a thousand calls without one.

const CALLS_WITHOUT_STUB = 1000;
/** Deno makes no stub for a function that takes a struct. A C function never notices an argument after its last. */
const SPARE = { type: { struct: ["u8"] }, value: new Uint8Array(1) } as const;

type Call = (...parameters: unknown[]) => unknown;

/** Like `Deno.dlopen`, but a function is bound at its first call, and only one that is called often gets its stub. */
export function openLazily<Symbols extends Record<string, Deno.ForeignFunction>>(
  path: string,
  definitions: Symbols,
): Pick<Deno.DynamicLibrary<Symbols>, "symbols" | "close"> {
  // Held open, so that later bindings find the library in memory even where its file has gone.
  const opened: { close(): void }[] = [Deno.dlopen(path, {})], symbols: Record<string, Call> = {};
  const bind = (key: string, definition: Deno.ForeignFunction): Call => {
    const library = Deno.dlopen(path, { [key]: definition });
    opened.push(library);
    return library.symbols[key] as Call;
  };
  for (const key in definitions) {
    let calls = 0, plain: Call | undefined;
    symbols[key] = (...parameters) => {
      const definition = definitions[key];
      if (++calls === CALLS_WITHOUT_STUB) symbols[key] = bind(key, definition);
      plain ??= bind(key, { ...definition, parameters: [...definition.parameters, SPARE.type] });
      return plain(...parameters, SPARE.value);
    };
  }
  return {
    symbols: symbols as Deno.DynamicLibrary<Symbols>["symbols"],
    close: () => opened.forEach((library) => library.close()),
  };
}
