// Which module holds which address of one process.
import type { Bytes } from "../../ffi/bytes.ts";
import { BY_PATH, readAll, readLink, tryStat } from "../../ffi/files.ts";
import { getOrMake, RecentMap } from "../support/maps.ts";
import { withElf } from "./elf.ts";
import { type Instruction, Module, stampOf } from "./module.ts";
import { isInterpreter, ownerOfLibrary } from "./whose_code.ts";

interface Mapping {
  start: number;
  end: number;
  offset: number;
  inode: string;
  path: Bytes;
}

const CODE_MAPPING = /^([\da-f]+)-([\da-f]+) ..x. ([\da-f]+) \S+ (\d+) +(\/.*)$/gm;

/** Every run meets libc and the loader, so they are read once for all. */
const systemLibraries = new RecentMap<string, Module>(16);

const withoutDeleted = (path: Bytes): Bytes => path.replace(/ \(deleted\)$/, "");

export class AddressSpace {
  isInterpreter = false;
  /** Shared by all processes, and keyed by path and stamp. */
  readonly #modules: Map<string, Module>;
  /** Null for code that belongs to no readable module. */
  readonly #instructions = new Map<number, Instruction | null>();
  readonly #storagePathOf: (path: Bytes) => Bytes;
  #mappings: Mapping[] = [];
  #listing = "";
  #executable: Bytes = "";
  #tid = 0;
  #isFresh = false;

  constructor(modules: Map<string, Module>, storagePathOf: (path: Bytes) => Bytes) {
    this.#modules = modules;
    this.#storagePathOf = storagePathOf;
  }

  /** The process has run since it was last looked at, and is now waiting in this thread. */
  enter(tid: number): void {
    this.#tid = tid;
    this.#isFresh = false;
  }

  /** Reads the mappings, at most once for each stop. Returns whether they have changed. */
  refresh(): boolean {
    if (this.#isFresh) return false;
    this.#isFresh = true;
    const rows = [...readAll(`/proc/${this.#tid}/maps`).matchAll(CODE_MAPPING)];
    const listing = rows.map(([row]) => row).join("\n");
    if (listing === this.#listing) return false;
    this.#instructions.clear();
    this.#mappings = rows.map(([, start, end, offset, inode, path]) => ({
      start: parseInt(start, 16),
      end: parseInt(end, 16),
      offset: parseInt(offset, 16),
      inode,
      path: withoutDeleted(path),
    }));
    this.#executable = withoutDeleted(readLink(BY_PATH, `/proc/${this.#tid}/exe`));
    this.isInterpreter = isInterpreter(this.#executable);
    this.#listing = listing;
    return true;
  }

  instructionAt(address: number): Instruction | undefined {
    let instruction = this.#instructions.get(address);
    if (instruction === undefined) {
      this.refresh();
      // Stays if the module turns out to be malformed, so that it is not read again for every call.
      this.#instructions.set(address, null);
      const mapping = this.#mappings.find(({ start, end }) => address >= start && address < end);
      instruction = mapping && this.#moduleOf(mapping)?.instructionAt(address - mapping.start + mapping.offset);
      if (instruction) this.#instructions.set(address, instruction);
    }
    return instruction ?? undefined;
  }

  /** For a library that the process is going to load. */
  readAhead(path: Bytes): void {
    this.#moduleOf({ path });
  }

  #moduleOf({ path, inode }: Pick<Mapping, "path"> & Partial<Mapping>): Module | undefined {
    const isExecutable = path === this.#executable;
    // An interpreter's own frames say nothing about the script, and its tables are large.
    if (isExecutable && this.isInterpreter) return undefined;
    const storage = this.#storagePathOf(path);
    const source = isExecutable ? `/proc/${this.#tid}/exe` : storage, status = tryStat(BY_PATH, source, true);
    // The name may lead to another file by now. Devices are not compared: on overlayfs and btrfs they differ.
    if (typeof status === "number" || !(isExecutable || !inode || status.identity.endsWith(`:${inode}`))) {
      return undefined;
    }
    const read = (): Module => withElf(source, (elf) => new Module(elf, path, isExecutable, storage));
    const isOfSystem = !isExecutable && storage === path && ownerOfLibrary(path) === "runtime";
    return getOrMake(isOfSystem ? systemLibraries : this.#modules, `${stampOf(status)} ${path}`, read);
  }
}
