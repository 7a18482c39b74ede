import assert from "node:assert/strict";
import { formula } from "../../tools/packaging/formula.ts";
import { VERSION } from "../../engine/support/version.ts";
import { config, GENERATIONS, withServer } from "../cli/mcp/support.ts";
import { withoutDownloads } from "../support/downloads.ts";
import { assertVerdict, exists, ROOT, scratchTest } from "../support/scratch.ts";

/** These fetch zig and an old Deno on first use, so they run only when asked for, as .ci/run does. */
const WITH_TOOLCHAIN = { ignore: !Deno.env.get("SIDEEYE_TEST_PACKAGING") };
const REPOSITORY = { SIDEEYE_REPOSITORY: "https://example.org/team/sideeye" };
const AS_ORDINARY_USER = Deno.uid() === 0 ? { uid: 65534, gid: 65534 } : {};

function task(s, args, { env, cwd = ROOT } = {}) {
  return s.run([Deno.execPath(), "task", "--quiet", ...args], { cwd, env: { HOME: Deno.env.get("HOME"), ...env } });
}

const hasRuntimeCached = (s) =>
  exists(`${s.env.DENO_DIR}/dl/release/v${Deno.version.deno}`) &&
  [...Deno.readDirSync(`${s.env.DENO_DIR}/dl/release/v${Deno.version.deno}`)].length > 0;

scratchTest(
  "the offline executable packs into a release whose one file works alone, for an ordinary user",
  async (s) => {
    const compiled = await task(s, ["compile", "--offline", "--output", s.path("sideeye")]);
    assert.match(compiled.stdout, /packaging check/, compiled.stderr);
    const refused = await task(s, ["release", "--output", s.path("release"), s.path("sideeye")], { env: REPOSITORY });
    assert.deepEqual([refused.code, exists(s.path("release"))], [1, false]);
    assert.equal((await task(s, ["release", "--packaging-check", s.path("sideeye")], { env: REPOSITORY })).code, 1);
    const packed = await task(s, ["release", "--packaging-check", "--output", s.path("release"), s.path("sideeye")], {
      env: REPOSITORY,
    });
    assert.equal(packed.code, 0, packed.stderr);

    const name = `sideeye-v${VERSION}-${Deno.build.arch}-linux`;
    await s.sh(`cd release; sha256sum -c SHA256SUMS; ruby -c sideeye.rb; tar -xzf ${name}.tar.gz`);
    assert.ok(s.read("release/sideeye.rb").includes(s.read("release/SHA256SUMS").slice(0, 64)));
    for (
      const file of [
        "LICENSE-MIT",
        "LICENSE-APACHE",
        "licenses/LICENSE-zod",
        "licenses/LICENSE-preact",
        "licenses/LICENSE-modelcontextprotocol-server",
        "licenses/LICENSE-opentelemetry-api",
        "licenses/LICENSE-ajv",
        "licenses/LICENSE-secretlint-core",
        "licenses/LICENSE-lodash-uniq",
        "licenses/LICENSE-deno",
        "completions/_sideeye",
      ]
    ) {
      assert.ok(s.read(`release/${name}/${file}`).length > 500, file);
    }

    await s.sh(`diff -r '${ROOT}/docs' release/${name}/docs`);

    await s.sh(`mkdir alone; mv release/${name}/sideeye alone; chmod 755 .. .; chmod 777 alone; chmod 1777 ../tmp`);
    const alone = {
      cwd: s.path("alone"),
      clearEnv: true,
      ...AS_ORDINARY_USER,
      env: { PATH: "/nowhere", HOME: "/nowhere", XDG_CACHE_HOME: "" },
    };
    const sideeye = async (...args) =>
      JSON.parse((await s.run([s.path("alone/sideeye"), ...args, "--json", "-"], alone)).stdout);
    assert.match((await s.run([s.path("alone/sideeye"), "version"], alone)).stdout, /packaging check/);
    const explained = await s.run([s.path("alone/sideeye"), "explain", "torn write", "--lang", "ruby"], alone);
    assert.match(explained.stdout, /^ +def stage\(/m, explained.stderr);
    const demo = await sideeye("demo", "--html", "page.html");
    assertVerdict(demo, "FAIL");
    assert.equal((await s.run(["/bin/sh", "-c", demo.replay], alone)).code, 1);
    const define = ["--state", "state", "--setup", "/bin/cp /etc/passwd state/names"];
    assertVerdict(
      await sideeye("explore", ...define, "--operation", "/usr/bin/sort -r -o state/names state/names"),
      "FAIL",
    );
    assertVerdict(await sideeye("explore", ...define, "--operation", "/bin/sed -i s/root/toor/ state/names"), "PASS");
    const sorting = ["--operation", "/usr/bin/sort -r -o state/names state/names", "--scratch", "n*s"];
    assertVerdict(await sideeye("explore", ...define, ...sorting), "UNKNOWN", "nothing_could_fail");
    const watched = await s.run(
      [s.path("alone/sideeye"), "run", "--", "/usr/bin/sort", "-o", "page.html", "page.html"],
      alone,
    );
    assert.match(watched.stderr, /^FAIL/);

    s.write({ "state/a": "old", "sideeye.toml": config({ operation: "echo new > state/a" }) });
    for (const mode of Object.values(GENERATIONS)) {
      await withServer(s, [s.path("alone/sideeye")], { mode }, async ({ call }) => {
        assertVerdict((await call("explore_config", { config_path: "sideeye.toml" })).report, "FAIL");
      });
    }
  },
  WITH_TOOLCHAIN,
);

scratchTest("compile says that the download failed, and names --offline", async (s) => {
  await task(s, ["bundle", "--target", Deno.build.target, s.path("warms-the-caches.js")]);
  const { code, stderr } = await withoutDownloads((env) =>
    task(s, ["compile", "--output", s.path("sideeye")], { env })
  );
  assert.deepEqual([code, exists(s.path("sideeye"))], hasRuntimeCached(s) ? [0, true] : [1, false]);
  if (code) assert.match(stderr, /could not download its runtime[^]*--offline/);
}, WITH_TOOLCHAIN);

scratchTest("install from a fresh clone leaves a sideeye that works once the clone is gone", async (s) => {
  // A repository of the files as they are now, whether or not they are committed.
  await s.sh(
    `mkdir origin; cd '${ROOT}'; cp -R cli demo docs engine ffi schemas shim tools deno.json deno.lock mod.ts '${s.dir}/origin'
    cd '${s.dir}/origin'; git init -q; git add .; git -c user.name=test -c user.email=test@example.invalid commit -qm all
    git clone -q "file://$PWD" ../clone`,
  );
  await task(s, ["bundle", s.path("warms-the-caches.js")]);
  const installed = await withoutDownloads((env) =>
    task(s, ["install", "--root", s.path("my tools")], { env, cwd: s.path("clone") })
  );
  assert.match(
    installed.stdout,
    hasRuntimeCached(s) ? /compiled executable/ : /Installed a launcher/,
    installed.stderr,
  );
  await s.sh("rm -rf clone origin; ln -s 'my tools/bin/sideeye' link");
  const env = { XDG_CACHE_HOME: `${s.root}/cache`, DENO_DIR: `${s.root}/deno`, PATH: "/nowhere" };
  for (const program of ["my tools/bin/sideeye", "link"]) {
    const report = JSON.parse((await s.run([s.path(program), "demo", "--json", "-"], { env, cwd: "/" })).stdout);
    assertVerdict(report, "FAIL");
    assert.ok(report.replay.startsWith(`'${s.path("my tools/bin/sideeye")}' replay`), report.replay);
    assert.equal((await s.run(["/bin/sh", "-c", report.replay], { env })).code, 1);
  }
  const shown = await s.run([s.path("link"), "run", "--no-hooks", "--", "/bin/sh", "-c", 'echo "$NODE_OPTIONS"'], {
    env: { ...env, NODE_OPTIONS: "--require not-installed" },
  });
  assert.equal(shown.stdout, "--require not-installed\n", shown.stderr);
}, { needs: ["git"] });

scratchTest("release and compile name what is wrong with their input", async (s) => {
  s.write({ notes: "just some text, and long enough to have a header" });
  const complaint = async (...args) => (await task(s, ...args)).stderr;
  assert.match(
    await complaint(["release", s.path("notes")], { env: { SIDEEYE_REPOSITORY: "" } }),
    /Set SIDEEYE_REPOSITORY/,
  );
  assert.match(await complaint(["release", s.path("notes")], { env: REPOSITORY }), /is no executable/);
  assert.match(await complaint(["release", "/bin/true"], { env: REPOSITORY }), /is not Sideeye \d/);
  assert.match(await complaint(["compile", "--target", "riscv"]), /use one of x86_64-linux/);
  assert.match(await complaint(["compile", "--ofline"]), /Usage: deno task compile/);
});

Deno.test("formula gives each platform its own archive and sum", () => {
  const sums = ["x86_64-linux", "aarch64-linux", "aarch64-macos"].map((name, digit) =>
    `${String(digit).repeat(64)}  sideeye-v${VERSION}-${name}.tar.gz`
  );
  const text = formula(sums.join("\n"), "https://example.org/r");
  assert.match(
    text,
    /on_macos do\s+on_arm do\s+url "https:\/\/example.org\/r\/releases\/download\/v.*aarch64-macos.tar.gz"\s+sha256 "2{64}"/,
  );
  assert.match(
    text,
    /on_linux do\s+on_intel do\s+url .*x86_64-linux.tar.gz"\s+sha256 "0{64}"\s+end\s+on_arm do\s+url .*\s+sha256 "1{64}"/,
  );
});
