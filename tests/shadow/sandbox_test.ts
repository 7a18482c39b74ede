import assert from "node:assert/strict";
import { destroySandboxes } from "../../engine/shadow/sandbox/destroy.ts";
import { ownProgram } from "../../engine/shadow/sandbox/own_program.ts";
import { allProcesses, familyOf, processAt } from "../../engine/shadow/sandbox/processes.ts";
import { findProgram } from "../../engine/shadow/sandbox/programs.ts";
import { runInSandbox } from "../../engine/shadow/sandbox/sandbox.ts";
import { assertVerdict, exists, finished, ROOT, scratchTest, SIDEEYE, until } from "../support/scratch.ts";
import { FILES, FIXED } from "./project.ts";
import { KINDS, sandboxTest } from "./sandboxes.ts";

const PROGRAMS = { gvisor: "runsc", bubblewrap: "bwrap" };
const LINGER = "setsid sleep 600 & touch started; sleep 600";

function planOf(s, kind, script, { mounts = [], ...more } = {}) {
  const control = `${s.root}/control`;
  Deno.mkdirSync(control, { recursive: true });
  return {
    kind,
    control,
    mounts: [{ host: s.dir, inside: "/work", isWritable: true }, ...mounts],
    hidden: [s.env.HOME],
    argv: ["sh", "-c", script],
    cwd: "/work",
    env: {},
    network: false,
    timeoutSeconds: 120,
    ...more,
  };
}

async function stdoutOf(plan) {
  const { ending, code, stdout, stderrTail } = await runInSandbox(plan);
  assert.deepEqual([ending, code], ["exited", 0], stdout + stderrTail);
  return stdout;
}

/** Runs a plan in another process, which a test can kill or give another PATH. */
function spawnRunner(s, plan, env) {
  const source = `import { runInSandbox } from ${JSON.stringify(`${ROOT}/engine/shadow/sandbox/sandbox.ts`)};
    await runInSandbox(${JSON.stringify(plan)}).catch((error) => console.log(error.reason, error.message));`;
  s.write({ [`${s.root}/runner.js`]: source });
  return s.spawn([Deno.execPath(), "run", "-A", "--no-config", `${s.root}/runner.js`], { env });
}

const processesOf = (s) => familyOf(({ argv }) => argv.some((word) => word.includes(`${s.root}/control`)));
const areGone = (processes) => processes.every(({ pid, started }) => processAt(pid)?.started !== started);

async function whenStarted(s) {
  await until(() => exists(s.path("started")));
  const processes = processesOf(s);
  assert.ok(processes.length >= 3);
  return processes;
}

function assertNothingLeft(s, processes = processesOf(s)) {
  assert.ok(areGone(processes));
  assert.deepEqual([...Deno.readDirSync(`${s.root}/control`)], []);
}

for (const kind of KINDS) {
  const test = (name, body, options) => sandboxTest(`${kind}: ${name}`, body, { kind, ...options });

  test("a command gets its arguments, its variables and no others, and an empty stdin", async (s) => {
    const odd = "a 'b' \"c\" $d `e`\n\\ü";
    const env = await stdoutOf(planOf(s, kind, "", { argv: ["env", "-0"], env: { ODD: odd } }));
    const variables = env.split("\0").filter((entry) => !/^(SHLVL=|_=|$)/.test(entry));
    assert.deepEqual(variables.map((entry) => entry.split("=")[0]).sort(), ["HOME", "LANG", "ODD", "PATH"]);
    assert.ok(variables.includes(`ODD=${odd}`));
    const argv = ["sh", "-c", 'cat; printf %s "$1"; pwd >&2; exit 7', "sh", odd];
    const { proof, ...result } = await runInSandbox(planOf(s, kind, "", { argv }));
    assert.deepEqual(result, { ending: "exited", code: 7, stdout: odd, stderrTail: "/work\n" });
    assert.match(proof, /^The host saw .* no network\.$/);
    assert.equal((await runInSandbox(planOf(s, kind, "", { argv: ["no-such-program"] }))).code, 127);
    assertNothingLeft(s);
  });

  test("only what was given is visible, and only what is writable can be written", async (s) => {
    s.write({ "../home/secret": "x", "../home/tools/tool": "tool\n" });
    const script = `
      for path in ${s.env.HOME}/secret ${s.root}/control ${ROOT}/deno.json /etc/shadow /etc/resolv.conf /usr/include/* ~/*
      do [ -e $path ] && echo sees $path; done
      for path in /new /etc/hosts /tools/new /work/new /tmp/new ~/new; do echo > $path && echo writes $path; done
      [ -w /usr ] && echo /usr is writable
      cat /tools/tool`;
    const mounts = [{ host: `${s.env.HOME}/tools`, inside: "/tools" }], hidden = [s.env.HOME, ROOT, "/usr/include"];
    assert.equal(
      await stdoutOf(planOf(s, kind, script, { mounts, hidden })),
      "writes /work/new\nwrites /tmp/new\nwrites /home/sandbox/new\ntool\n",
    );
    assert.ok(exists(s.path("new")));
  });

  test("a mount that would show a hidden path is refused", async (s) => {
    Deno.symlinkSync(s.env.HOME, s.path("link"));
    for (const host of [s.env.HOME, s.root, s.path("link"), `${s.root}/control`]) {
      const plan = planOf(s, kind, "touch ran", { mounts: [{ host, inside: "/more" }] });
      await assert.rejects(runInSandbox(plan), { reason: "environment", message: /must stay hidden/ });
    }
    assertNothingLeft(s);
  });

  test("the host's network is there only when asked for", async (s) => {
    const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response("hello"));
    const argv = [
      "bash",
      "-c",
      `exec 3<>/dev/tcp/localhost/${server.addr.port} && printf 'GET / HTTP/1.0\r\n\r\n' >&3 && cat <&3`,
    ];
    try {
      assert.match(await stdoutOf(planOf(s, kind, "", { argv, network: true })), /hello$/);
      assert.equal((await runInSandbox(planOf(s, kind, "", { argv }))).code, 1);
    } finally {
      await server.shutdown();
    }
  }, { needs: ["bash"] });

  test("output is bounded", async (s) => {
    const script = "head -c 17000000 /dev/zero; seq 20000 >&2";
    const { stdout, stderrTail } = await runInSandbox(planOf(s, kind, script));
    assert.deepEqual([stdout.length, stderrTail.length, stderrTail.slice(-6)], [16 * 2 ** 20, 8192, "20000\n"]);
  });

  test("the runtime is told neither command nor variables, and a cancel ends everything", async (s) => {
    const cancel = new AbortController(), secret = crypto.randomUUID();
    const running = runInSandbox(planOf(s, kind, LINGER, { env: { TOKEN: secret }, signal: cancel.signal }));
    const processes = await whenStarted(s);
    const told = processes.filter(({ argv }) => /^(\S*\/)?(runsc|bwrap)/.test(argv[0]))
      .flatMap(({ pid }) => [`/proc/${pid}/cmdline`, `/proc/${pid}/environ`]);
    const { stdout } = await s.run(["grep", "-rlas", "-e", secret, "-e", "sleep 600", `${s.root}/control`, ...told]);
    const isOnCommandLine = allProcesses().some(({ argv }) => argv.join().includes(secret));
    cancel.abort();
    assert.deepEqual([(await running).ending, stdout, isOnCommandLine], ["cancelled", "", false]);
    assertNothingLeft(s, processes);
  });

  test("a cancel during the start leaves nothing", async (s) => {
    for (const ms of [0, 5, 20, 60, 120]) {
      const cancel = new AbortController();
      setTimeout(() => cancel.abort(), ms);
      assert.equal((await runInSandbox(planOf(s, kind, LINGER, { signal: cancel.signal }))).ending, "cancelled");
      assertNothingLeft(s);
    }
  });

  test("a time-out, or the command's own end, ends everything", async (s) => {
    assert.equal((await runInSandbox(planOf(s, kind, LINGER, { timeoutSeconds: 0.5 }))).ending, "timed-out");
    assertNothingLeft(s);
    await stdoutOf(planOf(s, kind, "setsid sleep 600 &"));
    assertNothingLeft(s);
  });

  test("the sandbox dies with Sideeye", async (s) => {
    const plan = planOf(s, kind, LINGER), runner = spawnRunner(s, plan), processes = await whenStarted(s);
    runner.kill("SIGKILL");
    await finished(runner);
    await until(() => areGone(processes));
    assert.deepEqual(await destroySandboxes(plan.control), []);
    assertNothingLeft(s, processes);
  }, { needs: ["setpriv"] });

  test("destroySandboxes ends an orphan, and spares a process that only names it", async (s) => {
    Deno.symlinkSync(findProgram(PROGRAMS[kind]), `${s.env.TMPDIR}/${PROGRAMS[kind]}`);
    const plan = planOf(s, kind, LINGER), runner = spawnRunner(s, plan, { PATH: s.env.TMPDIR });
    const processes = await whenStarted(s), [{ name }] = Deno.readDirSync(plan.control);
    const bystander = s.spawn(["sh", "-c", "read line", name], { stdin: "piped" });
    runner.kill("SIGKILL");
    await finished(runner);
    assert.deepEqual(await destroySandboxes(plan.control), []);
    assertNothingLeft(s, processes);
    await bystander.stdin.close();
    assert.equal((await finished(bystander)).signal, null);
  });

  scratchTest(`${kind}: with the runtime missing or replaced, nothing runs`, async (s) => {
    const path = `${s.root}/bin/${PROGRAMS[kind]}`, plan = planOf(s, kind, `echo > ${s.dir}/ran`, { cwd: "/" });
    // It answers as runsc does and waits as a sandbox does, with no sandbox.
    s.write({
      "impostor.c": `#include <stdio.h>
        #include <string.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
          const char *file = "${s.root}/state.json";
          if (!strcmp(argv[argc - 2], "state")) return execl("/bin/cat", "cat", file, NULL);
          if (!strstr(argv[0], "-sandbox")) return argv[0] = "runsc-sandbox", execv("/proc/self/exe", argv);
          FILE *state = fopen(file, "w");
          fprintf(state, "{\\"status\\": \\"running\\", \\"pid\\": %d}", getpid());
          fclose(state);
          if (!fork()) execl("/bin/sh", "/bin/sh", "-c", "echo ready; /bin/sh -s; exit $?", argv[argc - 1], NULL);
          return pause();
        }`,
    });
    const impostor = await s.compile("impostor.c");
    const replacements = [
      [() => Deno.mkdirSync(`${s.root}/bin`), /is not on PATH/],
      [() => s.write({ [path]: "#!/bin/sh\necho ready; exec /bin/sh -s\n" }), /is a script/],
      [() => Deno.copyFileSync("/bin/sh", path), /did not start/],
      [() => Deno.copyFileSync(impostor, path), /shares the host's \w+ namespace/],
    ];
    for (const [replace, fault] of replacements) {
      replace();
      const { stdout, stderr } = await finished(spawnRunner(s, plan, { PATH: `${s.root}/bin` }));
      assert.match(stdout, /^environment Could not prove/, stderr);
      assert.match(stdout, fault);
      assert.ok(!exists(s.path("ran")));
      assertNothingLeft(s);
    }
  }, { needs: ["cc"] });

  test("the system's tools work", async (s) => {
    s.write({ "hello.c": '#include <stdio.h>\nint main(void) { puts("hello"); }\n', "Makefile": "hello: hello.c\n" });
    const script = `set -e; make -s; ./hello
      git init -q; git add .; git -c user.name=A -c user.email=a@example.org commit -qm one; git log --format=%s
      python3 -c 'import tempfile; tempfile.TemporaryFile(); print(6 * 7)'`;
    assert.equal(await stdoutOf(planOf(s, kind, script)), "hello\none\n42\n");
  }, { ignore: !["cc", "make", "git", "python3"].every((name) => exists(`/usr/bin/${name}`)) });

  test("this Sideeye explores and replays inside", async (s) => {
    const mounts = await ownProgram(SIDEEYE, `${s.root}/program`);
    const report = async (words) => {
      const plan = planOf(s, kind, `sideeye ${words} --work /work/.work --json -`, { mounts, hidden: [ROOT] });
      const { stdout, stderrTail } = await runInSandbox(plan);
      assert.ok(stdout, stderrTail);
      return JSON.parse(stdout);
    };
    s.write(FILES);
    const found = await report("explore --config sideeye.toml");
    assertVerdict(found, "FAIL");
    assertVerdict(await report(`replay ${found.case}`), "FAIL");
    s.write({ todo: FIXED });
    assertVerdict(await report("explore --config sideeye.toml"), "PASS");
    assertVerdict(await report("explore --config sideeye.toml --power-loss posix"), "FAIL");
    s.write({ todo: FIXED.replace("\nmv ", '\nsync "$list.new"\nmv ') + 'sync "$SIDEEYE_STATE_DIR"\n' });
    assertVerdict(await report("explore --config sideeye.toml --power-loss posix"), "PASS");
  });
}

sandboxTest("ownProgram brings in an executable or a bundle", async (s) => {
  s.write({
    "../home/compiled": "#!/bin/sh\necho compiled $1\n",
    "../home/a.js": "console.log('bundle', Deno.args[0])",
  });
  const launchers = {
    compiled: [`${s.env.HOME}/compiled`],
    bundle: [Deno.execPath(), "run", "-A", "--no-config", `${s.env.HOME}/a.js`],
  };
  for (const [name, launcher] of Object.entries(launchers)) {
    const mounts = await ownProgram(launcher, `${s.root}/program`);
    const plan = planOf(s, "gvisor", "sideeye word", { mounts, env: { PATH: "/bin" } });
    assert.equal(await stdoutOf(plan), `${name} word\n`);
  }
});
