// Opens a scratch copy of a database, with its sidecars, in real SQLite.
import type { Hash } from "node:crypto";
import type { DatabaseSync } from "node:sqlite";
import { fromText } from "../../../ffi/bytes.ts";
import { BY_PATH, closing, Open, open, resize } from "../../../ffi/files.ts";
import { endOf } from "../../journal/tree/content.ts";
import { copyToFile } from "../../state/disk/stores.ts";
import type { ReadDatabase } from "../rules/databases.ts";

export async function sqliteReader(work: string): Promise<ReadDatabase> {
  // Loading them would slow every start, and few runs touch a database.
  const [{ DatabaseSync }, { createHash }] = await Promise.all([import("node:sqlite"), import("node:crypto")]);
  return (files) => {
    const directory = Deno.makeTempDirSync({ dir: work, prefix: "database-" });
    let database: DatabaseSync | undefined;
    try {
      for (
        const [suffix, content] of [["", files.database], ["-journal", files.journal], ["-wal", files.wal]] as const
      ) {
        if (!content) continue;
        closing(open(BY_PATH, fromText(`${directory}/copy${suffix}`), Open.WRITE | Open.CREATE), (fd) => {
          for (const extent of content.extents) copyToFile(content, extent.at, endOf(extent), fd);
          resize(fd, content.size);
        });
      }
      const hash = createHash("sha256");
      return unlessSqliteFails(() => {
        database = new DatabaseSync(`${directory}/copy`);
        database.exec("PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF");
        hashContents(database, hash);
        const integrity = checkIntegrity(database);
        return { digest: hash.update(integrity).digest("hex"), isSound: integrity === "ok" };
      });
    } finally {
      database?.close();
      Deno.removeSync(directory, { recursive: true });
    }
  };
}

function unlessSqliteFails<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch (error) {
    // A full disk says nothing about the database.
    const { code, message } = error as Error & { code?: string };
    if (code !== "ERR_SQLITE_ERROR" || /disk is full|disk I\/O error|out of memory/.test(message)) throw error;
  }
}

function* rowsOf(database: DatabaseSync, query: string): Generator<unknown[]> {
  const statement = database.prepare(query);
  statement.setReadBigInts(true);
  for (const row of statement.iterate()) yield Object.values(row);
}

function hashContents(database: DatabaseSync, hash: Hash): void {
  const quote = (name: unknown): string => `"${String(name).replaceAll('"', '""')}"`;
  // A virtual table has no page of its own. What it holds lies in ordinary tables.
  const tables = [...rowsOf(database, "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage ORDER BY 1")];
  const queries = tables.map(([table]) => {
    const columns = [...rowsOf(database, `PRAGMA table_info(${quote(table)})`)].map(([, name]) => quote(name));
    // As a blob, text keeps its NULs and its invalid bytes.
    const values = columns.map((name, index) =>
      `iif(typeof(${name}) = 'text', CAST(${name} AS BLOB), ${name}) AS c${index}`
    );
    const [[, , , , isWithoutRowid]] = [...rowsOf(database, `PRAGMA table_list(${quote(table)})`)];
    return `SELECT ${isWithoutRowid ? "" : "_rowid_ AS id, "}${values.join()} FROM ${quote(table)} NOT INDEXED`;
  });
  const ofSchema = ["PRAGMA user_version", "PRAGMA application_id", "SELECT name, sql FROM sqlite_schema ORDER BY 1"];
  for (const query of [...ofSchema, ...queries]) {
    hash.update(query);
    for (const row of rowsOf(database, query)) {
      for (const value of row) {
        if (value instanceof Uint8Array) hash.update(`\0${value.length}:`).update(value);
        else hash.update(`\0${typeof value} ${value}`);
      }
    }
  }
}

/** An index may need a collation or a function that only its own program has. */
function checkIntegrity(database: DatabaseSync): string {
  const run = (check: string): string | undefined =>
    unlessSqliteFails(() => [...rowsOf(database, `PRAGMA ${check}(1)`)].join());
  return run("integrity_check") ?? run("quick_check") ?? "not checked";
}
