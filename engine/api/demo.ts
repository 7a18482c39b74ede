import { nativeParts } from "../../ffi/native_parts.ts";
import { temporaryDirectory } from "../support/places.ts";
import { refuseOtherPlatforms } from "../support/platform.ts";

const CONFIG = `# A key rotation with a crash bug. Mend rotate() in keyring.c, build it with
#   cc -g -o keyring keyring.c
# and run "sideeye explore" here to see it pass.

[world]
state = "./state"

[define]
cwd = "."
setup = "./keyring init"
operation = "./keyring rotate"
# "keyring doctor" must call the state healthy exactly when a key loads.
check = "./keyring check"
`;

/** Lays the demo out in a new directory, and returns that. */
export async function makeDemo(): Promise<string> {
  refuseOtherPlatforms();
  const parts = await nativeParts();
  const directory = Deno.makeTempDirSync({ dir: temporaryDirectory(), prefix: "sideeye-demo-" }),
    program = `${directory}/keyring`;
  Deno.writeTextFileSync(`${directory}/sideeye.toml`, CONFIG);
  Deno.writeFileSync(`${directory}/keyring.c`, Deno.readFileSync(parts.keyringSource));
  Deno.copyFileSync(parts.keyring, program);
  try {
    await new Deno.Command(program, { stdout: "null", stderr: "null" }).output();
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
    // The temporary directory is mounted noexec.
    Deno.removeSync(program);
    Deno.symlinkSync(parts.keyring, program);
  }
  return directory;
}
