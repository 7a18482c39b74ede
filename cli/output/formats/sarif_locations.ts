// Places in a SARIF log, which code hosts take from the top of the repository.
import type { Location, Region, Run, Stack } from "sarif";
import type { CallSite } from "../../../engine/site/schema.ts";
import { lineOfSource } from "../../../engine/site/source_file.ts";
import { below, dirname, isWithin, resolve } from "../../../engine/support/paths.ts";
import { lstatIfPresent, realPath } from "../../../engine/support/places.ts";
import { messageText } from "./sarif_message.ts";

const ROOT_ID = "%SRCROOT%";
/** The name of a C++ template can run to many kilobytes. */
const LONGEST_NAME = 500;

export function checkoutRoot(): string {
  for (let directory = Deno.cwd(); directory !== "/"; directory = dirname(directory)) {
    if (lstatIfPresent(`${directory}/.git`)) return directory;
  }
  return Deno.cwd();
}

function encodePath(path: string): string {
  return path.split("/").map((name) => encodeURIComponent(name.replace(/\p{Surrogate}/gu, "\ufffd"))).join("/");
}

export function baseIdsOf(root: string): Run["originalUriBaseIds"] {
  return { [ROOT_ID]: { uri: `file://${encodePath(root).replace(/\/?$/, "/")}` } };
}

/** GitHub requires a region. Where no line is known it is the first, and where its text is not, it is empty. */
export function locationOf(path: string, line: number | undefined, root: string, text = ""): Location {
  const at = line || 1, region: Region = { startLine: at, startColumn: 1, endLine: at, endColumn: text.length + 1 };
  return { physicalLocation: { artifactLocation: artifactOf(path, root), region } };
}

function artifactOf(path: string, root: string): { uri: string; uriBaseId?: string } {
  const inRoot = [path, realPath(path)].find((spelling) => isWithin(spelling, root));
  return inRoot === undefined
    ? { uri: `file://${encodePath(path)}` }
    : { uri: encodePath(below(root, inRoot) || "."), uriBaseId: ROOT_ID };
}

export function isInCheckout({ physicalLocation }: Location): boolean {
  return physicalLocation?.artifactLocation?.uriBaseId === ROOT_ID;
}

/** The site's own line, and then those of its callers. `base` is where the command ran. */
export function siteLocations(site: CallSite | undefined, base: string, root: string): Location[] {
  if (!site) return [];
  return [site, ...site.stack?.slice(1) ?? []].flatMap(({ file, line }, depth) =>
    file === undefined ? [] : locationOf(resolve(base, file), line, root, depth ? undefined : lineOfSite(site, base))
  );
}

export function lineOfSite({ file, line, file_digest }: CallSite, base: string): string | undefined {
  return file && line && file_digest ? lineOfSource(resolve(base, file), line, file_digest)?.trimEnd() : undefined;
}

/** `base` is where the command ran. */
export function stacksOf(site: CallSite | undefined, base: string, root: string): Stack[] | undefined {
  const frames = site?.stack?.map(({ file, line, function: name, module, offset }) => ({
    module,
    location: {
      ...file && {
        physicalLocation: {
          artifactLocation: artifactOf(resolve(base, file), root),
          region: line ? { startLine: line } : undefined,
        },
      },
      ...name && { logicalLocations: [{ fullyQualifiedName: name.slice(0, LONGEST_NAME), kind: "function" }] },
      message: { text: messageText(name?.slice(0, LONGEST_NAME) ?? offset ?? "(anonymous)") },
    },
  }));
  return frames && [{ message: { text: "The call site and its callers" }, frames }];
}
