import { evidenceVersionOf } from "./versions.ts";
import type { Case, Evidence, StoredDefine } from "./schema.ts";

export function evidenceOf({ define, exhibit, ops_total, contract_version, power_loss, fault }: Case): Evidence {
  return {
    schema: "sideeye/evidence",
    evidence_version: evidenceVersionOf({ power_loss, fault }, exhibit),
    contract_version,
    operation: wordsOf(define.operation, define),
    ...define.rival && { rival: wordsOf(define.rival, define) },
    ...define.server && { server: wordsOf(define.server.command, define) },
    ...power_loss && { power_loss },
    crash_points: ops_total,
    window: { first: exhibit.crash_point, last: exhibit.last_crash_point },
    ...exhibit,
  };
}

/** A portable case spells its paths from its own directory, and a reader expects them from where the command runs. */
function wordsOf(argv: StoredDefine["operation"], { cwd = "." }: StoredDefine): string[] {
  const prefix = `${cwd.replace(/^\.\//, "")}/`;
  const respell = (path: string): string =>
    prefix.startsWith("../") && path.startsWith(prefix) ? path.slice(prefix.length).replace(/^(?!\.\.\/)/, "./") : path;
  return argv.map((word, index) => typeof word !== "string" ? respell(word.path) : index ? word : respell(word));
}
