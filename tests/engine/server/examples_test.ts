// Runs the examples of docs/guides/databases.md, as they stand there, on the real servers.
import assert from "node:assert/strict";
import { assertVerdict, exists, isInstalled, ROOT, scratchTest } from "../../support/scratch.ts";

const PAGE = Deno.readTextFileSync(`${ROOT}/docs/guides/databases.md`);

/** Each block that names itself in a comment as a file of that directory. */
function filesOf(directory) {
  const blocks = PAGE.matchAll(new RegExp(`^\`\`\`\\w+\n((?:#!.*\n)?# ${directory}/(\\S+)\n[^]*?)^\`\`\``, "gm"));
  return Object.fromEntries(Array.from(blocks, ([, text, name]) => [name, text]));
}

scratchTest("Redis gives the verdicts in the page's table", async (s) => {
  const files = filesOf("redis"),
    rows = [...PAGE.matchAll(/^\| `(\w+)` \| `sideeye (.*?)` \| (\w+)(?:: `(.*)`)? \|$/gm)];
  assert.equal(rows.length, 3);
  for (const [, appendfsync, command, verdict, said] of rows) {
    s.write({ ...files, "sideeye.toml": files["sideeye.toml"].replace('"no"', `"${appendfsync}"`) });
    const report = await s.report(command.split(" "));
    assertVerdict(report, verdict);
    assert.equal(report.earliest?.check_last_line, said);
  }
}, { needs: ["redis-server", "redis-cli", "redis-check-aof"] });

const DEBIAN_POSTGRES = "/usr/lib/postgresql";
const postgresDirectories = exists(DEBIAN_POSTGRES)
  ? Array.from(Deno.readDirSync(DEBIAN_POSTGRES), ({ name }) => `${DEBIAN_POSTGRES}/${name}/bin`)
    .filter((directory) => exists(`${directory}/initdb`))
  : [];
const canRunPostgres = (postgresDirectories.length > 0 || isInstalled("initdb")) &&
  (Deno.uid() !== 0 || (isInstalled("setpriv") && /^postgres:/m.test(Deno.readTextFileSync("/etc/passwd"))));

scratchTest("PostgreSQL passes", async (s) => {
  s.write(filesOf("postgres"));
  Deno.chmodSync(s.root, 0o755);
  const env = { PATH: [...postgresDirectories, Deno.env.get("PATH")].join(":") };
  const report = await s.report(["explore", "--jobs", "2"], { env });
  assertVerdict(report, "PASS");
  assert.ok(report.checks > 10);
}, { ignore: !canRunPostgres });
