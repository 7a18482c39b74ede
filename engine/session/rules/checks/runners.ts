// The programs that are checks by themselves.
import { groupBy } from "../../../support/maps.ts";
import type { CheckKind } from "../../model/analysis.ts";
import { afterOptions, programOf, setOf } from "../shell/words.ts";

/** Each is a program, then the subcommands and options that it must have. The first that fits decides. */
const RUNNERS: [CheckKind, string][] = [
  ["build", "go test -c, cargo test --no-run"],
  [
    "test",
    `pytest, py.test, unittest, nose2, tox, nox, manage.py test, hatch test, node --test, tsx --test, deno test,
    bun test, vitest, jest, mocha, ava, playwright test, cypress run, ng test, react-scripts test, go test, gotestsum,
    ginkgo, cargo test, cargo t, cargo nextest run, rspec, rails test, phpunit, pest, php artisan test, dotnet test,
    swift test, xcodebuild test, mix test, dart test, flutter test, zig build test, zig test, ctest, meson test,
    bazel test, cabal test, stack test, dune test, dune runtest, bats, prove, sideeye explore, sideeye replay`,
  ],
  [
    "lint",
    `ruff check, ruff format --check, flake8, pylint, black --check, isort --check, isort --check-only, bandit, eslint,
    oxlint, stylelint, biome check, biome lint, biome ci, prettier --check, prettier -c, next lint, ng lint, deno lint,
    deno fmt --check, go vet, golangci-lint run, staticcheck, cargo clippy, cargo fmt --check, rubocop, standardrb,
    phpstan, phpcs, swiftlint, ktlint, mix credo, dart analyze, flutter analyze, shellcheck, actionlint, hadolint,
    yamllint, markdownlint, markdownlint-cli2, clang-tidy, terraform validate, pre-commit run, prek run`,
  ],
  [
    "build",
    `tsc, tsgo, vue-tsc, svelte-check, astro check, deno check, mypy, pyright, basedpyright, ty check, pyrefly check,
    py_compile, compileall, node --check, vite build, next build, nuxt build, astro build, ng build, webpack, tsup,
    bun build, uv build, poetry build, go build, cargo build, cargo b, cargo check, cargo c, dotnet build, swift build,
    xcodebuild build, mix compile, flutter build, zig build, cmake --build, meson compile, bazel build, cabal build,
    stack build, dune build`,
  ],
];

const TABLE = RUNNERS.flatMap(([kind, names]) =>
  names.split(/,\s+/).map((name) => {
    const [program, ...rest] = name.split(" "), isOption = (word: string): boolean => word.startsWith("-");
    return { kind, name, program, subcommands: rest.filter((word) => !isOption(word)), options: rest.filter(isOption) };
  })
);
const BY_PROGRAM = groupBy(TABLE, ({ program }) => program);
const VALUED = setOf("-C --config --manifest-path --color -Z --cwd");

/** They print nothing when they pass, and always something when they fail. */
export const QUIET = new Set(
  "go build, go vet, go test -c, staticcheck, tsc, tsgo, vue-tsc, eslint, flake8, shellcheck, py_compile, node --check"
    .split(", "),
);
/** What these compile, the same language's tests compile too. */
export const COMPILES = /^(go|cargo|dotnet|swift) /;

/** With one of these the program runs no check, or never ends. */
const IDLE: Record<string, RegExp> = {
  "go": /^--?(n|list)(=|$)/,
  "pytest": /^(-VV|--co|--collect-?only|--fixtures(-per-test)?|--markers|--setup-(plan|only)|-f|--looponfail)$/,
  "tox": /^(-l|-a|list|config|--notest|--showconfig)$/,
  "nox": /^-l$/,
  "vitest": /^(watch|dev|list|init|bench|-w|-v|--ui)$/,
  "jest": /^(--clearCache|-v)$/,
  "mocha": /^(-w|init)$/,
  "playwright": /^--ui$/,
  "ginkgo": /^(watch|bootstrap|generate|version|help)$/,
  "ctest": /^(-N|--show-only)/,
  "tsc": /^-[wv]$/,
  "vue-tsc": /^-[wv]$/,
  "webpack": /^(serve|watch|-w|-v)$/,
  "eslint": /^(-v|--env-info|--inspect-config)$/,
  "ruff": /^--(show-settings|show-files|fix-only|add-noqa)$|^-w$/,
  "staticcheck": /^--?explain$/,
  "swiftlint": /^(version|rules)$/,
};

export function runnerOf([first, ...rest]: string[]): { kind: CheckKind; name: string } | undefined {
  const program = programOf(first), runners = BY_PROGRAM.get(program);
  if (!runners || rest.some((word) => IDLE[program]?.test(word))) return undefined;
  return runners.find((runner) => {
    if (!runner.options.every((option) => rest.includes(option))) return false;
    // Its actions follow options of every shape.
    if (program === "xcodebuild") return rest.includes(runner.subcommands[0]);
    let words = rest;
    return runner.subcommands.every((subcommand) => {
      const [word, ...later] = afterOptions(words, VALUED);
      words = later;
      return word === subcommand;
    });
  });
}
