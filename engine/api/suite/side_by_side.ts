// Which members of a suite may be explored at the same time.
import { PORT_VARIABLE } from "../../process/supervisor.ts";
import type { Report } from "../../report/schema.ts";
import { missingDirectories } from "../../state/isolation.ts";
import { NeedsToRunAlone } from "../../state/state_directory.ts";
import { orUndefined } from "../../support/fallible.ts";
import { groupBy } from "../../support/maps.ts";
import { isWithin } from "../../support/paths.ts";
import { realPath } from "../../support/places.ts";
import type { Options } from "../options.ts";
import type { MemberKind } from "./members.ts";

/**
 * The members' paths, in groups that each run in order. No state holds a state or a member of another group, and the
 * servers that may listen on a fixed port are all in one.
 */
export function independentGroups(paths: string[], kind: MemberKind): string[][] {
  const members = paths.map((path) => {
    // A damaged member touches nothing.
    const { state = path, server } = orUndefined(() => kind.defineOf(path)) ?? {}, real = realPath(state);
    const hasFixedPort = server !== undefined && !JSON.stringify(server).includes(PORT_VARIABLE);
    // A run also makes and removes the missing directories above its state.
    return { path, hasFixedPort, file: realPath(path), state: orUndefined(() => missingDirectories(real)[0]) ?? real };
  });
  const states = [...new Set(members.map(({ state }) => state))].sort((a, b) => a.length - b.length);
  const joinedTo = new Map<string, string>(), firstServer = members.find(({ hasFixedPort }) => hasFixedPort);
  const leaderOf = (state: string): string => joinedTo.has(state) ? leaderOf(joinedTo.get(state)!) : state;
  for (const { file, state, hasFixedPort } of members) {
    for (const place of [file, state, ...hasFixedPort ? [firstServer!.state] : []]) {
      const own = leaderOf(state), other = leaderOf(states.find((top) => isWithin(place, top)) ?? state);
      if (own !== other) joinedTo.set(own, other);
    }
  }
  const groups = groupBy(members, ({ state }) => leaderOf(state));
  return Array.from(groups.values(), (group) => group.map(({ path }) => path));
}

/**
 * Undefined where the member must run again, alone. One cause is a command that was about to change an old file outside
 * the state, and was stopped: two runs that each saved and put back one file could leave it as the other had changed it.
 * The other is a run with no PASS or FAIL, which another member may have disturbed.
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
    const report = await work({ ...options, signal: controller.signal, beforeOutsideChange });
    // That files could not be put back must be told, whatever a second run would say.
    if (report.verdict === "PASS" || report.verdict === "FAIL" || report.unknown_reason === "state_rewrite_failed") {
      return report;
    }
  } catch (error) {
    if (!(error instanceof NeedsToRunAlone)) throw error;
  } finally {
    options.signal?.removeEventListener("abort", passOn);
  }
}
