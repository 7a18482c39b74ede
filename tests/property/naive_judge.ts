// The rules for bytes, read word for word, over whole pictures. It shares no code with the engine.

const isSame = (a, b) => a.kind === b.kind && a.target === b.target && a.bytes.equals(b.bytes);
const startsWith = (entry, prefix) =>
  entry.kind === "file" && entry.bytes.subarray(0, prefix.bytes.length).equals(prefix.bytes);

/** Returns "rule path" for each violation, sorted. */
export function judgeNaively(before, after, world, { hasMarker, scratch, judgesCreated }) {
  const ruleBrokenAt = (path) => {
    const old = before.get(path), fresh = after.get(path), found = world.get(path);
    if (!fresh) return hasMarker && found && "not_durable";
    if (!found) return old ? "missing" : hasMarker && "not_durable";
    if (!old) return judgesCreated && fresh.kind === "file" && !isSame(found, fresh) && "partial";
    if (old.bytes.length && fresh.bytes.length > old.bytes.length && startsWith(fresh, old)) {
      return !startsWith(found, old) ? "rewritten" : hasMarker && isSame(found, old) && "not_durable";
    }
    if (!isSame(found, old) && !isSame(found, fresh)) return "hybrid";
    return hasMarker && !isSame(found, fresh) && "not_durable";
  };

  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => path && !scratch.some((top) => `${path}/`.startsWith(`${top}/`)))
    .flatMap((path) => ruleBrokenAt(path) ? `${ruleBrokenAt(path)} ${path}` : []).sort();
}
