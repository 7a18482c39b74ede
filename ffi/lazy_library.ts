// Deno.dlopen compiles a stub for every function at once, which takes as long as a hundred calls without one.

const CALLS_WITHOUT_STUB = 100;

type Call = (...parameters: unknown[]) => unknown;

/** Like `Deno.dlopen`, but only a function that is called often gets its stub. */
export function openLazily<Symbols extends Record<string, Deno.ForeignFunction>>(
  path: string,
  definitions: Symbols,
): Pick<Deno.DynamicLibrary<Symbols>, "symbols" | "close"> {
  const entries = Object.entries(definitions), symbols: Record<string, Call> = {};
  const addresses = Deno.dlopen(
    path,
    Object.fromEntries(entries.map(([key, { name = key }]) => [key, { name, type: "pointer" } as const])),
  );
  const opened: { close(): void }[] = [addresses];
  for (const [key, definition] of entries) {
    let calls = 0, direct: { call: Call } | undefined;
    symbols[key] = (...parameters) => {
      if (++calls === CALLS_WITHOUT_STUB) {
        const library = Deno.dlopen(path, { [key]: definition });
        opened.push(library);
        symbols[key] = library.symbols[key] as Call;
      }
      direct ??= new Deno.UnsafeFnPointer(addresses.symbols[key] as never, definition) as { call: Call };
      return direct.call(...parameters);
    };
  }
  return {
    symbols: symbols as Deno.DynamicLibrary<Symbols>["symbols"],
    close: () => opened.forEach((library) => library.close()),
  };
}
