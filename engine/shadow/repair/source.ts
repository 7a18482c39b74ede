// One commit, in a git directory that no sandbox ever sees. Copies come from it, and patches are made in it.
import { randomHex } from "../store/event.ts";
import { git, type GitOptions, tryGit } from "../git/git.ts";

/** Nobody's configuration, hooks, attributes or ignore rules. */
const BARE_SETTINGS = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_SYSTEM: "/dev/null",
  GIT_CONFIG_COUNT: "0",
  GIT_CONFIG_PARAMETERS: "",
  GIT_ATTR_NOSYSTEM: "1",
  GIT_DIFF_OPTS: "",
};
const BARE_FLAGS = ["hooksPath=/dev/null", "fsmonitor=false", "attributesFile=/dev/null", "excludesFile=/dev/null"]
  .flatMap((setting) => ["-c", `core.${setting}`]).concat("-c", "gc.auto=0", "-c", "maintenance.auto=false");

/** Bytes go in and out as they are, whatever a .gitattributes says. */
const NO_CONVERSION = "* -text -filter -ident -working-tree-encoding !eol !diff\n";

function bareGit(cwd: string, args: string[], { input, env }: GitOptions = {}): Promise<string> {
  return git(cwd, [...BARE_FLAGS, ...args], { input, env: { ...BARE_SETTINGS, ...env } });
}

async function fetchInto(gitDirectory: string, from: string, commit: string, ...initFlags: string[]): Promise<void> {
  const format = commit.length === 64 ? "sha256" : "sha1", own = `--git-dir=${gitDirectory}`;
  await bareGit("/", [own, "init", "-q", "--template=", `--object-format=${format}`, ...initFlags]);
  await bareGit("/", [own, "fetch", "-q", "--depth=1", "--no-tags", "--no-write-fetch-head", from, commit]);
  await bareGit("/", [own, "update-ref", "--no-deref", "HEAD", commit]);
}

/** A git index of the commit, to be changed. */
export interface Index {
  git(args: string[], input?: string): Promise<string>;
  /** For a command that may fail. */
  tryGit(args: string[], input?: string): ReturnType<typeof tryGit>;
}

export class Source {
  readonly #directory: string;
  readonly #gitDirectory: string;

  private constructor(directory: string, readonly commit: string) {
    this.#directory = directory;
    this.#gitDirectory = `${directory}/source.git`;
  }

  /** Everything that it makes goes in `directory`. */
  static async fetch(top: string, commit: string, directory: string): Promise<Source> {
    const source = new Source(Deno.realPathSync(directory), commit), gitDirectory = source.#gitDirectory;
    await fetchInto(gitDirectory, top, commit, "--bare");
    Deno.mkdirSync(`${gitDirectory}/info`, { recursive: true });
    Deno.writeTextFileSync(`${gitDirectory}/info/attributes`, NO_CONVERSION);
    return source;
  }

  /** A new working tree. Its own .git is for builds and agents, and once a sandbox has seen it the host never reads it. */
  async copy(tree = this.commit): Promise<string> {
    const copy = `${this.#directory}/copy-${randomHex(8)}`;
    Deno.mkdirSync(copy);
    await fetchInto(`${copy}/.git`, this.#gitDirectory, this.commit);
    await bareGit(copy, ["read-tree", "HEAD"]);
    await (await this.index(copy, tree)).git(["checkout-index", "--all"]);
    return copy;
  }

  async index(copy: string, tree = this.commit): Promise<Index> {
    const env = { ...BARE_SETTINGS, GIT_INDEX_FILE: `${this.#gitDirectory}/index-${randomHex(8)}` };
    const flags = [...BARE_FLAGS, `--git-dir=${this.#gitDirectory}`, `--work-tree=${copy}`];
    const index: Index = {
      git: (args, input) => git(copy, [...flags, ...args], { input, env }),
      tryGit: (args, input) => tryGit(copy, [...flags, ...args], { input, env }),
    };
    await index.git(["read-tree", tree]);
    return index;
  }
}
