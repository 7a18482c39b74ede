// What an editor shows for each key of sideeye.toml. It is kept out of the engine, which every run loads.
import type { z } from "../../engine/support/zod.ts";
import type { configSchema } from "../../engine/define/schema.ts";

type Config = Required<z.infer<ReturnType<typeof configSchema>>>;
type Key = { [Table in keyof Config]: Table | `${Table}.${keyof Config[Table] & string}` }[keyof Config];

const COMMAND = "An array of arguments, or a string that is split on spaces, with no shell and no quoting. " +
  'A first word that holds a "/" is relative to this file.';

export const CONFIG_HELP: Record<Key, string> = {
  "world": "Where the files under test are.",
  "world.state": "The directory that holds the files under test, relative to this file. It is created if absent, " +
    "rewritten for each crash, and put back afterwards. Commands get its absolute path as $SIDEEYE_STATE_DIR.",
  "define": "What to run, and how to judge what a kill leaves.",
  "define.operation": `The command under test. ${COMMAND}`,
  "define.setup": `Prepares the state, once, starting from what it holds now. ${COMMAND}`,
  "define.check": "Runs in every crashed state, and exits 0 where the user could carry on. It must accept the old " +
    `and the new state, and fail on corrupted files. ${COMMAND}`,
  "define.marker": "Text on the operation's stdout that claims success. Once it is printed, the state must be new.",
  "define.expected_status": "The operation's exit status when nothing kills it, from 0 to 255. The default is 0.",
  "define.cwd": "Where the commands run, relative to this file. The default is where Sideeye was started.",
  "define.env": "Variables for every command. In a value, {state} is the state's absolute path, and nothing else is " +
    "expanded. Setting HOME also drops inherited XDG_*_HOME. Values are stored in cases as written.",
  "define.scratch":
    "State-relative paths or globs, each with all below it, that the built-in rules ignore, such as caches. " +
    'A check still sees them. No ".." or absolute paths.',
  "define.apparatus": "Assumptions that are verified and never applied: env:NAME, env:NAME=VALUE, preload:LIB or " +
    "pythonpath:FILE. A miss is a SETUP ERROR. note:TEXT is only reported.",
  "define.invariant": 'Further built-in rules. "created": a new file is absent or complete. "rerun": after a kill, ' +
    'the operation still works, which finds stale locks. "durable": under --power-loss, a successful exit claims success.',
  "define.judge":
    "What the built-in rules fail: all, every file; data, all but disposable files and whole intermediate versions; or check, nothing, which leaves the verdict to the check. The default is all, or check where there is a server.",
  "define.faults":
    "What to try: kill (the default), disk-full, io-error, read-error, interrupt, terminate, race, or all.",
  "define.rival": 'What runs at the same time as the operation under the fault race. With one, "all" takes in race.',
  "define.protect": "Directories outside the state, relative to this file. The operation is stopped before it " +
    "changes anything in one, and the run is UNKNOWN. Setup and checks are not watched.",
  "server": "A server that is what crashes. The operation, setup and the check are then its clients, and every " +
    "command gets a free loopback port as $SIDEEYE_PORT.",
  "server.command": `Starts the server, and stays in the foreground. ${COMMAND}`,
  "server.ready": `Is retried until it exits 0. It must fail while the server is not running. ${COMMAND}`,
  "server.init": `Runs once before the server's first start, as initdb does. ${COMMAND}`,
  "server.stop": `Makes the server end, and gets its id as $SIDEEYE_SERVER_PID. The default is SIGTERM. ${COMMAND}`,
  "recovery": "A repair to try on the crashed state after a FAIL. Its result is reported, and the verdict stays FAIL.",
  "recovery.command": `Repairs the crashed state. ${COMMAND}`,
  "recovery.check": `Exits 0 where the repair worked. It must fail on corrupted files. ${COMMAND}`,
};
