// Paths as plain strings. They serve text and bytes alike, since "/" is the same in both.

// The first four give what node:path gives. Loading that, or a port of it, which reaches for `process`, takes half as
// long as starting Deno.

export function dirname(path: string): string {
  const slash = path.replace(/(?<=[^/])\/+$/, "").lastIndexOf("/");
  if (slash < 0) return ".";
  return slash === 0 || !/[^/]/.test(path) ? "/" : slash === 1 && path[0] === "/" ? "//" : path.slice(0, slash);
}

export function normalize(path: string): string {
  const tidy = (path.startsWith("/") ? "/" : "") + partsOf(path).join("/") || ".";
  return path.endsWith("/") && tidy !== "/" ? `${tidy}/` : tidy;
}

export function resolve(...paths: string[]): string {
  const start = paths.findLastIndex((path) => path.startsWith("/"));
  return `/${partsOf((start < 0 ? [Deno.cwd(), ...paths] : paths.slice(start)).join("/")).join("/")}`;
}

export function relative(from: string, to: string): string {
  const [up, down] = [from, to].map((path) => partsOf(resolve(path)));
  let shared = 0;
  while (shared < up.length && up[shared] === down[shared]) shared++;
  return [...up.slice(shared).fill(".."), ...down.slice(shared)].join("/");
}

/** With each ".." applied, except at the start of a relative path. */
function partsOf(path: string): string[] {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "" || part === ".") continue;
    if (part !== "..") parts.push(part);
    else if (parts.length && parts.at(-1) !== "..") parts.pop();
    else if (!path.startsWith("/")) parts.push(part);
  }
  return parts;
}

/** Joins where either side may be empty, as the state's own relative path is. */
export function join(directory: string, name: string): string {
  if (!directory || !name) return directory || name;
  return directory.endsWith("/") ? directory + name : `${directory}/${name}`;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The directory of a relative path: empty at the top. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

/** Whether `path` is `directory` or lies below it. */
export function isWithin(path: string, directory: string): boolean {
  if (!path.startsWith(directory)) return false;
  return path.length === directory.length || directory === "" || directory === "/" || path[directory.length] === "/";
}

/** The part of `path` below `directory`, which must hold it. */
export function below(directory: string, path: string): string {
  return path.slice(directory.length).replace(/^\//, "");
}
