// Tells, before it runs, that macOS would start a program without the shim. Whatever this cannot read is let
// through: a shim that never says hello is refused afterwards.
import { orUndefined } from "../support/fallible.ts";
import { baseName, isWithin, resolve } from "../support/paths.ts";
import { firstBytes, realExecutable } from "../support/places.ts";
import { Refusal } from "../support/refusal.ts";
import { type Architecture, type Image, readImages, type Signature } from "./mach_o.ts";

interface Obstacle {
  /** Completes a sentence that starts with the program. */
  fault: string;
  nextStep: string;
}

const PROTECTED_TREES = ["/System", "/bin", "/sbin", "/usr"], UNPROTECTED_TREES = ["/usr/local", "/System/Volumes"];
const ALLOWS_VARIABLES = "com.apple.security.cs.allow-dyld-environment-variables";
const ALLOWS_DEBUGGING = "com.apple.security.get-task-allow";
const ALLOWS_LIBRARIES = "com.apple.security.cs.disable-library-validation";
const PYTHON_LAUNCHER = /^(.*\/(Python\w*)\.framework\/Versions\/[^/]+)\/bin\/python[^/]*$/;
const SET_ID = 0o6000;

const APPLES: Obstacle = {
  fault: "is one of Apple's own programs",
  nextStep: "Install it from Homebrew or build it from source, and name that one in the operation.",
};

/** `program` is the operation's first word, and `searchPath` its PATH. */
export function refuseShimless(
  program: string,
  cwd: string,
  searchPath: string,
  architecture: Architecture = Deno.build.arch,
): void {
  const path = findProgram(program, cwd, searchPath);
  const obstacle = path && (scriptObstacle(path, cwd, architecture) ?? programObstacle(path, architecture));
  if (!obstacle) return;
  throw new Refusal(
    "no_shim_marker",
    `"${path}" ${obstacle.fault}, so macOS would not load the shim, and none of its calls could be seen`,
    obstacle.nextStep,
  );
}

/** For a program that the operation starts. dyld would abort one that cannot, so it is started without the shim. */
export function canLoadShim(program: string, architecture: Architecture = Deno.build.arch): boolean {
  const path = realExecutable(program);
  return !path || !orUndefined(() => scriptObstacle(path, "/", architecture) ?? fileObstacle(path, architecture));
}

export function findProgram(program: string, cwd: string, searchPath: string): string | undefined {
  const candidates = program.includes("/")
    ? [resolve(cwd, program)]
    : searchPath.split(":").map((directory) => resolve(cwd, directory, program));
  return candidates.map(realExecutable).find(Boolean);
}

export function isProtectedPath(path: string): boolean {
  const holds = (tree: string): boolean => isWithin(path, tree);
  return PROTECTED_TREES.some(holds) && !UNPROTECTED_TREES.some(holds);
}

function scriptObstacle(path: string, cwd: string, architecture: Architecture): Obstacle | undefined {
  const start = orUndefined(() => new TextDecoder().decode(firstBytes(path, 512)));
  const [, named, rest] = start?.match(/^#![ \t]*(\S+)(.*)/) ?? [];
  const interpreter = named && realExecutable(resolve(cwd, named));
  const obstacle = interpreter && programObstacle(interpreter, architecture);
  if (!obstacle) return undefined;
  const fault = `is a script for "${named}", which ${obstacle.fault}`;
  if (obstacle !== APPLES) return { ...obstacle, fault };
  const wanted = baseName(named) === "env" ? rest.split(/\s+/).find((word) => /^[^-=][^=]*$/.test(word)) : undefined;
  const advice = "Name the interpreter in the operation, from Homebrew or another build that is not Apple's";
  return { fault, nextStep: `${advice}: ${wanted ?? "INTERPRETER"} ${path}` };
}

/** A framework's bin/python only starts the interpreter in Python.app, and the shim must get through both. */
function programObstacle(path: string, architecture: Architecture): Obstacle | undefined {
  const own = fileObstacle(path, architecture), [, version, framework] = path.match(PYTHON_LAUNCHER) ?? [];
  const interpreter = version && realExecutable(`${version}/Resources/Python.app/Contents/MacOS/${framework}`);
  if (!interpreter) return own;
  const behind = fileObstacle(interpreter, architecture);
  if (behind) {
    return {
      fault: `is a framework Python's launcher for "${interpreter}", which ${behind.fault}`,
      nextStep: "Use a Python from Homebrew, uv or pyenv.",
    };
  }
  return own && {
    fault: `is a framework Python's launcher that ${own.fault}`,
    nextStep: `Name the interpreter itself in the operation: "${interpreter}".`,
  };
}

function fileObstacle(path: string, architecture: Architecture): Obstacle | undefined {
  if (isProtectedPath(path)) return APPLES;
  const images = imagesIn(path);
  if (!images.length) return undefined;
  if (images.some(({ signature }) => signature?.isApples)) return APPLES;
  if (Deno.statSync(path).mode! & SET_ID) {
    return { fault: "is setuid or setgid", nextStep: "Test a copy without that mode bit." };
  }
  const image = images.find((image) => image.architecture === architecture);
  if (image && architecture === "aarch64" && images.some(({ isArm64e }) => isArm64e)) {
    return {
      fault: "has arm64e code, which is preferred to its arm64 code",
      nextStep: "Test a copy without that code: lipo PROGRAM -thin arm64 -output COPY",
    };
  }
  if (image) return imageObstacle(image);
  return { fault: `has no code for ${architecture}`, nextStep: `Use a build of the program for ${architecture}.` };
}

function imageObstacle({ hasRestrictSegment, signature }: Image): Obstacle | undefined {
  if (hasRestrictSegment) return { fault: "has a __RESTRICT segment", nextStep: "Link it without that segment." };
  const fault = signature && signatureFault(signature);
  if (fault) {
    return { fault, nextStep: "Test a copy that is signed afresh: cp PROGRAM COPY && codesign --force --sign - COPY" };
  }
}

function signatureFault({ isHardened, isRestricted, validatesLibraries, entitlements }: Signature): string | undefined {
  if (isRestricted) return "is signed as restricted";
  if (isHardened && !entitlements.includes(ALLOWS_VARIABLES) && !entitlements.includes(ALLOWS_DEBUGGING)) {
    return `has the hardened runtime without the entitlement ${ALLOWS_VARIABLES}`;
  }
  if ((isHardened || validatesLibraries) && !entitlements.includes(ALLOWS_LIBRARIES)) {
    return `loads only its signer's libraries, lacking the entitlement ${ALLOWS_LIBRARIES}`;
  }
}

/** None where the file cannot be read. */
function imagesIn(path: string): Image[] {
  let file: Deno.FsFile | undefined;
  try {
    const opened = file = Deno.openSync(path);
    return readImages((offset, length) => {
      const bytes = new Uint8Array(length);
      opened.seekSync(offset, Deno.SeekMode.Start);
      return bytes.subarray(0, opened.readSync(bytes) ?? 0);
    });
  } catch {
    return [];
  } finally {
    file?.close();
  }
}
