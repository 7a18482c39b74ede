// What a copy of a commit gets from the live checkout, so that it runs as that does. The checkout is only ever read.
import type { Define } from "../../define/define.ts";
import type { Case } from "../../report/cases/schema.ts";
import { restoreDefine } from "../../report/cases/stored_define.ts";
import { orAbsent } from "../../support/fallible.ts";
import { below, isWithin, join, parentOf } from "../../support/paths.ts";
import { lstatIfPresent, realPath } from "../../support/places.ts";
import { Refusal } from "../../support/refusal.ts";
import { some } from "../../support/words.ts";
import { guardedFiles, guardsHash, type Lookup, outsideDirectoryOf } from "../observer/guards.ts";
import { isTemporary, originsOfState } from "../observer/run_case.ts";
import { makeDirectoryIn, statusIn } from "../sandbox/inner_paths.ts";
import type { Mount } from "../sandbox/plan.ts";
import { isSystemPath } from "../sandbox/view.ts";
import type { Subject } from "../store/event.ts";
import { defineIn } from "./config_in_copy.ts";
import { listFiles } from "./listing.ts";
import { Stop } from "./stop.ts";
import { privatePartsOf } from "./installed/dependencies.ts";
import { Installation } from "./installed/installation.ts";
import { filesOfDefine } from "./uncommitted_define.ts";

export interface OverlayPlan {
  top: string;
  saved: Case;
  /** The finding's. */
  subject?: Subject;
  hasBuild: boolean;
  /** Those of `repair.mounts` that lie in the checkout. */
  givenMounts: string[];
  newDirectory(purpose: string): string;
}

export class Overlay {
  /** The define's files that a copy has been given, relative to its top. */
  readonly uncommitted = new Set<string>();
  /** For each copy, what stands in for directories outside the checkout. */
  readonly #standIns = new Map<string, Mount[]>();

  private constructor(
    readonly plan: OverlayPlan,
    readonly define: Define,
    readonly installation: Installation,
    /** Each of the define's files by its path, and where it was put aside, so that all copies get the same. */
    readonly kept: Map<string, string>,
    readonly withheld: string[],
    /** Relative to the top. Undefined where they have changed since the finding. */
    readonly guardedAsFound: string[] | undefined,
  ) {}

  static async of(plan: OverlayPlan): Promise<Overlay> {
    const { top, saved, subject, newDirectory } = plan, define = restoreDefine(saved.define, top);
    const installation = await Installation.find(top, define, () => newDirectory("links")),
      config = defineIn(top, saved);
    const rival = define.rival ?? (typeof config === "string" ? undefined : config.rival);
    const { files, withheld } = await filesOfDefine({ ...define, rival }, installation, plan.hasBuild);
    const directory = newDirectory("define"), kept = new Map(files.map((path, at) => [path, `${directory}/${at}`]));
    for (const [path, place] of kept) copyFile(path, place);
    const isAsFound = await guardsHash(define, top) === (define.rival ? subject?.race : subject)?.guards;
    return new Overlay(plan, define, installation, kept, withheld, isAsFound ? guardedFiles(define, top) : undefined);
  }

  /** Only the first call for a copy does anything, and that must come before any sandbox has seen it. */
  async applyTo(copy: string): Promise<void> {
    if (this.#standIns.has(copy)) return;
    const { top } = this.plan;
    for (const [path, place] of this.kept) {
      const name = below(top, path);
      if (isWithin(path, top) && this.#lacks(copy, name, place) && put(place, copy, name)) this.uncommitted.add(name);
    }
    for (const path of this.installation.dependencies.filter((path) => this.#isInState(path))) {
      await this.#copyDependency(path, copy);
    }
    this.#standIns.set(copy, this.#outsideStandIns());
  }

  /** For one sandbox, with the copy itself at the checkout's path. */
  mountsFor(copy: string): Mount[] {
    const { top, givenMounts, newDirectory } = this.plan, { dependencies, installedSource } = this.installation;
    const shown = dependencies.filter((path) => !this.#isInState(path) && !holdsFiles(copy, top, path));
    const mounts = [
      ...[...shown, ...givenMounts].map((host) => ({ host, inside: host })),
      ...this.installation.interpreters,
    ];
    const isOutermost = (path: string): boolean =>
      !mounts.some(({ inside }) => inside !== path && isWithin(path, inside));
    for (const { host, inside } of mounts) {
      if (isWithin(inside, top) && isOutermost(inside)) makeMountPoint(copy, below(top, inside), host);
    }
    const masks = shown.flatMap((path) => privatePartsOf(path).map((name) => `${path}/${name}`)).map((inside) => {
      const host = newDirectory("mask");
      if (Deno.statSync(inside).isDirectory) return { host, inside, isWritable: true };
      Deno.writeTextFileSync(`${host}/empty`, "");
      return { host: `${host}/empty`, inside };
    });
    const patched = installedSource.filter(({ installed }) => shown.some((path) => isWithin(installed, path)))
      .map(({ installed, source }) => {
        if (statusIn(copy, below(top, source))) return { host: join(copy, below(top, source)), inside: installed };
        throw new Stop("error", `"${below(top, source)}" is installed as "${installed}", and the copy lacks it`);
      });
    const own = { host: copy, inside: top, isWritable: true };
    return [...this.#standIns.get(copy)!, own, ...mounts, ...masks, ...patched];
  }

  /** How the define's commands find the files of `copy` in a sandbox. */
  readonly lookupIn = (copy: string): Required<Lookup> => {
    const { top } = this.plan, { installation } = this;
    const lead = (path: string): string | undefined => {
      const seen = isWithin(path, copy) ? join(top, below(copy, path)) : path;
      const source = installation.isDependency(seen) ? installation.sourceOf(seen) : seen;
      return source && isWithin(source, top) ? join(copy, below(top, source)) : source;
    };
    return { lead, searchPath: installation.searchPath.filter(installation.isDependency) };
  };

  /** Takes a path relative to the top. */
  isInstalled(name: string): boolean {
    return this.installation.isDependency(join(this.plan.top, name));
  }

  /** Whether `copy` was given this file of the define, and no longer has it so. */
  isChangedIn(copy: string, name: string): boolean {
    return this.uncommitted.has(name) && differs(copy, name, this.kept.get(join(this.plan.top, name))!);
  }

  /** Throws where the copies cannot be given the define that found the bug. */
  refuseOtherDefine(): void {
    const { define, plan: { top } } = this, { configPath } = define;
    if (configPath && outsideDirectoryOf(define, top) && !lstatIfPresent(configPath)) {
      const nextStep = isTemporary(define) ? 'Repeat the "sideeye run" that found it.' : "Put it back.";
      throw new Refusal("define_invalid", `The finding's define "${configPath}" is gone`, nextStep);
    }
    const guarded = this.guardedAsFound ? [] : guardedFiles(define, top).filter((path) => this.uncommitted.has(path));
    if (!guarded.length) return;
    const fault = `The define has changed since the finding, and the commit does not have it (${some(guarded)})`;
    throw new Refusal("define_invalid", fault, "Explore again.");
  }

  /** What the copies were given, as sentences. */
  get summary(): string[] {
    const { top } = this.plan, { dependencies, interpreters } = this.installation;
    const outside = outsideDirectoryOf(this.define, top), define = [...this.uncommitted, ...outside ? [outside] : []];
    const spelt = (path: string): string => isWithin(path, top) ? below(top, path) : path;
    const shown = [...dependencies, ...interpreters.map(({ inside }) => inside)].map(spelt);
    return [
      ...shown.length ? [`The copy sees ${some([...new Set(shown)], 8)}`] : [],
      ...define.length ? [`The uncommitted define is ${some(define, 8)}`] : [],
      ...this.withheld.length ? [`Kept from the copy as secret: ${some(this.withheld.map(spelt), 8)}`] : [],
    ];
  }

  #lacks(copy: string, name: string, place: string): boolean {
    if (!lstatIfPresent(join(copy, name))) return true;
    return this.guardedAsFound?.includes(name) === true && statusIn(copy, name)?.isFile === true &&
      differs(copy, name, place);
  }

  /** Sideeye rewrites a state, so it takes none with a mount point in it. */
  #isInState(path: string): boolean {
    const { state } = this.define;
    return isWithin(path, this.plan.top) && (isWithin(path, state) || isWithin(state, path));
  }

  async #copyDependency(path: string, copy: string): Promise<void> {
    const { top } = this.plan, inCopy = (path: string): string => join(copy, below(top, path));
    if (lstatIfPresent(inCopy(path)) || !makeDirectoryIn(copy, parentOf(below(top, path)))) return;
    const args = ["-RP", "--preserve=mode,timestamps", "--reflink=auto", "--", path, inCopy(path)];
    const { success, stderr } = await new Deno.Command("cp", { args, stdin: "null" }).output();
    if (!success) {
      const fault = `Cannot copy "${path}", which lies in the state: ${new TextDecoder().decode(stderr).trim()}`;
      throw new Refusal("environment", fault, "Remove that cause, or choose a state that does not hold it.");
    }
    const removed = (path: string): boolean => {
      if (!statusIn(copy, below(top, path))) return false;
      Deno.removeSync(inCopy(path), { recursive: true });
      return true;
    };
    for (const name of privatePartsOf(path)) removed(`${path}/${name}`);
    for (const { installed, source } of this.installation.installedSource) {
      if (isWithin(installed, path) && removed(installed)) Deno.symlinkSync(source, inCopy(installed));
    }
  }

  /** The directory of a config outside the checkout, and an empty one for each that its setup copies. */
  #outsideStandIns(): Mount[] {
    const { define, plan: { top, newDirectory } } = this, outside = outsideDirectoryOf(define, top);
    const standIn = (inside: string): Mount => ({ host: newDirectory("outside"), inside, isWritable: true });
    const isApart = (path: string): boolean => !isWithin(path, top) && !isSystemPath(path) && path !== "/";
    const origins = originsOfState(define).filter(isApart).map(standIn);
    if (!outside || !isApart(outside)) return origins;
    const own = standIn(outside);
    for (const [path, place] of this.kept) if (!isWithin(path, top)) put(place, own.host, below(outside, path));
    if (isWithin(define.cwd, outside)) makeDirectoryIn(own.host, below(outside, define.cwd));
    return [...origins, own];
  }
}

function copyFile(from: string, to: string): void {
  const { isSymlink, atime, mtime } = Deno.lstatSync(from);
  if (isSymlink) return Deno.symlinkSync(Deno.readLinkSync(from), to);
  Deno.copyFileSync(from, to);
  Deno.utimeSync(to, atime!, mtime!);
}

function differs(copy: string, name: string, file: string): boolean {
  if (!statusIn(copy, name)?.isFile || !Deno.lstatSync(file).isFile) return true;
  const [there, here] = [Deno.readFileSync(join(copy, name)), Deno.readFileSync(file)];
  return there.length !== here.length || there.some((byte, at) => byte !== here[at]);
}

function put(file: string, top: string, name: string): boolean {
  if (!makeDirectoryIn(top, parentOf(name))) return false;
  orAbsent(() => Deno.removeSync(join(top, name)));
  copyFile(file, join(top, name));
  return true;
}

/** Whether the copy's commit tracks what the checkout no longer does. Its own version must not be hidden. */
function holdsFiles(copy: string, top: string, path: string): boolean {
  const name = below(top, path);
  return isWithin(path, top) && statusIn(copy, name)?.isDirectory === true && listFiles(join(copy, name)).size > 0;
}

/** A runtime would make it too, but by way of any symlink that a patch has put there. */
function makeMountPoint(copy: string, name: string, host: string): void {
  const path = join(copy, name), isFile = lstatIfPresent(realPath(host))?.isFile;
  if (makeDirectoryIn(copy, isFile ? parentOf(name) : name)) {
    if (isFile && !lstatIfPresent(path)) Deno.writeTextFileSync(path, "", { createNew: true });
    if (!isFile || statusIn(copy, name)?.isFile) return;
  }
  throw new Stop("error", `"${name}" cannot be shown in the copy, where a file or a symlink is in its way`);
}
