// The logs under the paths that the user gave.
import { join } from "../../../engine/support/paths.ts";

export interface LogFile {
  /** With no symbolic link in it. */
  path: string;
  modified: number;
  /** Changes when the file does. */
  stamp: string;
}

/** `roots` are real paths. Links below them are not followed, since they can lead anywhere. */
export async function logsUnder(roots: string[]): Promise<LogFile[]> {
  const paths = new Set(roots);
  for (const root of roots) await collect(root, paths);
  const files = await Promise.all(Array.from(paths, logFileAt));
  return files.flatMap((file) => file ?? []).sort((a, b) => b.modified - a.modified || (a.path < b.path ? -1 : 1));
}

/** Undefined where it is no regular file, or a link has taken its place or that of a directory above it. */
export async function logFileAt(path: string): Promise<LogFile | undefined> {
  const [real, info] = await Promise.all([Deno.realPath(path), Deno.lstat(path)]).catch(() => []);
  if (real !== path || !info?.isFile) return undefined;
  const modified = info.mtime?.getTime() ?? 0;
  return { path, modified, stamp: `${info.ino} ${info.size} ${modified}` };
}

async function collect(directory: string, paths: Set<string>): Promise<void> {
  try {
    for await (const { name, isFile, isDirectory } of Deno.readDir(directory)) {
      if (isDirectory) await collect(join(directory, name), paths);
      else if (isFile && name.endsWith(".jsonl")) paths.add(join(directory, name));
    }
  } catch {
    // It is a file, is gone or is closed to us: there is nothing in it to list.
  }
}
