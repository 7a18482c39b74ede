// Where the native parts may live: they are loaded as code, so nobody else may be able to replace them.

/** In order of preference. */
export function cacheCandidates(): string[] {
  const home = Deno.env.get("HOME");
  const chosen = Deno.env.get("XDG_CACHE_HOME"), cache = chosen?.startsWith("/") ? chosen : home && `${home}/.cache`;
  const shared = [Deno.env.get("TMPDIR"), "/tmp", "/var/tmp", Deno.env.get("XDG_RUNTIME_DIR"), "/dev/shm"];
  return [cache && `${cache}/sideeye`, ...shared.map((parent) => parent && `${parent}/sideeye-cache-${Deno.uid()}`)]
    .filter((path): path is string => path !== undefined && path.startsWith("/") && isPreloadable(path));
}

/** LD_PRELOAD splits its value at spaces and colons, and expands what follows a dollar sign. */
function isPreloadable(path: string): boolean {
  return !/[\s:$]/.test(path);
}

/** Makes the directory, and returns its real path. Throws where another user could write to it, or move it away. */
export function makePrivate(cache: string): string {
  const STICKY = 0o1000, OTHERS_WRITE = 0o022;
  Deno.mkdirSync(cache, { recursive: true, mode: 0o700 });
  const own = Deno.lstatSync(cache), real = Deno.realPathSync(cache);
  if (!own.isDirectory || own.uid !== Deno.uid() || own.mode! & OTHERS_WRITE) {
    throw new Error("another user could write there");
  }
  if (!isPreloadable(real)) throw new Error("its real path holds a space");
  for (let above = real; (above = above.slice(0, above.lastIndexOf("/")));) {
    const { uid, mode } = Deno.statSync(above);
    const isOwnerTrusted = uid === 0 || uid === Deno.uid() || uid === Deno.statSync("/").uid;
    if (!isOwnerTrusted || (mode! & OTHERS_WRITE && !(mode! & STICKY))) {
      throw new Error(`another user could write to ${above}`);
    }
  }
  return real;
}
