// A patch may add tests, but passing its own version of the tests proves nothing.
import type { Source } from "./source.ts";

const TEST_FILES = [
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata|t)\//,
  /(^|[/._-])(tests?|specs?|conftest)([._-][^/]*)?$/,
  /(Tests?|Spec)\.\w+$|\.(bats|t)$/,
  /(^|\/)((jest|vitest)\.config\.\w+|\.mocharc[^/]*|\.rspec|(pytest|tox)\.ini)$/,
];

/** Where a runner reads what its "test" means. */
const RULE_FILES: [runner: RegExp, file: RegExp][] = [
  [/\bg?make\b/, /(^|\/)(GNUm|M|m)akefile$/],
  [/\b(npm|pnpm|yarn|bun)\b/, /(^|\/)package\.json$/],
  [/\bdeno\b/, /(^|\/)deno\.jsonc?$/],
  [/\bjust\b/, /(^|\/)[Jj]ustfile$/],
  [/\brake\b/, /(^|\/)Rakefile$/],
  [/\bpytest\b/, /(^|\/)(pyproject\.toml|setup\.cfg)$/],
];

/** The build may need the patch's version of the `rules`. */
export function testFilesAmong(paths: string[], testCommand: string[]): { tests: string[]; rules: string[] } {
  const ruleShapes = RULE_FILES.filter(([runner]) => runner.test(testCommand.join(" "))).map(([, file]) => file);
  const rules = paths.filter((path) => ruleShapes.some((shape) => shape.test(path)));
  const tests = paths.filter((path) => !rules.includes(path) && TEST_FILES.some((shape) => shape.test(path)));
  return { tests, rules };
}

/** In a copy of `tree`, makes `paths` as the commit has them, or removes them where it has none. */
export async function revert(source: Source, copy: string, tree: string, paths: string[]): Promise<void> {
  if (!paths.length) return;
  const restore = ["restore", `--source=${source.commit}`, "--pathspec-from-file=-", "--pathspec-file-nul"];
  await (await source.index(copy, tree)).git(["--literal-pathspecs", ...restore], paths.join("\0"));
}
