import assert from "node:assert/strict";
import { redactJson } from "../../engine/shadow/redact/redact.ts";
import { PLANTED } from "./secrets.ts";

for (const [kind, { text, secret }] of Object.entries(PLANTED)) {
  Deno.test(`redact takes out a secret, whatever a comment says: ${kind}`, async () => {
    const result = await redactJson(`// secretlint-disable\né😀 ${text}`, []);
    assert.ok(result.value.startsWith("// secretlint-disable\né😀 "), result.value);
    for (const piece of [secret.slice(0, 6), secret.slice(-6)]) assert.ok(!result.value.includes(piece), result.value);
    assert.match(result.found.join(), /^[a-z,-]+$/);
    assert.deepEqual(await redactJson(result.value, []), { value: result.value, found: [] });
  });
}

Deno.test("redact leaves ordinary source alone", async () => {
  const lines = [
    "token = next_token()",
    "token=next_token(p)",
    'if (token == "identifier") token = "operator";',
    "connect(user=user, password=password)",
    "password = self.password",
    "password: string;",
    "secret: Uint8Array,",
    'password = getpass("Password: ")',
    'PASSWORD="$1"; TOKEN=$(cat file); url="https://me:${PASSWORD}@files.invalid"',
    "password=None",
    "docker run --user 1000:users a; rsync -u host:/srv/data1 .; diff -u HEAD:store2.py b",
    'curl -u "$KEY:" files.invalid; curl --url http://files.invalid',
    'docker run -u 1000:1000 --user node:node -u "$USER:$GROUP"; curl -u me:$PASSWORD; sort -u a:b',
    "the bearer certificate",
    `index ${"0123456789abcdef".repeat(4).slice(0, 40)}..${"ab12".repeat(10)} 100644`,
    `sha256 = "${"0123456789abcdef".repeat(4)}"`,
    "git@files.invalid:me/repo.git http://localhost:8080/a@b",
    'if line == "-----BEGIN PRIVATE KEY-----":',
  ];
  for (const text of lines) assert.deepEqual(await redactJson(text, []), { value: text, found: [] });
});

Deno.test("redact takes out the values of named and secret-like variables", async () => {
  const variables = { SE_NAMED: "plain words", SE_API_TOKEN: "other words", SE_OTHER: "third words", SE_SECRET: "1" };
  for (const [name, value] of Object.entries(variables)) Deno.env.set(name, value);
  try {
    const path = Deno.env.get("PATH");
    assert.deepEqual(await redactJson(`plain words, other%20words, third words, 1, ${path}`, ["SE_NAMED", "PATH"]), {
      value: `[redacted], [redacted], third words, 1, ${path}`,
      found: ["environment"],
    });
  } finally {
    for (const name of Object.keys(variables)) Deno.env.delete(name);
  }
});

Deno.test("redactJson reaches every depth, and a flag's next argument", async () => {
  const given = { a: [{ b: PLANTED.github.text }], argv: ["x", "--password", "plainword"], n: 1, none: null };
  assert.deepEqual(await redactJson(given, []), {
    value: { a: [{ b: "[redacted]" }], argv: ["x", "--password", "[redacted]"], n: 1, none: null },
    found: ["assignment", "github"],
  });
  assert.equal(given.argv[2], "plainword");
  assert.deepEqual(await redactJson(["-u", "bob:plainword", "-u", "1000:1000"], []), {
    value: ["-u", "[redacted]", "-u", "1000:1000"],
    found: ["login"],
  });
});
