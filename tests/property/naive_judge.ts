// The rules for bytes, read word for word, over whole pictures. It shares no code with the engine.

const isSame = (a, b) => a.kind === b.kind && a.target === b.target && a.bytes.equals(b.bytes);
const startsWith = (entry, prefix) =>
  entry.kind === "file" && entry.bytes.subarray(0, prefix.bytes.length).equals(prefix.bytes);

/**
 * Returns "rule path" for each violation, sorted. `acknowledged` has the picture at each of the run's markers, and the
 * world comes after `markers` of them. The rule is "unsure" where it depends on the calls, which pictures do not show.
 */
export function judgeNaively(before, after, world, { acknowledged, markers, hasRenames, scratch, judgesCreated }) {
  const hasMarker = markers > 0 && markers === acknowledged.length;
  const plainRuleAt = (path) => {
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
  const ruleBrokenAt = (path) => {
    const rule = plainRuleAt(path), old = before.get(path), found = world.get(path);
    if (hasMarker || acknowledged.length < 2) return rule;
    const versions = [...acknowledged.slice(Math.max(0, markers - 1)), after].map((picture) => picture.get(path));
    const isLike = (other) => found && other ? isSame(found, other) : found === other, [then] = versions;
    const extendsOne = (all) => found && all.some((version) => version?.kind === "file" && startsWith(found, version));
    if ((rule === "hybrid" || rule === "missing") && versions.some(isLike)) return false;
    if (rule === "hybrid" && extendsOne([old, ...versions])) return "unsure";
    if (rule === "hybrid" && hasRenames) return "unsure";
    if (rule || !markers || versions.some(isLike) || (!then && !old)) return rule;
    const mayBeUntouched = then && old && isSame(then, old);
    return hasRenames || mayBeUntouched || extendsOne(versions) ? "unsure" : "not_durable";
  };

  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => path && !scratch.some((top) => `${path}/`.startsWith(`${top}/`)))
    .flatMap((path) => ruleBrokenAt(path) ? `${ruleBrokenAt(path)} ${path}` : []).sort();
}
