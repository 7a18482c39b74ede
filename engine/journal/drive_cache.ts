import { IS_MACOS } from "../../ffi/system.ts";

/**
 * Whether a sync by this function only hands the data to the drive, whose cache a power cut empties. On macOS that is
 * every sync but F_FULLFSYNC.
 */
export function stopsAtDriveCache(name: string | undefined, isMacos = IS_MACOS): boolean {
  return isMacos && name !== "F_FULLFSYNC";
}
