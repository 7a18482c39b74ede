// Events and blobs, each in a file that never changes. No text is written here without being redacted first.
import { sha256 } from "../../../ffi/build.ts";
import { jsonText } from "../../support/atomic_write.ts";
import { orAbsent } from "../../support/fallible.ts";
import { hashOfJson, hashOfText } from "../../support/hashes.ts";
import { baseName, dirname } from "../../support/paths.ts";
import { Refusal } from "../../support/refusal.ts";
import { VERSION } from "../../support/version.ts";
import type { Revision } from "../git/git.ts";
import { findRepository, type Repository } from "../git/repository.ts";
import { redactJson } from "../redact/redact.ts";
import { makeDurably, removeDurably, writeDurably } from "./durable_file.ts";
import { EVENT_VERSION, eventSchema, parseEvent, randomHex, type ShadowEvent } from "./event.ts";
import { splitByModel } from "./migration.ts";
import { readSettings, type Settings } from "./settings.ts";

/** The fields that the store fills in. */
type Stamped = "schema" | "version" | "id" | "trace_id" | "parent_id" | "time" | "sideeye_version" | "hash";

export type Draft =
  & Pick<ShadowEvent, "kind" | "outcome">
  & Revision
  & Partial<Omit<ShadowEvent, Stamped>>
  & {
    parent?: Pick<ShadowEvent, "id" | "trace_id">;
    /** The define's variables. They are not stored: the secrets among them are taken out of the event. */
    env?: Record<string, string>;
  };

export interface Stored {
  hash: string;
  /** For the event that refers to it. */
  redacted: string[];
}

export interface Contents {
  /** Oldest first. */
  events: ShadowEvent[];
  rejected: { file: string; reason: string }[];
}

export interface StoredFile {
  name: string;
  bytes: number;
  modified: number;
}

let lastTime = 0;

export class Store {
  constructor(readonly repository: Repository) {}

  /** Throws outside a repository. */
  static around(directory: string): Store {
    const repository = findRepository(directory);
    if (repository) return new Store(repository);
    throw new Refusal(
      "environment",
      `"${directory}" is not in a git repository of yours, and shadow mode keeps its evidence in one`,
      "Run it inside the project's working tree.",
    );
  }

  /** Read anew each time, since another process may change them. */
  get settings(): Settings {
    return readSettings(this.repository);
  }

  /** Only this and a setting make the store, so that a command which is under way cannot bring back an erased one. */
  create(): void {
    makeDurably(this.repository.storeDirectory);
  }

  /** Store its blobs first, so that no event ever refers to one that is not there. */
  async append({ parent, note = "", finding, redacted = [], env, ...draft }: Draft): Promise<ShadowEvent> {
    const { value: texts, found } = await redactJson({ note, finding }, this.#secretNames, env);
    // Events sort by time, so two of one process never share one.
    lastTime = Math.max(Date.now(), lastTime + 1);
    const unhashed = {
      schema: "sideeye/shadow-event",
      version: EVENT_VERSION,
      id: randomHex(16),
      trace_id: parent?.trace_id ?? randomHex(32),
      parent_id: parent?.id ?? null,
      time: new Date(lastTime).toISOString(),
      sideeye_version: VERSION,
      ...draft,
      duration_ms: Math.round(draft.duration_ms ?? 0),
      ...texts,
      redacted: [...new Set([...redacted, ...found])].sort(),
    };
    const event = eventSchema.parse(JSON.parse(JSON.stringify({ ...unhashed, hash: await hashOfJson(unhashed) })));
    this.#write(`${this.#folder("events")}/${fileNameOf(event)}`, jsonText(event));
    return event;
  }

  async putText(text: string, env?: Draft["env"]): Promise<Stored> {
    const { value, found } = await redactJson(text, this.#secretNames, env);
    return { hash: await this.#put(value), redacted: found };
  }

  async putJson(document: unknown, env?: Draft["env"]): Promise<Stored> {
    const { value, found } = await redactJson(document, this.#secretNames, env);
    return { hash: await this.#put(jsonText(value)), redacted: found };
  }

  /** As it is, since no rule can read pixels. */
  async putImage(bytes: Uint8Array<ArrayBuffer>): Promise<Stored> {
    const hash = await sha256(bytes);
    this.#write(this.blobPath(hash), bytes);
    return { hash, redacted: [] };
  }

  async redacted<T>(document: T, env?: Draft["env"]): Promise<T> {
    return (await redactJson(document, this.#secretNames, env)).value;
  }

  /** What storing `text` would take out of it. */
  async secretsIn(text: string): Promise<string[]> {
    return (await redactJson(text, this.#secretNames)).found;
  }

  /** Undefined where it is gone, or is not what its name says. */
  async blob(hash: string | undefined): Promise<string | undefined> {
    const text = hash && orAbsent(() => Deno.readTextFileSync(this.blobPath(hash)));
    return text !== undefined && await hashOfText(text) === hash ? text : undefined;
  }

  async blobBytes(hash: string): Promise<Uint8Array<ArrayBuffer> | undefined> {
    const bytes = orAbsent(() => Deno.readFileSync(this.blobPath(hash)));
    return bytes && await sha256(bytes) === hash ? bytes : undefined;
  }

  blobPath(hash: string): string {
    return `${this.#folder("blobs")}/${hash}`;
  }

  async read(): Promise<Contents> {
    const contents: Contents = { events: [], rejected: [] };
    for (const { name: file } of this.files("events")) {
      const event = await this.#eventIn(file);
      if (typeof event === "string") contents.rejected.push({ file, reason: event });
      else if (event) contents.events.push(event);
    }
    await splitByModel(contents.events);
    return contents;
  }

  /** Newest first. Most of reading an event is checking it, so only those whose text has all the `words` are checked. */
  async *eventsWith(...words: string[]): AsyncGenerator<ShadowEvent> {
    for (const { name } of this.files("events").reverse()) {
      const event = await this.#eventIn(name, words);
      if (typeof event === "object") yield event;
    }
  }

  /** Sorted, and with what a killed writer left, whose names start with a dot. */
  files(folder: "events" | "blobs"): StoredFile[] {
    const directory = this.#folder(folder),
      names = orAbsent(() => Array.from(Deno.readDirSync(directory), ({ name }) => name));
    return (names ?? []).sort().flatMap((name) => {
      const status = orAbsent(() => Deno.lstatSync(`${directory}/${name}`));
      return status?.isFile ? { name, bytes: status.size, modified: status.mtime!.getTime() } : [];
    });
  }

  remove(folder: "events" | "blobs", names: string[]): void {
    if (names.length) removeDurably(this.#folder(folder), names);
  }

  /** The settings go first, so that a kill leaves the mode off; and events before the blobs that they need. */
  erase(): void {
    const { storeDirectory } = this.repository;
    for (const name of ["settings.json", "events"]) removeDurably(storeDirectory, [name]);
    removeDurably(dirname(storeDirectory), [baseName(storeDirectory)]);
  }

  /** Or why it is rejected. Undefined where it is half-written or gone, or lacks one of the `words`. */
  async #eventIn(file: string, words: string[] = []): Promise<ShadowEvent | string | undefined> {
    if (file.startsWith(".")) return undefined;
    const text = orAbsent(() => Deno.readTextFileSync(`${this.#folder("events")}/${file}`));
    if (text === undefined || !words.every((word) => text.includes(word))) return undefined;
    const event = await parseEvent(text);
    return typeof event === "string" || fileNameOf(event) === file ? event : "it is not under its own name";
  }

  #folder(name: "events" | "blobs"): string {
    return `${this.repository.storeDirectory}/${name}`;
  }

  /** The variables that the user hands to an agent are secrets, whatever they are called. */
  get #secretNames(): string[] {
    const { "repair.env": ofRepair, "analysis.env": ofAnalysis } = this.settings;
    return [...ofRepair, ...ofAnalysis];
  }

  #write(path: string, content: string | Uint8Array): void {
    makeDurably(dirname(path));
    writeDurably(path, content);
  }

  async #put(text: string): Promise<string> {
    const hash = await hashOfText(text);
    this.#write(this.blobPath(hash), text);
    return hash;
  }
}

export function fileNameOf({ time, id }: ShadowEvent): string {
  return `${time.replace(/\D/g, "")}-${id}.json`;
}
