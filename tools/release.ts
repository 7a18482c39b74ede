import { COMPLETION_SCRIPTS } from "../cli/commands/completions.ts";
import { isWithin } from "../engine/support/paths.ts";
import { realPath } from "../engine/support/places.ts";
import { VERSION } from "../engine/support/version.ts";
import { sha256 } from "../ffi/build.ts";
import { BUILD_MARK } from "./packaging/bundle.ts";
import { compile, PACKAGING_CHECK } from "./packaging/compile.ts";
import { archiveName, formula } from "./packaging/formula.ts";
import { licences } from "./packaging/licences.ts";
import { type Target, targetOf, TARGETS } from "./packaging/targets.ts";
import { capture, inTemporaryDirectory, placeExecutable, ROOT, runTask, TaskError, userPath } from "./task.ts";

const COMPLETION_FILES = { bash: "sideeye.bash", zsh: "_sideeye", fish: "sideeye.fish" };

/** The one setting that says where the project lives. */
function repositoryAddress(): string {
  const address = Deno.env.get("SIDEEYE_REPOSITORY")?.replace(/(\.git)?\/*$/, "");
  if (address && /^https:\/\/[\w.:/~-]+$/.test(address)) return address;
  throw new TaskError("Set SIDEEYE_REPOSITORY to the repository's https address: the formula's downloads start there");
}

function readExecutable(path: string, isCheck: boolean): [Target, Uint8Array] {
  const bytes = Deno.readFileSync(path), target = targetOf(bytes);
  if (!target) {
    throw new TaskError(`${path} is no executable for any of Sideeye's targets: make one with "deno task compile"`);
  }
  const text = new TextDecoder("latin1").decode(bytes);
  if (!text.includes(BUILD_MARK)) {
    throw new TaskError(`${path} is not Sideeye ${VERSION}: make one with "deno task compile"`);
  }
  if (!isCheck && text.includes(PACKAGING_CHECK)) {
    throw new TaskError(`${path} is ${PACKAGING_CHECK}. To try the packing on it, add --packaging-check --output DIR.`);
  }
  return [target, bytes];
}

async function pack(
  target: Target,
  executable: Uint8Array,
  files: Map<string, Uint8Array>,
  output: string,
): Promise<string> {
  const name = archiveName(target), top = name.replace(".tar.gz", "");
  await inTemporaryDirectory(async (staging) => {
    placeExecutable(`${staging}/${top}/sideeye`, executable);
    for (const [path, bytes] of files) {
      Deno.mkdirSync(`${staging}/${top}/${path}`.replace(/\/[^/]*$/, ""), { recursive: true });
      Deno.writeFileSync(`${staging}/${top}/${path}`, bytes);
    }
    // So that the same files always make the same archive, and it names nobody.
    const flags = ["--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--mtime=2000-01-01Z", "--mode=go=rX"];
    await capture(["tar", ...flags, "-czf", `${output}/${name}`, top], { cwd: staging });
  });
  return `${await sha256(Deno.readFileSync(`${output}/${name}`))}  ${name}\n`;
}

function filesIn(folder: string): string[] {
  return Array.from(Deno.readDirSync(`${ROOT}/${folder}`)).flatMap(({ name, isDirectory }) =>
    isDirectory ? filesIn(`${folder}/${name}`) : `${folder}/${name}`
  );
}

async function accompanyingFiles(): Promise<Map<string, Uint8Array>> {
  const pages = ["README.md", ...["docs", "schemas", "skills"].flatMap(filesIn)];
  const shells = Object.keys(COMPLETION_FILES) as (keyof typeof COMPLETION_FILES)[];
  const texts = [
    ...await licences(),
    ...shells.map((shell) => [`completions/${COMPLETION_FILES[shell]}`, COMPLETION_SCRIPTS[shell]()] as const),
  ];
  return new Map([
    ...pages.map((path) => [path, Deno.readFileSync(`${ROOT}/${path}`)] as const),
    ...texts.map(([path, text]) => [path, new TextEncoder().encode(text)] as const),
  ]);
}

const options = { output: { type: "string" }, "packaging-check": { type: "boolean" } } as const;

await runTask(
  "release [--output DIR] [--packaging-check] [EXECUTABLE...]",
  { options, allowPositionals: true },
  async ({ values, positionals }) => {
    const repository = repositoryAddress(), isCheck = values["packaging-check"] ?? false;
    const output = values.output ? userPath(values.output) : `${ROOT}/dist/release`;
    if (isCheck && isWithin(realPath(output), realPath(`${ROOT}/dist`))) {
      throw new TaskError("--packaging-check needs an --output outside dist/, so that its archives are never shipped");
    }
    const executables = positionals.map((path) => readExecutable(userPath(path), isCheck));
    for (const target of positionals.length ? [] : TARGETS) {
      await inTemporaryDirectory(async (staging) => {
        await compile(`${staging}/sideeye`, target);
        executables.push(readExecutable(`${staging}/sideeye`, isCheck));
      });
    }
    if (new Map(executables).size < executables.length) {
      throw new TaskError(
        "Two executables are for one target: give each once",
      );
    }

    Deno.mkdirSync(output, { recursive: true });
    const files = await accompanyingFiles();
    let sums = "";
    for (const [target, bytes] of executables) sums += await pack(target, bytes, files, output);
    Deno.writeTextFileSync(`${output}/SHA256SUMS`, sums);
    Deno.writeTextFileSync(`${output}/sideeye.rb`, formula(sums, repository));
    console.log(
      `Wrote ${executables.map(([target]) => archiveName(target)).join(", ")}, SHA256SUMS and sideeye.rb in ${output}`,
    );
  },
);
