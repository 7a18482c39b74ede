// Fills a project's store as the observer and the repair loop would, without running either.
import { git, headOf } from "../../engine/shadow/git/git.ts";
import { CHECK_NAMES } from "../../engine/shadow/store/receipt.ts";
import { hashOfText } from "../../engine/support/hashes.ts";
import { FIXED } from "./project.ts";

const FINDING = {
  detector: "fail",
  title: "todo.txt is neither old nor new after a crash",
  why: "An exploration failed at crash point 2, and a real kill reproduced it.",
  severity: "high",
  confidence: "high",
};

const TIMELINES = {
  before: [
    { number: 1, op: "open", path: "todo.txt", effect: "truncates" },
    { number: 2, op: "write", path: "todo.txt", effect: "14 bytes" },
  ],
  failing_point: 2,
  after: [
    { number: 1, op: "open", path: "todo.txt.new", effect: "creates" },
    { number: 2, op: "write", path: "todo.txt.new", effect: "14 bytes" },
    { number: 3, op: "rename", path: "todo.txt.new", to: "todo.txt" },
  ],
};

const DETAILS = {
  "build": "repair.build is not set",
  "reproduce": "FAIL at crash point 2",
  "other faults": "The commit passes under no other",
  "repair": "exited 0",
  "patch allowed": "the define, its setup and its check are unchanged",
  "patched build": "repair.build is not set",
  "exploration": "all 4 explored worlds held",
  "same change": "the operation leaves the same state",
  "check still strict": "the check still fails on the damaged state",
  "tests": "./test.sh exited 0",
};

/** Resolves to `{id, fingerprint, commit, subject, add(kind, outcome, fields)}`. Equal titles are one card. */
export async function seedCard(project, finding = {}, fields = {}) {
  const { store } = project, commit = await headOf(store.repository);
  store.create();
  finding = { ...FINDING, ...finding };
  const fingerprint = await hashOfText(finding.title);
  const subject = { define: fingerprint, guards: await hashOfText("guards"), model: "process-kill" };
  const add = (kind, outcome, fields) => store.append({ kind, outcome, fingerprint, commit, dirty: false, ...fields });
  // Only its presence matters: no seeded card is investigated.
  const blobs = finding.detector === "fail" ? { case: (await store.putJson({ of: fingerprint })).hash } : undefined;
  const find = (fields) => add("finding", "FAIL", { finding, subject, blobs, ...fields });
  await find(fields);
  return { id: fingerprint.slice(0, 10), fingerprint, commit, subject, add, find };
}

/** A real patch from the head to `files`, or else to `given` tree, made in an index of its own so that the working tree stays as it is. */
async function patchTo({ s }, files, given) {
  const env = { GIT_INDEX_FILE: `${s.root}/tmp/seed-index` }, run = (args, input) => git(s.dir, args, { env, input });
  await run(["read-tree", "HEAD"]);
  for (const [path, text] of Object.entries(files)) {
    const blob = (await run(["hash-object", "-w", "--stdin"], text)).trim();
    await run(["update-index", "--add", "--cacheinfo", text.startsWith("#!") ? "100755" : "100644", blob, path]);
  }
  const tree = given ?? (await run(["write-tree"])).trim(),
    diff = (flag) => run(["diff-tree", "-r", flag, "HEAD", tree]);
  const changes = (await diff("--numstat")).trim().split("\n").map((line) => line.split("\t"));
  Deno.removeSync(env.GIT_INDEX_FILE);
  return {
    tree,
    text: await diff("--binary"),
    files: changes.map(([added, removed, path]) => ({ path, added: +added, removed: +removed })),
  };
}

/** Gives a seeded card a repair that is verified, unless the check `failing` is named. */
export async function seedRepair(project, card, { files = { todo: FIXED }, tree, failing, receipt: overrides } = {}) {
  const { store } = project, patch = await patchTo(project, files, tree), { hash } = await store.putText(patch.text);
  const failed = failing ? CHECK_NAMES.indexOf(failing) : Infinity;
  const proof = "runsc says running, and pid 4242 is runsc-sandbox";
  const receipt = {
    schema: "sideeye/shadow-receipt",
    version: 1,
    fingerprint: card.fingerprint,
    outcome: failing ? "not-verified" : "verified",
    reason: failing ? `The check "${failing}" failed.` : "The patched copy passes the exploration and the tests.",
    revisions: { base: card.commit, patched_tree: patch.tree },
    patch: { sha256: hash, files: patch.files, left_out: [] },
    sandbox: {
      kind: "gvisor",
      proofs: ["reproduce", "repair", "verify"].map((step) => ({ step, proof })),
      mounts: ["/opt/agent"],
      env: [],
      network: false,
    },
    checks: CHECK_NAMES.map((name, index) =>
      index < failed
        ? { name, result: name.endsWith("build") ? "not run" : "passed", detail: DETAILS[name] }
        : { name, result: index === failed ? "failed" : "not run", detail: index === failed ? "exited 1" : "" }
    ),
    timelines: TIMELINES,
    seconds: 41.5,
    agent: {
      platform: "claude",
      tokens: { input: 18200, output: 950 },
      calls: 7,
      pending_failures: 0,
      unchecked_edits: 1,
    },
    clean_up: { is_clean: true, detail: "no sandbox and no copy is left" },
    ...overrides,
  };
  await card.add("reproduction", "reproduced");
  await card.add("patch", "taken");
  await card.add("repair", receipt.outcome, { blobs: { patch: hash, receipt: (await store.putJson(receipt)).hash } });
}

/** Resolves to the id of a card that is promotable at the project's head. */
export async function seedVerified(project, { finding, ...repair } = {}) {
  const card = await seedCard(project, finding);
  await seedRepair(project, card, repair);
  return card.id;
}

/** Resolves to the cards' ids by state. The later revision that some of them speak of is made up. */
export async function seedEveryState(project) {
  const ids = {}, later = "1".repeat(40);
  async function seed(state, finding, ...steps) {
    const card = await seedCard(project, finding);
    for (const step of steps) await (Array.isArray(step) ? card.add(...step) : step(card));
    ids[state] = card.id;
  }
  const repair = (options) => (card) => seedRepair(project, card, options);
  const pass = ({ add, subject, commit }) =>
    add("verdict", "PASS", { fingerprint: undefined, subject, commit: later, later_than: [commit] });
  const promoted = [repair(), ["promotion", "branch"]];

  await seed("resolved", { title: "tags.json is missing after a crash" }, ...promoted, pass);
  await seed("invalidated", { title: "cache.db is incomplete after a crash" }, ["recheck", "invalidated"]);
  await seed("inconclusive", { title: "The next run is stuck after a crash" }, ["reproduction", "not-reproduced"]);
  await seed("pushed-not-observed", { title: "done.txt has lost its old content" }, ...promoted, ["recheck", "merged"]);
  await seed("promoted", { title: "config.toml is missing after a crash" }, ...promoted);
  await seed(
    "recurring",
    { title: "index is missing after a crash" },
    pass,
    ({ find }) => find({ commit: "2".repeat(40) }),
  );
  await seed(
    "inferred",
    { title: "The lock may outlive a crash", detector: "analysis", why: "A model said so.", confidence: "low" },
    ["analysis", "commented", { note: "The lock file is never removed on start." }],
  );
  await seed("observed", { title: "An exploration timed out", detector: "time-out", severity: "medium" });
  await seed("reproduced", { title: "The check fails after a crash" }, ["reproduction", "reproduced"]);
  await seed(
    "patched",
    { title: "notes.txt is neither old nor new after a crash" },
    repair({ failing: "same change" }),
  );
  await seed("verified", {}, ({ find }) => find(), repair());
  return ids;
}
