import assert from "node:assert/strict";
import { bundle } from "../../tools/packaging/bundle.ts";
import { CAN_MOUNT, WITHOUT_PRIVILEGE } from "../support/safety.ts";
import { assertVerdict, scratchTest } from "../support/scratch.ts";

let bundled;

/** Runs the bundle's demo under `wrappers`, which fails unless the shim can be preloaded. */
async function demo(s, env, prefix = []) {
  bundled ??= bundle(s.path("first.js")).then(() => s.read("first.js"));
  s.write({ "sideeye.js": await bundled });
  const argv = [
    ...prefix,
    Deno.execPath(),
    "run",
    "-A",
    "--no-config",
    "sideeye.js",
    "demo",
    "--observe",
    "wrappers",
    "--json",
    "-",
  ];
  const { stdout, stderr } = await s.run(argv, { env: { XDG_CACHE_HOME: "", DENO_DIR: `${s.root}/deno`, ...env } });
  assert.ok(stdout, stderr);
  assertVerdict(JSON.parse(stdout), "FAIL");
}

const shims = async (s) => (await s.sh(`find '${s.root}' -name libsideeye-shim.so`)).trim().split("\n");

scratchTest("a bundle unpacks to the user's cache, and replaces a part that has been changed", async (s) => {
  await demo(s, {});
  const [shim] = await shims(s), bytes = Deno.readFileSync(shim);
  assert.ok(shim.startsWith(`${s.env.HOME}/.cache/sideeye/`));
  Deno.writeFileSync(shim, bytes.map((byte, index) => index ? byte : 0));
  await demo(s, {});
  assert.deepEqual(Deno.readFileSync(shim), bytes);
  await s.sh('chmod 644 "$HOME"/.cache/sideeye/*/*');
  await demo(s, { XDG_CACHE_HOME: "relative" });
  assert.deepEqual(await shims(s), [shim]);
});

const POOR_HOMES = {
  "is read-only": "chmod 555 ../home; echo $HOME",
  "is missing": "echo /proc/no-such-home",
  "is not set": "echo",
  "has a space in its path": 'mkdir "$HOME/my home"; echo "$HOME/my home"',
  "leads to a path with a space": 'mkdir "$HOME/my home"; ln -s "my home" "$HOME/link"; echo "$HOME/link"',
  "lies where others can write": 'mkdir -m 777 "$HOME/open"; mkdir "$HOME/open/me"; echo "$HOME/open/me"',
};

for (const [fault, script] of Object.entries(POOR_HOMES)) {
  scratchTest(`a bundle unpacks to the temporary directory where the home ${fault}`, async (s) => {
    await demo(s, { HOME: (await s.sh(script)).trim() }, WITHOUT_PRIVILEGE);
    assert.deepEqual((await shims(s)).map((path) => path.startsWith(`${s.env.TMPDIR}/sideeye-cache-`)), [true]);
  });
}

for (const [noexec, usable] of [["HOME", "TMPDIR"], ["TMPDIR", "HOME"]]) {
  scratchTest(`a bundle and its demo work where $${noexec} is mounted noexec`, async (s) => {
    await demo(s, {}, [
      "unshare",
      "-Urm",
      "sh",
      "-ec",
      `mount -t tmpfs -o noexec,mode=700 none "$${noexec}"; exec "$@"`,
      "sh",
    ]);
    assert.deepEqual((await shims(s)).map((path) => path.startsWith(s.env[usable])), [true]);
  }, { ignore: !CAN_MOUNT });
}
