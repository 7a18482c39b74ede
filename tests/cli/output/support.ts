// Programs that fail under one fault or another, and readers of what the outputs say of them.
import assert from "node:assert/strict";

/** Each replaces state/a by a rename, so each survives every kill. */
export const SAVERS = {
  careful: "old=$(cat state/a) && echo $old new > state/t && mv state/t state/a",
  ignoresWrites: "old=$(cat state/a) || exit; echo new $old > state/t; mv state/t state/a; echo saved",
  ignoresReads: "old=$(cat state/a); echo new $old > state/t && mv state/t state/a",
  ignoresSyncs: "old=$(cat state/a) && echo new $old > state/t || exit; sync state/t; mv state/t state/a",
  cleansUpBadly:
    "trap 'mv state/t state/a; echo tidied; exit 9' INT; : > state/t; echo new >> state/t; mv state/t state/a",
  retries: "until echo new > state/t; do sleep 0.2; done; mv state/t state/a",
};

export const sh = (script) => ["sh", "-c", script];

/** Through a real XML parser. */
export async function readJunit(s, path) {
  const script = `import json, sys, xml.etree.ElementTree as tree
root = tree.parse(sys.argv[1]).getroot()
cases = [dict(case.attrib, **case[0].attrib, tag=case[0].tag, text=case[0].text) for case in root.iter("testcase")]
print(json.dumps(dict(root.attrib, cases=cases)))`;
  const { stdout, stderr } = await s.run(["python3", "-c", script, path]);
  assert.equal(stderr, "");
  return JSON.parse(stdout);
}

/** A page's headings, its text without tags, and the data of its map. */
export function readPage(source) {
  const textOf = (markup) =>
    markup.replace(/<(script|style)[^]*?<\/\1>|<[^>]*>/g, " ").replace(/\s+/g, " ").trim()
      .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
  return {
    headings: Array.from(source.matchAll(/<h2>([^]*?)<\/h2>/g), ([, heading]) => textOf(heading)),
    text: textOf(source),
    data: JSON.parse(/id="data">(.*?)<\/script>/.exec(source)[1]),
  };
}
