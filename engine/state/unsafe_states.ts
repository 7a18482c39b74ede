// Which directories may be a state. Sideeye rewrites a state, so a slip here could cost a home directory.
import { toText } from "../../ffi/bytes.ts";
import { readAll } from "../../ffi/files.ts";
import { mountedPaths } from "../../ffi/macos.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import { isWithin } from "../support/paths.ts";
import { homeDirectory, lastingPath, realPath, temporaryDirectory } from "../support/places.ts";
import { Refusal } from "../support/refusal.ts";
import { folded, MACOS_LAYOUT } from "./macos_layout.ts";

/** All paths are real and absolute. */
export interface Surroundings {
  home?: string;
  temporary: string;
  work: string;
  /** Sideeye's backups and native parts. */
  own: string[];
  mountPoints: string[];
  stateUnder?: string;
  isMacos?: boolean;
}

const SYSTEM_DIRECTORIES = (
  "/bin /boot /dev /dev/shm /etc /home /lib /lib32 /lib64 /media /mnt /nix /opt /proc /root /run /sbin /snap /srv /sys " +
  "/tmp /usr /usr/include /usr/lib /usr/lib64 /usr/libexec /usr/local /usr/local/bin /usr/local/etc /usr/local/lib " +
  "/usr/local/sbin /usr/local/share /usr/share /usr/src /var /var/cache /var/lib /var/log /var/spool /var/tmp"
).split(" ");
/** Nothing below these is a program's own data. */
const SYSTEM_TREES = ["/boot", "/proc", "/sys", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/lib", "/lib64"];

export function surroundings(work: string, partsDirectory: string, stateUnder: string | undefined): Surroundings {
  const home = homeDirectory();
  return {
    home: home && realPath(home),
    temporary: realPath(temporaryDirectory()),
    work,
    own: [realPath(partsDirectory), lastingPath() ?? [], `${work}/states`, `${work}/kept`].flat(),
    mountPoints: mountPoints(),
    stateUnder: stateUnder && realPath(stateUnder),
    isMacos: IS_MACOS,
  };
}

/** They are asked for before every world, and seldom change. */
let lastMounts = { text: "", paths: [] as string[] };

export function mountPoints(): string[] {
  // A mount on the data volume may be listed under that volume's own path.
  if (IS_MACOS) return mountedPaths().map((path) => toText(path).replace(/^\/System\/Volumes\/Data(?=\/)/, ""));
  const text = readAll("/proc/self/mountinfo");
  if (text === lastMounts.text) return lastMounts.paths;
  const paths = text.split("\n").filter(Boolean).map((line) =>
    toText(line.split(" ")[4].replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(parseInt(octal, 8))))
  );
  lastMounts = { text, paths };
  return paths;
}

export function mountBelow(state: string, mounts: string[]): string | undefined {
  return mounts.find((mount) => mount !== state && isWithin(mount, state));
}

/** The mounts that the way to `state` leads through, outermost first. */
export function mountsAbove(state: string, mounts: string[]): string[] {
  return mounts.filter((mount) => isWithin(state, mount)).sort();
}

/** Throws where `state`, a real path, must not be rewritten. Touches nothing. */
export function refuseUnsafeState(state: string, around: Surroundings): void {
  const refuse = (fault: string, nextStep = "Name a directory that holds only the files under test."): never => {
    throw new Refusal("define_invalid", `The state "${state}" ${fault}, and Sideeye rewrites the state`, nextStep);
  };
  const spelling = around.isMacos ? folded : (path: string): string => path;
  const holds = (directory: string, path: string): boolean => isWithin(spelling(path), spelling(directory));
  const spare = (path: string | undefined, what: string, nextStep?: string): void => {
    if (path && spelling(path) === spelling(state)) refuse(`is ${what}`, nextStep);
    if (path && holds(state, path)) refuse(`contains ${what} ("${path}")`, nextStep);
  };
  spare("/", "the root directory");
  spare(around.home, "the home directory");
  if (/^\/home\/[^/]+$/.test(state)) refuse("is a home directory");
  spare(around.temporary, "the temporary directory");
  for (const directory of SYSTEM_DIRECTORIES) spare(directory, "a system directory");
  const isDevices = isWithin(state, "/dev") && !isWithin(state, "/dev/shm");
  if (isDevices || SYSTEM_TREES.some((tree) => isWithin(state, tree))) refuse("is in a system directory");
  if (around.isMacos) {
    if (MACOS_LAYOUT.homes.test(folded(state))) refuse("is a home directory, or the library of one");
    if (MACOS_LAYOUT.scratchAreas.test(folded(state))) refuse("is a system directory");
    for (const directory of MACOS_LAYOUT.directories) spare(directory, "a system directory");
    if (MACOS_LAYOUT.trees.some((tree) => holds(tree, state))) refuse("is in a system directory");
  }
  spare(around.work, "the work directory", "Give --work a directory outside the state.");
  for (const own of around.own) {
    spare(own, "Sideeye's own directory");
    if (holds(own, state)) refuse(`is in Sideeye's own directory ("${own}")`);
  }
  const mount = mountBelow(state, around.mountPoints);
  if (mount) refuse(`has a mount point below it ("${mount}")`, "Unmount it, or name a state that does not hold it.");
  if (around.stateUnder && (state === around.stateUnder || !isWithin(state, around.stateUnder))) {
    throw new Refusal(
      "define_invalid",
      `The state "${state}" is not strictly inside "${around.stateUnder}", as --state-under demands`,
      "Name a state below that directory.",
    );
  }
}
