import { ROOT, scratchTest } from "../../support/scratch.ts";

export const sh = (script) => ["sh", "-ec", script];

/** Every word that was acknowledged is in the list, and so is that of setup. */
export const CHECK = `words=$(./list_server list)
  for word in bread $(sed -n 's/^OK //p' "$SIDEEYE_OUTPUT"); do
    echo "$words" | grep -qx $word || { echo "$word is lost"; exit 1; }
  done`;

/** A define for list_server.c. `server` replaces keys of that table, and `flaw` is the server's own. */
export function listDefine({ flaw, server, ...keys } = {}) {
  return {
    setup: "./list_server add bread",
    operation: "./list_server add milk; ./list_server add eggs",
    check: CHECK,
    ...keys,
    server: {
      init: sh("echo '#list' > state/list"),
      command: ["./list_server", "serve", flaw ?? "none"],
      ready: ["./list_server", "ping"],
      ...server,
    },
  };
}

/** A test with list_server in its directory. `explore` takes the keys of {@link listDefine}. */
export function serverTest(name, body, options) {
  scratchTest(name, async (s) => {
    const program = await s.compile(`${ROOT}/tests/engine/server/list_server.c`);
    const located = (argv) => argv?.map((word) => word === "./list_server" ? program : word);
    await body(s, (keys, options) => {
      const { server, ...define } = listDefine(keys);
      const commands = Object.entries(server).map(([key, argv]) => [key, located(argv)]);
      return s.explore({ ...define, server: Object.fromEntries(commands) }, options);
    });
  }, options);
}
