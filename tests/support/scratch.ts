// A directory of a test's own, and the means to run Sideeye and small programs in it.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { explore } from "../../mod.ts";

export const ROOT = decodeURIComponent(new URL("../..", import.meta.url).pathname).replace(/\/$/, "");
export const SIDEEYE = [Deno.execPath(), "run", "-A", `${ROOT}/cli/main.ts`];

const decoder = new TextDecoder();
const cacheHome = Deno.env.get("XDG_CACHE_HOME") || `${Deno.env.get("HOME")}/.cache`;

export function isInstalled(program) {
  return Deno.env.get("PATH").split(":").some((directory) => exists(`${directory}/${program}`));
}

export function exists(path) {
  try {
    return Deno.lstatSync(path) && true;
  } catch {
    return false;
  }
}

/** Waits for something that another process does. The bound only keeps a broken test from hanging. */
export async function until(isDone, what = String(isDone)) {
  for (const deadline = Date.now() + 300_000; !await isDone();) {
    assert.ok(Date.now() < deadline, `Still waiting for ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

export class Scratch {
  constructor() {
    this.root = Deno.realPathSync(Deno.makeTempDirSync({ dir: Deno.env.get("SIDEEYE_TEST_SCRATCH") }));
    this.dir = `${this.root}/project`;
    this.state = `${this.dir}/state`;
    this.work = `${this.root}/work`;
    for (const path of [this.state, `${this.root}/home`, `${this.root}/tmp`]) Deno.mkdirSync(path, { recursive: true });
    /** A made-up home and temporary directory, with the real caches. */
    this.env = {
      HOME: `${this.root}/home`,
      TMPDIR: `${this.root}/tmp`,
      XDG_STATE_HOME: "",
      XDG_CACHE_HOME: cacheHome,
      DENO_DIR: Deno.env.get("DENO_DIR") ?? `${cacheHome}/deno`,
    };
  }

  path(name) {
    return name.startsWith("/") ? name : `${this.dir}/${name}`;
  }

  /** Writes each file, with its directories. One that starts with #! is executable. */
  write(files) {
    for (const [name, content] of Object.entries(files)) {
      const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
      Deno.mkdirSync(dirname(this.path(name)), { recursive: true });
      Deno.writeFileSync(this.path(name), bytes, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
    }
  }

  read(name) {
    return Deno.readTextFileSync(this.path(name));
  }

  spawn([program, ...args], { env, ...options } = {}) {
    const streams = { stdin: "null", stdout: "piped", stderr: "piped" };
    return new Deno.Command(program, { args, cwd: this.dir, env: { ...this.env, ...env }, ...streams, ...options })
      .spawn();
  }

  /** Resolves to { code, signal, stdout, stderr }. */
  run(argv, options) {
    return finished(this.spawn(argv, options));
  }

  async sh(script) {
    const result = await this.run(["sh", "-ec", script]);
    assert.equal(result.code, 0, result.stderr);
    return result.stdout;
  }

  /** Runs the command line's Sideeye. */
  sideeye(args, options) {
    return this.run([...SIDEEYE, ...args], options);
  }

  /** Runs the command line's Sideeye with --json, and resolves to the report. */
  async report([command, ...args], options) {
    const result = await this.sideeye([command, "--json", "-", ...args], options);
    assert.ok(result.stdout.startsWith("{"), result.stderr);
    const report = JSON.parse(result.stdout);
    assert.equal(result.code, report.exit_code);
    return report;
  }

  /** Explores through the library. Commands that are strings are shell scripts here. */
  explore(define, options) {
    const argv = (command) => typeof command === "string" ? ["sh", "-ec", command] : command;
    const { operation, setup, check, recovery } = define;
    return explore({
      state: this.state,
      cwd: this.dir,
      ...define,
      operation: argv(operation),
      setup: argv(setup),
      check: argv(check),
      recovery: recovery && { command: argv(recovery.command), check: argv(recovery.check) },
    }, { work: this.work, ...options });
  }

  /** Compiles a C file, and resolves to the program's path. */
  async compile(source, flags = []) {
    const program = `${this.dir}/${source.split("/").at(-1).replace(/\.c$/, "")}`;
    const result = await this.run([
      "cc",
      "-Wall",
      "-Wextra",
      "-Werror",
      "-pthread",
      this.path(source),
      ...flags,
      "-o",
      program,
    ]);
    assert.equal(result.code, 0, result.stderr);
    return program;
  }

  async remove() {
    await new Deno.Command("chmod", { args: ["-R", "u+rwX", this.root] }).output();
    await new Deno.Command("rm", { args: ["-rf", this.root] }).output();
  }
}

export async function finished(child) {
  const { code, signal, stdout, stderr } = await child.output();
  return { code, signal, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr) };
}

/** A test that gets a Scratch. It is skipped where a program that it `needs` is not installed. */
export function scratchTest(name, body, { needs = [], ignore = false } = {}) {
  Deno.test(name, { ignore: ignore || !needs.every(isInstalled) }, async () => {
    const scratch = new Scratch();
    try {
      await body(scratch);
    } finally {
      await scratch.remove();
    }
  });
}

/** Asserts a verdict and, for a refusal, its reason; a mismatch shows what the report said. */
export function assertVerdict(report, verdict, reason) {
  const found = [report.verdict, report.unknown_reason ?? report.setup_error_reason];
  assert.deepEqual(
    found,
    [verdict, reason],
    `${found.join(" ")}: ${report.message ?? report.earliest?.observed ?? report.l0}`,
  );
}
