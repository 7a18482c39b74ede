// Builds the code in docs/patterns.md, and explores each recipe.
import assert from "node:assert/strict";
import { ALL_PATTERNS, recipeFor } from "../../../cli/support/recipes.ts";
import { slugOf } from "../../../cli/support/words.ts";
import { FAULTS } from "../../../engine/define/faults.ts";
import { FAULT_PATTERNS } from "../../../engine/faults/model/patterns.ts";
import { PATTERNS } from "../../../engine/report/advice.ts";
import { assertVerdict, isInstalled, ROOT, scratchTest } from "../../support/scratch.ts";

const PAGE = Deno.readTextFileSync(`${ROOT}/docs/patterns.md`);
const SECTIONS = new Map(PAGE.split(/^## /m).slice(1).map((text) => [text.split("\n")[0], text]));
const blocksOf = (text) =>
  Array.from(text.matchAll(/^```(\w+)\n([^]*?)^```$/gm), ([, fence, code]) => ({ fence, code }));

/** The languages as the page's tables name them, in the order of its blocks. */
const ROW_NAMES = ["C", "Go", "Rust", "Python", "Node", "Ruby", "shell"];

const ERRORS = ["disk-full", "io-error", "read-error"];

const START = `cd state; printf old > a; printf new > finished; mkdir v1 v0; printf old > v1/key; printf old > v1/cert
chmod 640 a v1/key v1/cert; ln -s v1 current; printf new > ../key; printf new > ../cert`;
const NEW_A = { a: "new 640" };

/** For each pattern: the word that selects its recipe, what a whole run leaves, and the rest of the define. */
const RECIPES = {
  "truncate then write": ["replace", NEW_A],
  "unlink then rename": ["put", NEW_A],
  "backup then write": ["backup", { ...NEW_A, "a.bak": "old 640" }],
  "overwrite in place": ["edit", { a: "OLD 640" }],
  "replaced in several steps": ["switch", { current: "-> v0" }],
  "several files out of step": ["publish", { "current/key": "new 640", "current/cert": "new 640", current: "-> v2" }, {
    check: 'cd state/current; case "$(cat key cert)" in oldold | newnew) ;; *) exit 1 ;; esac',
  }],
  "success claimed early": ["save", NEW_A, { marker: "saved" }],
  "created then filled": ["create", { c: "new 600" }],
  "leftover blocks the next run": ["lock", NEW_A],
  "removed before its successor": ["convert", { c: "new 640" }],
  "mode set too late": ["reserve", { a: "new 600" }],
  "write error ignored": ["stream", { a: `${"new".repeat(3000)} 640` }],
  "read error taken for empty": ["load", { a: "old 640", c: "old 600" }],
  "update without a lock": ["update", { a: "old+ 640" }, { rival: "rival" }],
};

/** The other patterns share a cure: the section that has it. */
const CURES = {
  "short write ignored": "Atomic replace",
  "sync error ignored": "Atomic replace",
  "failure with a status of success": "Atomic replace",
  "unsafe clean-up": "write error ignored",
  "waiting without end": "leftover blocks the next run",
};

const home = Deno.env.get("HOME");
/** The toolchains look for themselves under the real home. */
const TOOLCHAIN_ENV = { HOME: home, RUSTUP_HOME: Deno.env.get("RUSTUP_HOME") ?? `${home}/.rustup` };

function hasRustWithLocks() {
  if (!isInstalled("rustc")) return false;
  const version = new TextDecoder().decode(new Deno.Command("rustc", { args: ["-V"] }).outputSync().stdout);
  return Number(/ 1\.(\d+)/.exec(version)?.[1]) >= 89;
}

/**
 * Each `main` goes after the page's code, and runs the recipe that its argument selects. Where a runtime `diesOfSignals`,
 * it catches them only to die, running none of a recipe's code. That repeats the kill at the cost of a run for each
 * point, so only the recipe with a rival is given them.
 */
const LANGUAGES = {
  c: {
    file: "recipes.c",
    needs: ["cc"],
    build: ["cc", "-Wall", "-Wextra", "-Werror", "recipes.c", "-o", "recipes"],
    main: `
int upper(char *data, size_t size) { while (size--) data[size] &= ~32; return 0; }
int produce(FILE *out) { for (int i = 0; i < 3000; i++) fputs("new", out); return 0; }
int give_up(FILE *out) { return fputs("new", out), -1; }
char mark;
char *append(const char *old, size_t *size) {
  char *data = memcpy(malloc(*size + 1), old, *size);
  return data[(*size)++] = mark, data;
}
int load(void) {
  size_t size, none;
  char *data = read_or_empty("state/a", &size);
  return !data || !read_or_empty("state/absent", &none) || replace("state/c", data, size + none);
}
#define IS(name) !strcmp(argv[argc - 1], name)
int main(int argc, char **argv) {
  struct file files[] = {{"key", "new", 3}, {"cert", "new", 3}};
  return IS("replace") ? replace("state/a", "new", 3)
    : IS("put") ? put_in_place("state/finished", "state/a")
    : IS("backup") ? replace_with_backup("state/a", "new", 3)
    : IS("edit") ? edit("state/a", upper)
    : IS("switch") ? switch_link("v0", "state/current")
    : IS("publish") ? publish("state", "v2", files, 2)
    : IS("save") ? save("state/a", "new", 3)
    : IS("create") ? create("state/c", "new", 3)
    : IS("convert") ? convert("state/a", "state/c", "new", 3)
    : IS("reserve") ? replace_with_mode("state/a", "new", 3, 0600)
    : IS("stream") ? replace_from("state/a", produce)
    : IS("abandon") ? replace_from("state/c", give_up)
    : IS("load") ? load()
    : IS("update") || IS("rival") ? (mark = IS("update") ? '+' : '-', update("state/a", append))
    : lock("state/lock", 0) < 0 || replace("state/a", "new", 3);
}`,
  },
  go: {
    file: "recipes.go",
    needs: ["go"],
    diesOfSignals: true,
    build: ["go", "build", "-o", "recipes", "recipes.go"],
    main: `
func run(name string, data []byte) error {
	switch name {
	case "replace": return replace("state/a", data)
	case "put": return putInPlace("state/finished", "state/a")
	case "backup": return replaceWithBackup("state/a", data)
	case "edit": return edit("state/a", func(old []byte) []byte { for i := range old { old[i] &^= 32 }; return old })
	case "switch": return switchLink("v0", "state/current")
	case "publish": return publish("state", "v2", map[string][]byte{"key": data, "cert": data})
	case "save": return save("state/a", data)
	case "create": return create("state/c", data)
	case "convert": return convert("state/a", "state/c", data)
	case "reserve": return replaceWithMode("state/a", data, 0o600)
	case "stream": return replaceFrom("state/a", func(out io.Writer) error { for i := 0; i < 3000; i++ { out.Write(data) }; return nil })
	case "abandon": return replaceFrom("state/c", func(out io.Writer) error { out.Write(data); return io.EOF })
	case "load":
		old, err := readOrEmpty("state/a")
		if err != nil { return err }
		none, err := readOrEmpty("state/absent")
		if err != nil { return err }
		return replace("state/c", append(old, none...))
	case "update": return update("state/a", func(old []byte) []byte { return append(old, '+') })
	case "rival": return update("state/a", func(old []byte) []byte { return append(old, '-') })
	}
	held, err := lock("state/lock", 0)
	if err != nil { return err }
	defer held.Close()
	return replace("state/a", data)
}
func main() { if run(os.Args[1], []byte("new")) != nil { os.Exit(1) } }`,
  },
  rust: {
    file: "recipes.rs",
    ignore: !hasRustWithLocks(),
    build: ["rustc", "--edition=2021", "-Dwarnings", "recipes.rs"],
    main: `
fn main() -> io::Result<()> {
    let (p, a) = (Path::new, Path::new("state/a"));
    match std::env::args().nth(1).unwrap().as_str() {
        "replace" => replace(a, b"new"),
        "put" => put_in_place(p("state/finished"), a),
        "backup" => replace_with_backup(a, b"new"),
        "edit" => edit(a, |old| old.to_ascii_uppercase()),
        "switch" => switch_link(p("v0"), p("state/current")),
        "publish" => publish(p("state"), p("v2"), &[("key", b"new"), ("cert", b"new")]),
        "save" => save(a, b"new"),
        "create" => create(p("state/c"), b"new"),
        "convert" => convert(a, p("state/c"), b"new"),
        "reserve" => replace_with_mode(a, b"new", 0o600),
        "stream" => replace_from(a, |out| (0..3000).try_for_each(|_| out.write_all(b"new"))),
        "abandon" => replace_from(p("state/c"), |out| out.write_all(b"new").and(Err(ErrorKind::Other.into()))),
        "load" => replace(p("state/c"), &[read_or_empty(a)?, read_or_empty(p("state/absent"))?].concat()),
        "update" => update(a, |old| [old, vec![b'+']].concat()),
        "rival" => update(a, |old| [old, vec![b'-']].concat()),
        _ => lock(p("state/lock"), 0).and_then(|_held| replace(a, b"new")),
    }
}`,
  },
  python: {
    file: "recipes.py",
    needs: ["python3"],
    // A version manager's shim would take longer than the recipe.
    build: ["python3", "-c", "import os, sys; os.symlink(sys.executable, 'python')"],
    command: ["./python", "-S", "recipes.py"],
    main: `
import sys
def locked():
    with lock("state/lock", 0):
        replace("state/a", b"new")
{
    "replace": lambda: replace("state/a", b"new"),
    "put": lambda: put_in_place("state/finished", "state/a"),
    "backup": lambda: replace_with_backup("state/a", b"new"),
    "edit": lambda: edit("state/a", bytes.upper),
    "switch": lambda: switch_link("v0", "state/current"),
    "publish": lambda: publish("state", "v2", {"key": b"new", "cert": b"new"}),
    "save": lambda: save("state/a", b"new"),
    "create": lambda: create("state/c", b"new"),
    "convert": lambda: convert("state/a", "state/c", b"new"),
    "reserve": lambda: replace_with_mode("state/a", b"new", 0o600),
    "stream": lambda: replace_from("state/a", lambda out: out.writelines([b"new"] * 3000)),
    "abandon": lambda: replace_from("state/c", lambda out: out.write(b"new") / 0),
    "load": lambda: replace("state/c", read_or_empty("state/a") + read_or_empty("state/absent")),
    "update": lambda: update("state/a", lambda old: old + b"+"),
    "rival": lambda: update("state/a", lambda old: old + b"-"),
    "lock": locked,
}[sys.argv[1]]()`,
  },
  js: {
    file: "recipes.mjs",
    needs: ["node"],
    diesOfSignals: true,
    // Loading extra certificates would double the time of each run.
    command: ["env", "-u", "NODE_EXTRA_CA_CERTS", "node", "recipes.mjs"],
    main: `
({
  replace: () => replace("state/a", "new"),
  put: () => putInPlace("state/finished", "state/a"),
  backup: () => replaceWithBackup("state/a", "new"),
  edit: () => edit("state/a", (old) => String(old).toUpperCase()),
  switch: () => switchLink("v0", "state/current"),
  publish: () => publish("state", "v2", { key: "new", cert: "new" }),
  save: () => save("state/a", "new"),
  create: () => create("state/c", "new"),
  convert: () => convert("state/a", "state/c", "new"),
  reserve: () => replaceWithMode("state/a", "new", 0o600),
  stream: () => replaceFrom("state/a", (write) => [1000, 2000].forEach((times) => write("new".repeat(times)))),
  abandon: () => replaceFrom("state/c", (write) => { write("new"); throw new Error("given up"); }),
  load: () => replace("state/c", readOrEmpty("state/a") + readOrEmpty("state/absent")),
  update: () => update("state/a", (old) => old + "+"),
  rival: () => update("state/a", (old) => old + "-"),
  lock: () => (lock("state/lock", 0), replace("state/a", "new")),
})[process.argv[2]]();`,
  },
  ruby: {
    file: "recipes.rb",
    needs: ["ruby"],
    command: ["ruby", "--disable-gems", "recipes.rb"],
    main: `
case ARGV[0]
when "replace" then replace("state/a", "new")
when "put" then put_in_place("state/finished", "state/a")
when "backup" then replace_with_backup("state/a", "new")
when "edit" then edit("state/a", &:upcase)
when "switch" then switch_link("v0", "state/current")
when "publish" then publish("state", "v2", { "key" => "new", "cert" => "new" })
when "save" then save("state/a", "new")
when "create" then create("state/c", "new")
when "convert" then convert("state/a", "state/c", "new")
when "reserve" then replace_with_mode("state/a", "new", 0o600)
when "stream" then replace_from("state/a") { |out| 3000.times { out.write("new") } }
when "abandon" then replace_from("state/c") { |out| out.write("new") / 0 }
when "load" then replace("state/c", read_or_empty("state/a") + read_or_empty("state/absent"))
when "update" then update("state/a") { |old| old + "+" }
when "rival" then update("state/a") { |old| old + "-" }
when "lock" then lock("state/lock", 0) { replace("state/a", "new") }
end`,
  },
  sh: {
    file: "recipes.sh",
    command: ["sh", "recipes.sh"],
    main: `
case $1 in
  replace) replace state/a < key ;;
  put) put_in_place state/finished state/a ;;
  backup) replace_with_backup state/a < key ;;
  edit) edit state/a tr a-z A-Z ;;
  switch) switch_link v0 state/current ;;
  publish) publish state v2 ./key ./cert ;;
  save) save state/a < key ;;
  create) create state/c < key ;;
  convert) convert state/a state/c < key ;;
  reserve) replace_with_mode state/a 600 < key ;;
  stream) replace_from state/a env printf 'new%.0s' $(seq 3000) ;;
  abandon) replace_from state/c cat key absent ;;
  load) old=$(read_or_empty state/a) && none=$(read_or_empty state/absent) && printf %s "$old$none" | replace state/c ;;
  update) update state/a sed 's/$/+/' ;;
  rival) update state/a sed 's/$/-/' ;;
  lock) lock state/lock 0 && replace state/a < key ;;
esac`,
  },
};

function describeFile(path) {
  const { isSymlink, mode } = Deno.lstatSync(path);
  return isSymlink ? `-> ${Deno.readLinkSync(path)}` : `${Deno.readTextFileSync(path)} ${(mode & 0o777).toString(8)}`;
}

function assertPass(report, pattern) {
  const { message, earliest } = report;
  assertVerdict(
    { ...report, message: `${pattern}: ${message ?? `${earliest?.fault}: ${earliest?.observed}`}` },
    "PASS",
  );
}

Deno.test("docs/patterns.md has a section for each pattern, in every language", () => {
  assert.deepEqual([...SECTIONS.keys()], ["Atomic replace", ...PATTERNS, ...FAULT_PATTERNS]);
  assert.deepEqual(Object.keys({ ...RECIPES, ...CURES }).sort(), [...PATTERNS, ...FAULT_PATTERNS].sort());
  for (const [heading, text] of SECTIONS) {
    const fences = blocksOf(text).map(({ fence }) => fence);
    assert.deepEqual(fences, heading in CURES ? [] : Object.keys(LANGUAGES), heading);
  }
  const anchors = [...SECTIONS.keys()].map((heading) => `#${slugOf(heading)}`);
  for (const [, link] of PAGE.matchAll(/\]\((#.*?)\)/g)) assert.ok(anchors.includes(link), link);
});

Deno.test("a pattern that shares a cure links to it, and quotes a line of it in every language", () => {
  for (const [pattern, cure] of Object.entries(CURES)) {
    const text = SECTIONS.get(pattern), blocks = blocksOf(SECTIONS.get(cure));
    assert.ok(text.includes(`(#${cure.toLowerCase().replaceAll(" ", "-")})`), pattern);
    for (const [index, name] of ROW_NAMES.entries()) {
      const [, line] = new RegExp(`^\\| ${name} .*\\| \`(.*)\` \\|$`, "m").exec(text);
      assert.ok(blocks[index].code.includes(line), `${pattern}: ${line}`);
    }
  }
});

Deno.test("a pattern's recipe comes with every function of the page that it calls, in every language", async () => {
  const DEFINITION = /^(?:(?:func|fn|def|function) |(?:int|char) \*?)?(\w+)\(/gm;
  const codeOf = (text, language) =>
    blocksOf(text).filter(({ fence }) => fence === language).map(({ code }) => code).join("")
      .replace(/(^|\s)(\/\/|#) .*/g, "");
  const definedIn = (code) => Array.from(code.matchAll(DEFINITION), ([, name]) => name);
  for (const language of Object.keys(LANGUAGES)) {
    const names = definedIn(codeOf(PAGE, language));
    assert.ok(names.length > 15, language);
    for (const pattern of ALL_PATTERNS) {
      const code = codeOf(await recipeFor(pattern, language), language);
      const called = names.filter((name) =>
        new RegExp(`(?<![\\w.:])${name}${language === "sh" ? " " : "\\("}`).test(code)
      );
      assert.ok(definedIn(code).includes("stage"), `${pattern} in ${language}`);
      assert.deepEqual(called.filter((name) => !definedIn(code).includes(name)), [], `${pattern} in ${language}`);
    }
  }
});

for (const [language, settings] of Object.entries(LANGUAGES)) {
  const { file, build, command: [program, ...args] = ["./recipes"], main, needs = [], ignore, diesOfSignals } =
    settings;
  scratchTest(`every ${language} recipe in docs/patterns.md does its job and survives every fault`, async (s) => {
    const code = blocksOf(PAGE).filter(({ fence }) => fence === language).map(({ code }) => code);
    s.write({ [file]: [...code, main].join("\n") });
    if (build) {
      const built = await s.run(build, { env: TOOLCHAIN_ENV });
      assert.equal(built.code, 0, built.stderr);
    }
    const command = [program.startsWith("./") ? s.path(program) : program, ...args];
    const reset = () => s.sh(`rm -r state; mkdir state; ${START}`);
    for (const [pattern, [word, left, { rival, ...given } = {}]] of Object.entries(RECIPES)) {
      const operation = [...command, word], define = { operation, ...given };
      let calls;
      await reset();
      const report = await s.explore({ ...define, invariant: ["created", "rerun"] }, {
        onWorlds: (map) => calls = map.calls.filter(({ effect }) => effect !== "fails"),
      });
      assertPass(report, pattern);

      // Without `rerun`, which would double the runs.
      const skipsSignals = diesOfSignals && !rival;
      const faults = {
        faults: skipsSignals ? ERRORS : ["all"],
        invariant: "created",
        rival: rival && [...command, rival],
      };
      const faulted = await s.explore({ ...define, ...faults });
      assertPass(faulted, pattern);
      const tried = faulted.faults.filter(({ points }) => points > 0);
      assert.deepEqual(tried.filter(({ verdict }) => verdict !== "PASS"), [], pattern);
      const wanted = rival ? FAULTS : skipsSignals ? ["io-error"] : ["io-error", "interrupt", "terminate"];
      assert.deepEqual(wanted.filter((name) => !tried.some(({ fault }) => fault === name)), [], pattern);

      // No kill can show a missing fsync, so the calls are read for it.
      for (const [index, { op, path, to }] of calls.entries()) {
        if (op !== "rename" && op !== "link") continue;
        const has = (some, op, path) => some.some((call) => call.op === op && call.path === path);
        const earlier = calls.slice(0, index), directory = to.replace(/\/[^/]*$/, "");
        assert.ok(has(earlier, "fsync", path) || has(earlier, "symlink", path), `${pattern}: no fsync of ${path}`);
        assert.ok(has(calls.slice(index), "fsync", directory), `${pattern}: no fsync of ${directory}`);
      }

      assert.equal((await s.run(operation)).code, 0, pattern);
      for (const [path, expected] of Object.entries(left)) {
        assert.equal(describeFile(`${s.state}/${path}`), expected, `${pattern}: ${path}`);
      }
    }

    // Each of these must fail, claim nothing, leave no temporary file and remove no other.
    await reset();
    await s.sh("cd state; printf old > c; : > lock; rm a; mkdir a; : > a/occupant");
    const listing = await s.sh("ls -R state");
    for (const word of ["save", "create", "stream", "abandon", "load", "put"]) {
      const { code, stdout } = await s.run([...command, word]);
      assert.deepEqual([code === 0, stdout, await s.sh("ls -R state")], [false, "", listing], word);
    }
    await reset();
    assert.notEqual((await s.run(["flock", "state/lock", ...command, "lock"])).code, 0);
    assert.equal(s.read("state/a"), "old");

    // Where the lock is held for a moment, `update` waits for it.
    const holder = 'exec 8>> state/a.lock; flock 8; "$@" 8>&- & sleep 0.3; printf ! >> state/a; flock -u 8; wait $!';
    assert.equal((await s.run(["sh", "-ec", holder, "sh", ...command, "update"])).code, 0);
    assert.equal(s.read("state/a"), "old!+");
  }, { needs: [...needs, "flock"], ignore: ignore || Deno.build.os !== "linux" });
}
