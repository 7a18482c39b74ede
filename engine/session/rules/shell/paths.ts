// Paths as a log spells them, which need not exist on this machine.

const NOT_NORMAL = /\\|\/\/|\/$|(^|\/)\.\.?(\/|$)/;

/** The log may come from Windows. */
export function isAbsolute(path: string): boolean {
  return /^(\/|[A-Za-z]:[\\/]|\\\\)/.test(path);
}

/** Joins by text alone. A path from `~` or a variable is as good as absolute, and two relative ones stay relative. */
export function resolve(base: string, path: string): string {
  const whole = isAbsolute(path) || /^[~$]/.test(path) ? path : `${base}/${path}`, parts: string[] = [];
  if (!NOT_NORMAL.test(whole)) return whole;
  for (const part of whole.split(/[\\/]/)) {
    if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return (whole.startsWith("/") ? "/" : "") + parts.join("/") || ".";
}
