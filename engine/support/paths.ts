// Paths as plain strings. They serve text and bytes alike, since "/" is the same in both.

// The bundler would hoist a static import, and then even `sideeye version` would wait for it.
export const { dirname, matchesGlob, normalize, relative, resolve } = await import("node:path");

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
