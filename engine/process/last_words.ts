// What a failing command had to say, without what its runtime or test runner prints around that.

// deno-lint-ignore no-control-regex
const TERMINAL_CODE = /\x1b\[[0-9;?]*[A-Za-z]/g;

/** Runs of lines that say where, and not what. */
const NOISY_BLOCKS = [
  // Node: the properties of an error, after its last frame.
  /^ +at .* \{\n(?:(?: .*)?\n)*?\}$/gm,
  // Deno: the line of source, between the message and the frames.
  /^.*\n *\^+\n(?= +at )/gm,
  // Go: each goroutine's stack.
  /^goroutine \d+ .*\[.*\]:\n(?:.+\n\t.+\n)*/gm,
  // Rust: the backtrace.
  /^stack backtrace:\n(?: +(?:\d+:|at) .*\n)*/gm,
  // TAP: a failed test's stack.
  /^( +)stack: \|-?\n(?:\1 .*\n)*/gm,
];

const NOISY_LINES = [
  // Blank lines, rules, and the carets under a line of source.
  /^[\s=_~^-]*$/,
  // Frames of JavaScript, Java, Python, Ruby and Perl.
  /^\s+at (?:.*:\d+\)?|.*\((?:<anonymous>|native|index \d+|Native Method|Unknown Source)\)|<anonymous>)$/,
  /^\s+\.\.\. \d+ (?:more|lines matching cause stack trace \.\.\.)$/,
  /^Traceback \(most recent call last\):$|^\s+File ".*", line \d+/,
  /^\s+from .*:\d+(?::in .*)?$/,
  /^\t.* called at .* line \d+$/,
  // Banners and hints.
  /^(?:Node\.js|Bun) v\d+\.\d+\.\d+/,
  /^\(Use `node --trace-/,
  /^note: .*RUST_BACKTRACE/,
  /^npm (?:error|ERR!)(?:$| +(?:A complete log|\S*_logs\/|To see a list|npm run$|Lifecycle script|command (?:failed|sh )))/,
  /^npm (?:error|ERR!) (?:code \d+$|(?:path|workspace|location) )|^npm notice/,
  // The status again, from whatever started the check's program.
  /^exit status \d+$/,
  /^g?make(?:\[\d+\])?: (?:\*\*\* \[.*\] Error \d+$|Leaving directory)/,
  /^(?:Aborted|Segmentation fault)(?: \(core dumped\))?$/,
  // The tallies of unittest, pytest, go test, cargo test, deno test and node --test.
  /^Ran \d+ tests? in |^FAILED \((?:failures|errors)=/,
  /^(?:=+ )?\d+ (?:failed|errors?)\b.* in [\d.]+s|^=+ short test summary info =+$/,
  /^FAIL(?:$|\t)/,
  /^test result: FAILED|^error: test failed, to rerun|^failures:$/,
  /^FAILED \| \d+ passed|^error: Test failed$/,
  /^[#\u2139] (?:tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) [\d.]+$|^1\.\.\d+$/,
  /^ +(?:\.\.\.$|(?:duration_ms|type|location|failureType|code|name|operator): )/,
];

/** The first line of an error whose message may go on. */
const HEADLINE =
  /^(?:Uncaught )?(?:[\w$]+\.)*\w*(?:Error|Exception)(?: \[\w+\])?(?::|$)|^error: |^panic: |^thread '.* panicked at |^not ok \d|^--- FAIL: /;
/** Part of a diff, or of anything else that hangs from the line above. */
const DETAIL = /^(?:\s|[-+?](?: |$))/;
const MOST_PLAIN_LINES_AFTER_HEADLINE = 2, MOST_LINES = 6, LONGEST = 300;

/** The lines of `output` that say something; or all of them, where none does. */
export function meaningfulLines(output: string): string[] {
  const text = `${output.replace(TERMINAL_CODE, "").replaceAll("\r\n", "\n")}\n`;
  const lines = NOISY_BLOCKS.reduce((rest, block) => rest.replace(block, ""), text).split("\n")
    .filter((line) => !NOISY_LINES.some((noise) => noise.test(line)));
  return (lines.length ? lines : text.split("\n").filter((line) => line.trim()))
    .map((line) => line.length > LONGEST ? `${line.slice(0, LONGEST / 2)}...${line.slice(-LONGEST / 2)}` : line);
}

/** On one line: the error with which the output ends, or else its last meaningful line. */
export function lastWords(output: string): string | undefined {
  const lines = meaningfulLines(output), said = errorAtEndOf(lines) ?? lines.slice(-1);
  const shown = said.length > MOST_LINES ? [...said.slice(0, MOST_LINES - 2), "...", said.at(-1)!] : said;
  return shown.map((line) => line.trim()).join(" | ") || undefined;
}

function errorAtEndOf(lines: string[]): string[] | undefined {
  for (let at = lines.length - 1, plain = 0; at >= 0 && plain <= MOST_PLAIN_LINES_AFTER_HEADLINE; at--) {
    // A bare assert in Python has no message, but its line of source comes just before.
    if (lines[at] === "AssertionError" && /^\s+assert\b/.test(lines[at - 1] ?? "")) return lines.slice(at - 1);
    if (HEADLINE.test(lines[at])) return lines.slice(at);
    if (!DETAIL.test(lines[at])) plain++;
  }
}
