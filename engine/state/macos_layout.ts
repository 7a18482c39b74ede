// The directories of macOS that no state may be, beyond those that it shares with Linux.

export const MACOS_LAYOUT = {
  directories: [
    "/Applications",
    "/Library",
    "/Library/Application Support",
    "/Library/Preferences",
    "/Users",
    "/Volumes",
    "/cores",
    "/opt/homebrew",
    "/opt/local",
    "/private/etc",
    "/private/tmp",
    "/private/var/db",
    "/private/var/log",
    "/private/var/root",
    "/private/var/run",
    "/private/var/tmp",
  ],
  /** /System/Volumes/Data is a second name for every user's files, which no comparison of paths would see through. */
  trees: ["/System", "/bin", "/sbin"],
  /** These two match a folded path. */
  homes: /^\/users\/[^/]+(\/library(\/(application support|containers|preferences))?)?$/,
  /** Down to each user's own temporary and cache directories. */
  scratchAreas: /^\/private\/var\/folders(\/[^/]+){0,3}$/,
};

/** A volume there usually ignores case, and how an accent is encoded. */
export function folded(path: string): string {
  return path.normalize("NFD").toLowerCase();
}
