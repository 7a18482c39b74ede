// Which members of a suite may be explored at the same time.
import type { Report } from "../../report/schema.ts";
import { NeedsToRunAlone } from "../../state/state_directory.ts";
import { orUndefined } from "../../support/fallible.ts";
import { getOrMake } from "../../support/maps.ts";
import { isWithin } from "../../support/paths.ts";
import { realPath } from "../../support/places.ts";
import type { Options } from "../options.ts";
import type { MemberKind } from "./members.ts";

/** The members' paths, in groups that each run in order: no state holds a state or a member of another group. */
export function independentGroups(paths: string[], kind: MemberKind): string[][] {
  const members = paths.map((path) => {
    const file = realPath(path);
    // A damaged member touches nothing.
    return { path, file, state: orUndefined(() => realPath(kind.stateOf(path))) ?? file };
  });
  const states = [...new Set(members.map(({ state }) => state))].sort((a, b) => a.length - b.length);
  const joinedTo = new Map<string, string>();
  const leaderOf = (state: string): string => joinedTo.has(state) ? leaderOf(joinedTo.get(state)!) : state;
  for (const { file, state } of members) {
    for (const place of [file, state]) {
      const own = leaderOf(state), other = leaderOf(states.find((top) => isWithin(place, top)) ?? state);
      if (own !== other) joinedTo.set(own, other);
    }
  }
  const groups = new Map<string, string[]>();
  for (const { path, state } of members) getOrMake(groups, leaderOf(state), () => []).push(path);
  return [...groups.values()];
}

/**
 * Undefined where a command was about to change an old file outside the state, and was stopped before it did. Two runs
 * that each saved and put back one file could leave it as the other had changed it.
 */
export async function besideOthers(
  work: (options: Options) => Promise<Report>,
  options: Options,
): Promise<Report | undefined> {
  const controller = new AbortController(), passOn = (): void => controller.abort(options.signal!.reason);
  const beforeOutsideChange = (): void => {
    // The abort also ends the work where some step takes the error for a refusal of its own.
    controller.abort(new NeedsToRunAlone());
    controller.signal.throwIfAborted();
  };
  options.signal?.throwIfAborted();
  options.signal?.addEventListener("abort", passOn);
  try {
    return await work({ ...options, signal: controller.signal, beforeOutsideChange });
  } catch (error) {
    if (!(error instanceof NeedsToRunAlone)) throw error;
  } finally {
    options.signal?.removeEventListener("abort", passOn);
  }
}
