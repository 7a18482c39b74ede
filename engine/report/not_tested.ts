// What a verdict does not say.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import type { PersistenceModel } from "../define/persistence_models.ts";
import { some } from "../support/words.ts";
import type { ShowPath } from "./exhibit.ts";
import type { Facts } from "./facts.ts";
import { unsyncedRenames } from "../faults/kill/unsynced_renames.ts";

function leftOutOf(model: PersistenceModel): string[] {
  return [
    "states outside the sample",
    `what the ${model} model leaves out: garbage bytes, tears inside a block, lost mmap stores, lost permissions, ` +
    `failed syncs, ${model === "ext4" ? "fast_commit" : "a rename that lands by halves"}, disks that ignore flushes`,
  ];
}

export function notTested(facts: Facts, show: ShowPath): string[] {
  const { define, recording, rulebook, model } = facts;
  const limits = [
    ...model ? [] : ["power loss", "torn writes"],
    "concurrent processes",
    ...model ? leftOutOf(model) : [],
  ];
  if (!recording) return limits;
  const listing = (what: string, paths: Iterable<Bytes>, remedy = ""): void => {
    const names = [...paths].sort().map(show);
    if (names.length) limits.push(`${what}: ${some(names)}${remedy && ` (${remedy})`}`);
  };
  const touched = [...facts.touched], hasCheck = define?.check !== undefined;
  if (recording.writers > 1) limits.push("other thread orders: only the interleaving that happened was judged");
  if (define?.scratch.length) limits.push(`scratch paths, by the built-in rules: ${some(define.scratch)}`);
  if (rulebook) {
    listing("appended tails", touched.filter((path) => rulebook.isLog(path)), "only the old part must survive");
    if (!define?.invariants.includes("created")) {
      const created = touched.filter((path) =>
        rulebook.isCreated(path) && rulebook.after.lookup(path)!.kind === "file"
      );
      listing("created files", created, define && !hasCheck ? 'add invariant = ["created"]' : "");
    }
    listing("deleted files", touched.filter((path) => rulebook.isDeleted(path)));
    listing(
      "the bytes of SQLite databases beside a journal",
      rulebook.leftToSqlite,
      `only a check can judge them${model ? ", and whether each of several commits lasts" : ""}`,
    );
    const wouldBeJudged = (path: Bytes): boolean => rulebook.isJudged(path) || rulebook.isCreated(path);
    listing("content that differs from run to run", [...facts.unstable].filter(wouldBeJudged));
  }
  listing("stores between two calls through shared mappings", recording.mapped);
  const isDurable = define?.invariants.includes("durable");
  if (model && define?.marker === undefined && !isDurable) {
    limits.push(
      'that a finished change lasts: the old state counts as good (explore with a marker, or invariant = ["durable"])',
    );
  }
  if (!model && isDurable) limits.push('the invariant "durable": no kill can undo a finished run (add --power-loss)');
  if (!model) {
    const lasting = unsyncedRenames(recording).filter((path) => recording.final.lookup(path));
    listing("renames without an fsync of the file before and the directory after", lasting, "try --power-loss posix");
  }
  if (!model && recording.markerPoint !== undefined && recording.markerPoint > recording.calls.length) {
    limits.push(
      "crashes after the marker: it reached stdout only after the last call (buffered output appears at exit)",
    );
  }
  if (hasCheck && facts.strategy === "journal" && recording.outsideWrites.length) {
    limits.push(
      `files outside the state, which the check saw as the whole run left them: ${
        some(recording.outsideWrites.map(toText))
      } ` +
        "(use a larger state, or --strategy rerun)",
    );
  }
  if (recording.survivors.length) limits.push(`what these would have done later: ${some(recording.survivors)}`);
  if (recording.wasIoUringDenied) {
    limits.push("io_uring: io_uring_setup got ENOSYS, so the program used ordinary calls");
  }
  if (recording.observe === "wrappers") limits.push("calls that bypass libc and leave no trace in the final state");
  return limits;
}
