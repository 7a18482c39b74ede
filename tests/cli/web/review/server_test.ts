import assert from "node:assert/strict";
import { scratchTest } from "../../../support/scratch.ts";
import { review, said } from "./support.ts";

/** By hand, since fetch would not send another Host. */
async function statusOf({ port }, request, headers) {
  const connection = await Deno.connect({ hostname: "127.0.0.1", port: Number(port) });
  const lines = Object.entries({ connection: "close", ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  await connection.write(new TextEncoder().encode(`${request} HTTP/1.1\r\n${lines.join("")}\r\n`));
  return Number((await new Response(connection.readable).text()).split(" ")[1]);
}

scratchTest("the server answers only with the token, its own Host and its own Origin", async (s) => {
  await review(s, ["--demo"], async (address) => {
    const url = new URL(address), { host, origin, pathname: base } = url;
    assert.equal(url.hostname, "127.0.0.1");
    for (
      const [status, request, headers] of [
        [200, `GET ${base}api/logs`, { origin }],
        [200, `GET ${base}`, { host: `localhost:${url.port}` }],
        [403, "GET /"],
        [403, "GET /api/logs"],
        [403, `GET /${"0".repeat(32)}/api/logs`],
        [403, `GET ${base}`, { host: `other.test:${url.port}` }],
        [403, `GET ${base}api/logs`, { origin: "http://other.test" }],
        [403, `GET ${base}api/logs`, { origin: "null" }],
        [403, `POST ${base}api/fingerprints`, { "content-length": 0 }],
        [400, `POST ${base}api/fingerprints`, { origin, "content-length": 0 }],
        [404, `DELETE ${base}api/logs`, { origin }],
        [404, `GET ${base}deno.json`],
        [404, `GET ${base}api/overview?transcript=0&log=${s.dir}`],
      ]
    ) assert.equal(await statusOf(url, request, { host, ...headers }), status, `${request} ${JSON.stringify(headers)}`);
    const response = await fetch(url);
    await response.text();
    assert.match(response.headers.get("content-security-policy"), /^default-src 'none'; script-src 'self';/);

    const second = await s.sideeye(["session", "review", "--demo", "--port", url.port]);
    assert.equal(second.code, 3);
    assert.match(second.stderr, /is in use/);
  });
});

scratchTest("only logs under the given paths are served, whatever links there are", async (s) => {
  s.write({
    "logs/in/a.jsonl": said("inside"),
    "logs/bad.jsonl": "secret\n{}\n",
    "logs/b.txt": "",
    "out/a.jsonl": said("x"),
  });
  await s.sh("ln -s ../out logs/folder; ln -s ../out/a.jsonl logs/file.jsonl; mkfifo logs/pipe.jsonl");
  await review(s, ["logs"], async (url) => {
    const logs = (await (await fetch(`${url}api/logs`)).json()).logs.sort((a, b) => a.name.localeCompare(b.name));
    assert.deepEqual(logs.map(({ name }) => name), ["a.jsonl", "bad.jsonl"]);
    async function overviewStatus({ id }) {
      const response = await fetch(`${url}api/overview?transcript=0&log=${id}`);
      assert.doesNotMatch(await response.text(), /secret/);
      return response.status;
    }
    assert.deepEqual(await Promise.all(logs.map(overviewStatus)), [200, 422]);
    await s.sh("mv logs/in gone; ln -s ../out logs/in");
    assert.equal(await overviewStatus(logs[0]), 404);
  });
});

scratchTest("review says what is wrong with its paths or its port", async (s) => {
  for (
    const [args, message] of [[["nowhere"], /does not exist/], [["state"], /Found no log/], [[
      "--demo",
      "--port",
      "70000",
    ], /no port/]]
  ) {
    const { code, stderr } = await s.sideeye(["session", "review", ...args]);
    assert.equal(code, 3);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /internal|\.ts:/);
  }
});
