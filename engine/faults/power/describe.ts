// A loss and its fix, as the fields of an exhibit.
import { type Bytes, toText } from "../../../ffi/bytes.ts";
import { stopsAtDriveCache } from "../../journal/drive_cache.ts";
import {
  type Call,
  callAt,
  type Journal,
  pointAfter,
  stepsInto,
  type Store,
  storesAmong,
  worldAt,
} from "../../journal/journal.ts";
import { storePhrase, timelineCall, timelineStore } from "../../journal/timeline.ts";
import { type InodeId, ROOT_SLOT } from "../../journal/tree/tree.ts";
import { callSiteOf } from "../../site/call_site.ts";
import { groupBy } from "../../support/maps.ts";
import { below, dirname, isWithin, join } from "../../support/paths.ts";
import type { Explanation } from "../model/explanation.ts";
import { type Atom, type DataAtom, type Event, isAck } from "./atoms.ts";
import type { Ordering } from "./ordering.ts";
import type { Loss, MissingSync, Repair } from "./shrink.ts";

const MOST_LOST_CALLS = 100, MOST_SHOWN_SYNCS = 8;

type LostCall = NonNullable<Explanation["lost"]>[number];

export async function describeLoss(
  { state, lost }: Loss,
  { syncs, obstacle }: Repair,
  ordering: Ordering,
  journal: Journal,
  cwd: string,
): Promise<Explanation> {
  const missing = syncs.map((sync) => describeSync(sync, journal, cwd)).sort((a, b) => a.after_call - b.after_call);
  const hasSeenMarker = ordering.events.slice(0, state.cut).some(({ what }) => what === "marker");
  return {
    after_marker: journal.markerPoint === undefined ? undefined : hasSeenMarker,
    ...await describeLost(lost, ordering, journal),
    missing_sync: missing,
    missing_sync_proved: !obstacle,
    ...lost.length
      ? {
        pattern: syncs.length ? "missing sync" : "torn write",
        advice: adviceFor(missing.map(({ description }) => description), obstacle, journal),
      }
      : {},
  };
}

export async function describeLost(lost: Atom[], ordering: Ordering, journal: Journal): Promise<Explanation> {
  const byEvent = [...groupBy(lost, ({ index }) => ordering.events[ordering.eventOf[index]])];
  const calls = byEvent.slice(0, MOST_LOST_CALLS).map(([event, atoms]) => lostCall(event, atoms, journal));
  const first = calls.length ? stepOf(byEvent[0][0], journal) : undefined;
  if (first) calls[0].call_site = await callSiteOf(first);
  return { lost: calls, lost_omitted: Math.max(0, byEvent.length - MOST_LOST_CALLS) || undefined };
}

/** Undefined for stores that were not seen one by one. */
function stepOf({ what, call, point, stores = 0 }: Event, journal: Journal): Call | Store | undefined {
  return what === "store" ? storesAmong(stepsInto(journal, point))[stores - 1] : callAt(journal, call!);
}

function lostCall(event: Event, lost: Atom[], journal: Journal): LostCall {
  if (event.what === "store") {
    const store = stepOf(event, journal) as Store | undefined,
      part = lost.length < event.atoms.length ? "some data" : "all";
    if (store) return { ...timelineStore(store, event.call!, event.stores!), part };
    const [path = ""] = worldAt(journal, event.point).pathsOf((lost[0] as DataAtom).inode);
    return { number: event.call!, op: "store", path: toText(join(journal.root, path)), part };
  }
  const call = timelineCall(callAt(journal, event.call!)!, event.call!);
  const amountIn = (atoms: Atom[]): number => atoms.filter(({ kind }) => kind === "data").length;
  if (event.what === "write" && call.op !== "write") return { ...call, part: "unsynced source" };
  if (lost.length === event.atoms.length) return { ...call, part: "all" };
  return { ...call, part: !amountIn(lost) ? "size" : amountIn(lost) < amountIn(event.atoms) ? "some data" : "data" };
}

function describeSync(
  { inode, after, before }: MissingSync,
  journal: Journal,
  cwd: string,
): NonNullable<Explanation["missing_sync"]>[number] {
  const call = stepOf(after, journal), world = worldAt(journal, after.point);
  const isDirectory = after.atoms.some(({ kind }) => kind === "name") && !!world.find(inode)?.entries;
  const [inState]: (Bytes | undefined)[] = world.pathsOf(inode);
  const isUnnamed = inState === undefined && call?.kind === "call" && call.path.endsWith(" (deleted)");
  const outside = (): Bytes =>
    inode === ROOT_SLOT.directory
      ? dirname(journal.root)
      : isUnnamed
      ? (call as Call).to!
      : pathBeforeArrival(inode, after.call!, journal);
  const path = toText(inState === undefined ? outside() : join(journal.root, inState));
  const name = cwd !== "/" && isWithin(path, cwd) ? below(cwd, path) || "." : path;
  // A file that was written outside has no call of its own to come after.
  const isImport = after.point === after.call, afterCall = isImport ? after.call! - 1 : after.call!;
  const beforeWhat = isAck(before)
    ? before.what === "marker" ? "success is claimed" : "the exit"
    : before.what === "store"
    ? storeName(before)
    : before.what === "output"
    ? "the next output on stdout"
    : before.call === undefined || before.call === afterCall + 1
    ? `the ${before.what}`
    : `the ${before.what} at call ${before.call}`;
  return {
    op: "fsync",
    path,
    after_call: afterCall,
    before_call: before.call,
    description: `${after.what === "store" ? "msync or fsync" : "fsync"} ${
      isDirectory ? "the directory " : isUnnamed ? "the unnamed file that becomes " : ""
    }${name} ${
      isImport ? "once it is written" : after.what === "store" ? `after ${storeName(after)}` : `after call ${afterCall}`
    }, before ${beforeWhat}`,
  };
}

function storeName({ call, stores }: Event): string {
  return storePhrase(stores, call!);
}

/** It may have come inside a directory, and by an exchange from either end. */
function pathBeforeArrival(inode: InodeId, number: number, journal: Journal): Bytes {
  const { path, to = path } = callAt(journal, number)!;
  const arrived = join(journal.root, worldAt(journal, pointAfter(number)).pathsOf(inode)[0]);
  return isWithin(arrived, to) ? join(path, below(to, arrived)) : join(to, below(path, arrived));
}

function adviceFor(syncs: string[], obstacle: Repair["obstacle"], { steps }: Journal): string {
  const hidden = syncs.length - MOST_SHOWN_SYNCS;
  const list = [...syncs.slice(0, MOST_SHOWN_SYNCS), ...hidden > 0 ? [`and ${hidden} more, in missing_sync`] : []].join(
    "; ",
  );
  const caveat = stopsAtDriveCache("fsync")
    ? " On macOS, each must be an fcntl with F_FULLFSYNC: no other sync is durable."
    : steps.some((step) => step.kind === "flush" && step.reach === "range")
    ? " sync_file_range makes nothing durable."
    : "";
  if (!obstacle) return `${list}.${caveat}`;
  if (obstacle.kind === "budget") return `${list}. That may not be all: the search for more was cut short.${caveat}`;
  const rest = obstacle.kind === "tear"
    ? `${
      obstacle.store ? storePhrase(obstacle.store, obstacle.point - 1) : `call ${obstacle.point - 1}`
    } can reach the disk in part, which no sync prevents. Write a new file, fsync it and ` +
      "rename it over the old one; or add a checksum, by which a reader drops a torn record."
    : `a plain kill at crash point ${obstacle.point} fails too, which no sync prevents. Explore without --power-loss first.`;
  return syncs.length ? `${list}. That is not enough: ${rest}` : rest[0].toUpperCase() + rest.slice(1);
}
