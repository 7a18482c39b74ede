// The directories that Sideeye keeps its own files in.
import { OWN_UID } from "../../ffi/system.ts";
import { orUndefined } from "./fallible.ts";
import { baseName, dirname, join, resolve } from "./paths.ts";
import { messageOf, Refusal } from "./refusal.ts";

export function lstatIfPresent(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || /not a directory/i.test(messageOf(error))) return undefined;
    throw error;
  }
}

/** Resolves every symlink in a path whose last parts need not exist yet. */
export function realPath(path: string, hops = 0): string {
  const absolute = resolve(path), real = absolute === "/" ? absolute : orUndefined(() => Deno.realPathSync(absolute));
  if (real !== undefined) return real;
  const parent = realPath(dirname(absolute), hops), last = join(parent, baseName(absolute));
  return hops < 40 ? orUndefined(() => realPath(resolve(parent, Deno.readLinkSync(last)), hops + 1)) ?? last : last;
}

/** The real path of a file that can be run. */
export function realExecutable(path: string): string | undefined {
  const status = orUndefined(() => Deno.statSync(path));
  return status?.isFile && status.mode! & 0o111 ? orUndefined(() => Deno.realPathSync(path)) : undefined;
}

/** Up to `length` bytes from the start of a file. */
export function firstBytes(path: string, length: number): Uint8Array {
  const file = Deno.openSync(path), bytes = new Uint8Array(length);
  try {
    return bytes.subarray(0, file.readSync(bytes) ?? 0);
  } finally {
    file.close();
  }
}

/** The outermost symlink on the way to an absolute path, the path itself included. */
export function symlinkOnTheWay(path: string): string | undefined {
  if (path === "/") return undefined;
  return symlinkOnTheWay(dirname(path)) ?? (lstatIfPresent(path)?.isSymlink ? path : undefined);
}

export function temporaryDirectory(): string {
  return resolve(Deno.env.get("TMPDIR") || "/tmp");
}

export function homeDirectory(): string | undefined {
  const home = Deno.env.get("HOME");
  return home?.startsWith("/") ? home : undefined;
}

/** Where `--work` points, checked but not yet made. */
export function workPath(given: string | undefined): string {
  const path = resolve(given ?? `${temporaryDirectory()}/sideeye-${OWN_UID}`);
  refuseForeignWork(path);
  return realPath(path);
}

export function makeWorkDirectory(path: string): void {
  try {
    Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw badWork(path, `cannot be made (${messageOf(error)})`);
  }
  refuseForeignWork(path);
}

function refuseForeignWork(path: string): void {
  let status: Deno.FileInfo | undefined;
  try {
    status = lstatIfPresent(path);
  } catch (error) {
    throw badWork(path, `cannot be reached (${messageOf(error)})`);
  }
  if (!status) return;
  if (status.isSymlink) throw badWork(path, "is a symlink");
  if (!status.isDirectory) throw badWork(path, "is not a directory");
  if (status.uid !== OWN_UID) throw badWork(path, "belongs to another user");
}

function badWork(path: string, fault: string): Refusal {
  return new Refusal("environment", `The work directory "${path}" ${fault}`, "Give --work a directory of your own.");
}

/** Where locks, backups and kept files would go, so as to survive a reboot. Undefined with no usable home. */
export function lastingPath(): string | undefined {
  const chosen = Deno.env.get("XDG_STATE_HOME");
  if (chosen?.startsWith("/")) return realPath(`${chosen}/sideeye`);
  const home = homeDirectory();
  // A home that is missing or closed to us is no home.
  const isOurs = home !== undefined && orUndefined(() => Deno.statSync(home))?.uid === OWN_UID;
  return isOurs ? realPath(`${home}/.local/state/sideeye`) : undefined;
}

/** Makes the lasting directory, or falls back on the work directory. */
export function makeLastingDirectory(work: string): string {
  const path = lastingPath();
  try {
    if (!path) return work;
    Deno.mkdirSync(`${path}/states`, { recursive: true, mode: 0o700 });
    Deno.removeSync(Deno.makeTempFileSync({ dir: path }));
    return Deno.statSync(path).uid === OWN_UID ? path : work;
  } catch {
    return work;
  }
}

/** Stays the same when a directory is renamed, and across a reboot, which can change device numbers. */
export function identityOfDirectory(path: string): string | undefined {
  const status = lstatIfPresent(path);
  return status?.isDirectory && status.birthtime ? `${status.ino} ${status.birthtime.getTime()}` : undefined;
}
