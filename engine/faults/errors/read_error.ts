// One open or read of a file that was in the state from the start fails with EIO.
import { type Bytes, fromText } from "../../../ffi/bytes.ts";
import { filesNamedBy } from "../../judge/checks/command_files.ts";
import type { Answer, StoppedCall } from "../../record/injector.ts";
import type { Snapshot } from "../../state/disk/read_tree.ts";
import { below, isWithin } from "../../support/paths.ts";
import { realPath } from "../../support/places.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Left } from "../injected/clean_runs.ts";
import type { Aim, Strike, Target, Way } from "../injected/striker.ts";
import { errorModel, ErrorStriker } from "./error_striker.ts";

const INSTALLED = /(^|\/)(node_modules|site-packages)\//;
const MODULE = /(\.(py|pyc|pth|so|[cm]?js|node)|\/package\.json)$/;

class ReadError extends ErrorStriker {
  override seesReads = true;
  /** The operation's own scripts. What an interpreter makes of one that it cannot read is not the program's doing. */
  readonly #code: Set<Bytes>;
  readonly #root: Bytes;
  /** By path, how often each file has been opened for reading, and read. */
  readonly #counts = { open: new Map<Bytes, number>(), read: new Map<Bytes, number>() };
  #changesInstalled = false;

  constructor(workspace: Workspace, aim?: Aim) {
    super(workspace, aim);
    this.#root = workspace.state.root;
    const { operation, server, cwd } = workspace.define;
    const commands = [operation, server?.command, server?.ready, server?.stop];
    const named = commands.flatMap((argv) => argv ? filesNamedBy(argv, cwd, workspace.state.path) : []);
    this.#code = new Set(named.filter(({ isRun }) => isRun).map(({ path }) => fromText(realPath(path))));
  }

  /** Installed modules are code too, except to a program that changes them, such as a package manager. */
  override get targets(): Target[] {
    return super.targets.filter(({ call: { path } }) =>
      this.#changesInstalled || !this.#isInstalled(path) || !MODULE.test(path)
    );
  }

  override leftIn(onDisk: Snapshot): Left {
    return { ...super.leftIn(onDisk), unread: below(this.#root, this.strike!.call.path) };
  }

  #isInstalled(path: Bytes): boolean {
    return isWithin(path, this.#root) && INSTALLED.test(below(this.#root, path));
  }

  protected waysAt(call: StoppedCall): Way[] {
    const { op, path, to } = call, counts = this.#counts[kindOf(call)];
    if (op === "read") counts.set(path, (counts.get(path) ?? 0) + 1);
    this.#changesInstalled ||= op !== "read" &&
      [path, to ?? path].some((one) => this.#isInstalled(one) && !/\/(__pycache__|\.cache)(\/|$)/.test(one));
    return op === "read" && !this.#code.has(path) ? ["whole"] : [];
  }

  protected answer({ call, how }: Strike): Answer {
    const kind = kindOf(call);
    how.read = { kind, number: this.#counts[kind].get(call.path)!, offset: call.offset };
    return this.refuse(call, "EIO");
  }
}

function kindOf({ offset }: StoppedCall): "open" | "read" {
  return offset === undefined ? "open" : "read";
}

export const READ_ERROR = errorModel("read-error", "reads no file that was in the state", ReadError);
