import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";
import { assertFails } from "./support.ts";

const FILES = { "state/a": "first\n", "state/b": "second\n", "state/all": "start\n", "state/version": "1\n" };
const BUMP = "echo 2 > t; mv t version";

const SOUND = {
  "removes its source last": "gzip a b",
  "has the successor under a temporary name": "tr a-z A-Z < a > t; rm a; mv t c",
  "appends each source to one file": "for f in a b; do cat $f >> all; rm $f; done",
  "packs each source onto one archive": "for f in a b; do gzip -c $f >> all; rm $f; done",
  "replaces one file after each source": "for f in a b; do cat all $f | tr a-z A-Z > t; mv t all; rm $f; done",
  "keeps a copy meanwhile": "cp a a.bak; rm a; tr a-z A-Z < a.bak > t; mv t c; rm a.bak",
  "copies its source out of the state first": `cp a ../exported; rm a; ${BUMP}`,
  "packs its sources out of the state first": `tar czf ../t a b; mv ../t ../all.tgz; rm a b; ${BUMP}`,
  "compresses its source out of the state first": `gzip -c a > ../a.gz; rm a; ${BUMP}`,
  "copies its source into a directory that it then renames":
    `rm -rf ../sent; mkdir ../t; cp a ../t/x; mv ../t ../sent; rm a; ${BUMP}`,
  "moves its source out of the state": `cat a; mv a ../x; ${BUMP}`,
  "links its source out of the state": `cat a; ln -f a ../x; rm a; ${BUMP}`,
  "never reads what it removes": `rm a; ${BUMP}`,
  "writes nothing after reading": `${BUMP}; cat a; rm a`,
};

const UNSOUND = {
  "removes its source first": "d=$(cat a); rm a; echo $d! > t; mv t c",
  "removes its source halfway": "tr a-z A-Z < a > c; rm a; echo end >> c",
  "had only written something before it read": `${BUMP}; d=$(cat a); rm a; echo $d! > c`,
  "only logs before it removes": "d=$(cat a); echo moving >> run.log; rm a; echo $d! > c",
  "only notes its progress outside": "d=$(cat a); echo ready > ../status; rm a; echo $d! > c",
  "had only made an archive before it read": "tar cf ../b.tar b; d=$(cat a); rm a; echo $d! > c",
  "copies only a part outside": `head -c 3 a > ../a; rm a; ${BUMP}`,
  "exports only another source in time": `d=$(cat a); gzip -c b > ../b.gz; rm a b; echo $d > ../a; ${BUMP}`,
  "moves its source out only for a while": "cat a; mv a ../t; d=$(cat ../t); rm ../t; echo $d! > c",
  "finishes its copy outside too late": `exec 3> ../a; d=$(cat a); printf $d >&3; rm a; echo >&3; ${BUMP}`,
  "only fills a cache before it removes": "d=$(cat a); mkdir -p ../.cache; echo $d > ../.cache/a; rm a; echo $d! > c",
  "had a copy outside only for a while": "cp a ../t; rm a; d=$(cat ../t); rm ../t; echo $d! > c",
  "converts its only copy in place": "cat a; printf FIR 1<> a; printf 'FIRST!' 1<> a; mv a c",
  "gives up its copy too soon": "cp a a.bak; rm a; d=$(cat a.bak); rm a.bak; echo $d! > c",
};

const WAYS = { journal: {}, rerun: { strategy: "rerun" }, shim: { observe: "wrappers", allowUnverified: true } };

for (const [way, options] of Object.entries(WAYS)) {
  for (const [what, script] of Object.entries({ ...SOUND, ...UNSOUND })) {
    scratchTest(`by ${way}, a program that ${what} ${what in SOUND ? "passes" : "loses it"}`, async (s) => {
      s.write(FILES);
      const report = await s.explore({ operation: `cd state; ${script}`, judge: "data" }, options);
      if (what in SOUND) return assertVerdict(report, "PASS");
      assertFails(report, "lost", "a");
      assert.deepEqual([report.earliest.impact, report.earliest.reproduced.kills], ["data_loss", 1]);
    });
  }
}

scratchTest(
  "an export is named as an assumption, and under a power cut it counts only once it is synced",
  async (s) => {
    s.write(FILES);
    const under = (name, sync) =>
      s.explore({ operation: `cd state; cp a ../${name}; ${sync}; rm a; echo 2 > t; sync t; mv t version` }, {
        powerLoss: "posix",
      });
    assert.equal((await under("unsynced", ":")).earliest.violation, "lost");
    const report = await under("synced", "sync ../synced");
    assertVerdict(report, "PASS");
    assert.ok(report.not_tested.some((line) => line.endsWith(`taken to succeed deleted ones: ${s.path("synced")}`)));
  },
);

scratchTest("a power cut loses the source of an archive that was not synced", async (s) => {
  s.write(FILES);
  const under = (operation) => s.explore({ operation }, { powerLoss: "posix" });
  assert.equal((await under("gzip state/a")).earliest.violation, "lost");
  assertVerdict(await under("gzip -k state/a; sync state/a.gz state; rm state/a"), "PASS");
});

scratchTest("a program that only reads and removes has nothing that could fail", async (s) => {
  s.write(FILES);
  assertVerdict(await s.explore({ operation: "cat state/a; rm state/a" }), "UNKNOWN", "nothing_could_fail");
});

scratchTest("run takes no output that a failed command left empty for a successor", async (s) => {
  s.write({ a: "first\n" });
  const { stdout } = await s.sideeye([
    "run",
    "--json",
    "-",
    "--",
    "sh",
    "-c",
    "cat a > /dev/null; : > b; rm a; exit 1",
  ]);
  const { violation, impact } = JSON.parse(stdout).earliest;
  assert.deepEqual([violation, impact], ["lost", "data_loss"]);
});
