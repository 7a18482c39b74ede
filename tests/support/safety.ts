// For tests of the promise that nothing is lost: a state with one of everything, and proof that it came back.
import assert from "node:assert/strict";
import { orUndefined } from "../../engine/support/fallible.ts";
import { refuseToSkip } from "./required.ts";
import { exists, finished, isInstalled, ROOT, scratchTest, SIDEEYE, until } from "./scratch.ts";

export const IS_ROOT = Deno.uid() === 0;
/** Words before a command, after which modes and owners bind it as they do an ordinary user. */
export const WITHOUT_PRIVILEGE = IS_ROOT ? ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] : [];
export const CAN_MOUNT = isInstalled("unshare") &&
  new Deno.Command("unshare", { args: ["-Urm", "mount", "-t", "tmpfs", "none", "/mnt"] }).outputSync().success;
if (!CAN_MOUNT) refuseToSkip("unshare cannot mount in a user namespace here");
export const HAS_SECOND_FILE_SYSTEM = exists("/dev/shm") &&
  Deno.statSync("/dev/shm").dev !== Deno.statSync(Deno.env.get("TMPDIR") || "/tmp").dev;

/** Fails L0, so that a run goes through every phase. */
export const UNSAFE_SAVE = "echo new > state/a.txt";
export const SAFE_SAVE = "echo new > state/new.tmp; mv state/new.tmp state/a.txt";
export const CHECK = "grep -qx -e old -e new state/a.txt";

const built = new Map();

async function install(s, name) {
  const program = `${s.root}/bin/${name}`;
  if (!built.has(name)) {
    const compiled = await s.compile(`${ROOT}/tests/support/${name}.c`);
    built.set(name, Deno.readFileSync(compiled));
    Deno.removeSync(compiled);
  }
  Deno.mkdirSync(`${s.root}/bin`, { recursive: true });
  // By way of cp: exec fails on a file that another test's fork has inherited open for writing.
  Deno.writeFileSync(`${program}.bytes`, built.get(name), { mode: 0o755 });
  await s.sh(`cp '${program}.bytes' '${program}'`);
}

/** By name, the flags that ask for each. The default falls back on the real directory where it must. */
const ISOLATIONS = { "by default": [], "in place": ["--in-place"] };
/** For a test of what only happens to the real directory. */
export const IN_PLACE = { isolations: ["in place"] };
export const PRIVATE_COPY = { isolations: ["by default"], ignore: !CAN_MOUNT };

/** A scratchTest in each isolation, with `list_state` and `meddle` on PATH, and "old" in state/a.txt. */
export function safetyTest(name, body, { isolations = Object.keys(ISOLATIONS), ...options } = {}) {
  for (const isolation of isolations) {
    scratchTest(isolations.length > 1 ? `${name} (${isolation})` : name, async (s) => {
      await install(s, "list_state");
      await install(s, "meddle");
      s.env.PATH = `${s.root}/bin:${Deno.env.get("PATH")}`;
      s.lasting = `${s.env.HOME}/.local/state/sideeye`;
      s.isolationFlags = ISOLATIONS[isolation];
      s.isInPlace = isolation === "in place" || !CAN_MOUNT;
      s.write({ "state/a.txt": "old\n" });
      await body(s);
    }, options);
  }
}

export function fillState(s) {
  return s.sh(`
    cd state
    mkdir -p sub/deep "with space" empty
    echo inner > sub/deep/inner; echo spaced > "with space/a b"; echo odd > "$(printf 'caf\\351\\nx')"; : > nothing
    echo twins > twin; ln twin sub/twin
    echo sparse > sparse; truncate -s 1M sparse
    ln -s a.txt link; ln -s "$(printf '/no/\\377')" dangling; mkfifo fifo
    # Not every file system has extended attributes.
    for path in a.txt twin sub; do meddle set-xattr $path user.note "of $path" || true; done
    chmod 4750 sparse; chmod 444 nothing; chmod 1770 empty
    ${IS_ROOT ? "chown -h 12:34 sub/deep/inner sub/deep link" : ""}
    find . -exec touch -h -d '2001-02-03 04:05:06.123456789' {} +
  `);
}

/** Each inode number becomes the first path that has it, since a faithful copy may have another. */
export function parseListing(text) {
  const firstPaths = new Map();
  return text.split("\n").filter(Boolean).map((line) => {
    const [fields, ...xattrs] = line.split("\t");
    return [fields, ...xattrs.sort()].join(" ").replace(/inode=\d+/, (inode) => {
      if (!firstPaths.has(inode)) firstPaths.set(inode, line.split(" ")[0]);
      return `file=${firstPaths.get(inode)}`;
    });
  });
}

export async function listing(s, paths = ["state"]) {
  const { code, stdout, stderr } = await s.run([`${s.root}/bin/list_state`, ...paths]);
  assert.equal(code, 0, stderr);
  return parseListing(stdout);
}

/** Runs `act`, asserts that `paths` are as they were and that nothing is left behind, and returns its result. */
export async function unharmed(s, act, paths) {
  const before = await listing(s, paths), result = await act();
  assert.deepEqual(await listing(s, paths), before);
  await assertNothingLeft(s);
  return result;
}

export function processesIn(s) {
  return Array.from(Deno.readDirSync("/proc"), ({ name }) => name).filter((pid) => {
    try {
      return /^\d+$/.test(pid) && Deno.readLinkSync(`/proc/${pid}/cwd`).startsWith(`${s.root}/`);
    } catch {
      return false;
    }
  });
}

export async function assertNothingLeft(s) {
  assert.deepEqual(processesIn(s), []);
  const found = (await s.sh(`cd '${s.root}'; find home tmp -mindepth 1 -name kept -prune -o -print`)).split("\n");
  const expected =
    /^$|^home(\/\.local(\/state(\/sideeye(\/states)?)?)?)?$|^tmp\/sideeye-\d+(\/states|\/(cases|evidence)(\/\d+\.\w+)?)?$/;
  assert.deepEqual(found.filter((path) => !expected.test(path)), []);
}

/** Starts the command line's Sideeye on a define whose commands are shell scripts. */
export function start(s, define, { flags = [], prefix = [], env } = {}) {
  return s.spawn([...prefix, ...configure(s, define), ...flags], { env });
}

/** Writes a config, and returns the words that explore it. */
export function configure(s, { state = s.state, recovery, invariant = [], ...commands }) {
  const keys = (table) =>
    Object.entries(table).map(([key, script]) => `${key} = ${JSON.stringify(["sh", "-ec", script])}\n`).join("");
  const config = `${s.root}/${crypto.randomUUID()}.toml`;
  s.write({
    [config]: `[world]\nstate = ${JSON.stringify(state)}\n[define]\ncwd = ${JSON.stringify(s.dir)}\n${keys(commands)}` +
      `invariant = ${JSON.stringify(invariant)}\n` +
      (recovery ? `[recovery]\n${keys(recovery)}` : ""),
  });
  return [...SIDEEYE, "explore", "--config", config, "--json", "-", ...s.isolationFlags ?? []];
}

export async function reportOf(child) {
  const { stdout, stderr } = await finished(child);
  assert.ok(stdout.startsWith("{"), stderr);
  return JSON.parse(stdout);
}

export function explore(s, define, options) {
  return reportOf(start(s, define, options));
}

/** A script that tells the test that it got here, and waits to be killed. */
export function hang(s) {
  return `{ : > '${s.root}/reached'; sleep 600; }`;
}

/** The same, but it goes on after {@link resume}, and never waits again. */
export function pause(s) {
  return `{ [ -e '${s.root}/resumed' ] || : > '${s.root}/reached'; until [ -e '${s.root}/resumed' ]; do sleep 0.02; done; }`;
}

export function resume(s) {
  s.write({ [`${s.root}/resumed`]: "" });
}

/** Starts a run, and resolves once one of its commands hangs. */
export async function startUntilHung(s, define, options) {
  const child = start(s, define, options);
  let hasEnded = false;
  child.status.then(() => hasEnded = true);
  await until(() => hasEnded || exists(`${s.root}/reached`));
  if (hasEnded) assert.fail((await finished(child)).stderr);
  Deno.removeSync(`${s.root}/reached`);
  return child;
}

/** The child of a run that would restore after it. It is the one keeper whose output goes nowhere. */
function watchdogOf({ pid }) {
  const children = Array.from(Deno.readDirSync(`/proc/${pid}/task`)).flatMap(({ name }) =>
    Deno.readTextFileSync(`/proc/${pid}/task/${name}/children`).match(/\d+/g) ?? []
  );
  // The mount probe, or a command's keeper, may have ended.
  return +children.find((child) => orUndefined(() => Deno.readLinkSync(`/proc/${child}/fd/1`)) === "/dev/null");
}

function isRunning(pid) {
  try {
    return !/\) Z /.test(Deno.readTextFileSync(`/proc/${pid}/stat`));
  } catch {
    return false;
  }
}

/** Kills Sideeye alone, and resolves once its watchdog has finished. */
export async function killHard(s, child, kill = () => child.kill("SIGKILL")) {
  const watchdog = watchdogOf(child);
  assert.ok(watchdog);
  await kill(watchdog);
  await finished(child);
  await until(() => !processesIn(s).length && !isRunning(watchdog), "the commands and the watchdog to end");
}

/** Leaves things as a power cut would: nobody restores. */
export function cutPower(s, child) {
  return killHard(s, child, (watchdog) => (Deno.kill(watchdog, "SIGKILL"), child.kill("SIGKILL")));
}

export function warningOf(report, pattern) {
  const warning = report.warnings?.find((warning) => pattern.test(warning));
  assert.ok(warning, `No warning matches ${pattern}: ${report.warnings} (${report.message ?? report.verdict})`);
  return warning;
}

/** The directory that a report says files were kept in. */
export function keptIn(report) {
  return warningOf(report, /\/kept\//).match(/"([^"]*\/kept\/[^"]*)"/)[1];
}

/** Runs `use` with a directory on another file system than the scratch one. */
export async function withSecondFileSystem(use) {
  const directory = Deno.makeTempDirSync({ dir: "/dev/shm", prefix: "sideeye-test-" });
  try {
    return await use(directory);
  } finally {
    Deno.removeSync(directory, { recursive: true });
  }
}
