// Which functions of a bundle a small exploration and `sideeye version` run.
import { TaskError } from "../task.ts";

const CONFIG = `[world]
state = "state"

[define]
operation = ["/bin/sh", "-c", "echo second >> state/log"]
`;

interface Coverage {
  url: string;
  functions: { ranges: { endOffset: number; count: number }[] }[];
}

/** The offset at which each of them ends. `directory` is made for the run's files. */
export async function functionsThatRun(script: string, directory: string): Promise<Set<number>> {
  for (const name of ["project/state", "home", "tmp"]) Deno.mkdirSync(`${directory}/${name}`, { recursive: true });
  Deno.writeTextFileSync(`${directory}/project/state/log`, "first\n");
  Deno.writeTextFileSync(`${directory}/project/sideeye.toml`, CONFIG);
  Deno.writeTextFileSync(`${directory}/profiled.js`, script);
  // The verdict does not matter: where a machine cannot watch the program, the functions up to that point still count.
  for (const command of ["explore", "version"]) {
    const { stdout, stderr } = await new Deno.Command(Deno.execPath(), {
      args: ["run", "-A", "--no-config", "--coverage=../coverage", "../profiled.js", command],
      cwd: `${directory}/project`,
      clearEnv: true,
      env: { PATH: "/usr/bin:/bin", HOME: `${directory}/home`, TMPDIR: `${directory}/tmp` },
    }).output();
    if (!stdout.length) throw new TaskError(`The bundle does not start:\n${new TextDecoder().decode(stderr)}`);
  }
  const functions = [...Deno.readDirSync(`${directory}/coverage`)]
    .map(({ name }): Coverage => JSON.parse(Deno.readTextFileSync(`${directory}/coverage/${name}`)))
    .flatMap(({ url, functions }) => url.endsWith("/profiled.js") ? functions : []);
  Deno.removeSync(directory, { recursive: true });
  return new Set(functions.flatMap(({ ranges: [{ count, endOffset }] }) => count ? [endOffset] : []));
}
