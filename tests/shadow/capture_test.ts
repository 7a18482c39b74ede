import assert from "node:assert/strict";
import { buildBundle } from "../cli/mcp/support.ts";
import { browserTest, serving } from "../support/browser.ts";
import { exists, ROOT, scratchTest } from "../support/scratch.ts";
import { Project } from "./project.ts";
import { assertNoneStored, PLANTED } from "./secrets.ts";

scratchTest("capture makes a card in mode off, and an equal note joins it", async (s) => {
  const project = await Project.in(s), id = (await project.shadow("capture", "--note", "Lost a list\nTwice")).trim();
  await project.shadow("capture", "--note", "Lost a list\nTwice");
  const cards = (await project.cards()).map(({ id, title, occurrences }) => [id, title, occurrences]);
  assert.deepEqual(cards, [[id, "Lost a list", 2]]);
});

scratchTest("a captured case joins the card of the observed FAIL", async (s) => {
  const project = await Project.in(s);
  await project.shadow("mode", "observe");
  const report = await s.report(["explore", "--save-case", "cases/a.json"]), [{ id }] = await project.cards();
  for (const path of [report.case, "cases/a.json"]) {
    assert.equal(await project.shadow("capture", "--case", path), `${id}\n`);
  }
  assert.equal((await project.card(id)).occurrences, 3);
});

scratchTest("capture refuses what is no small text or no case, and stores nothing", async (s) => {
  await Project.in(s);
  s.write({ large: "x".repeat(65 * 1024), binary: new Uint8Array([1, 0, 255]) });
  const refusals = [
    [[], /nothing to capture/],
    [["--attach", "large"], /too large/],
    [["--attach", "binary"], /not text, nor an image/],
    [["--attach", "state"], /not a regular file/],
    [["--attach", "absent"], /cannot be read/],
    [["--attach", "todo", "--case", "todo"], /not JSON/],
  ];
  for (const [flags, message] of refusals) {
    const { code, stdout, stderr } = await s.sideeye(["shadow", "capture", ...flags]);
    assert.equal(code, 3);
    assert.match(stdout + stderr, message);
  }
  assert.ok(!exists(s.path(".git/sideeye/blobs")) && !exists(s.path(".git/sideeye/events")));
});

const PNG = Uint8Array.from(
  atob("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="),
  (character) => character.charCodeAt(0),
);

scratchTest("a screenshot is kept byte for byte, and only its content makes a file an image", async (s) => {
  const project = await Project.in(s), shot = new Uint8Array(200_000);
  shot.set(PNG);
  s.write({ "shot.txt": shot, "drawn.png": "<svg onload='x()'/>", "fake.gif": `GIF89a ${PLANTED.github.text}` });
  let id;
  for (const name of ["shot.txt", "drawn.png", "fake.gif"]) {
    id = (await project.shadow("capture", "--note", "It is empty", "--attach", name)).trim();
  }
  const { attachments } = await project.card(id);
  assert.deepEqual(attachments.map(({ type }) => type), ["image/png", "text/plain", "text/plain"]);
  assert.deepEqual(Deno.readFileSync(attachments[0].path), shot);
  assert.match(await project.shadow("show", id), /attached .*\(image\/png, 200,000 bytes, not redacted\)/);
  assert.ok(!Deno.readTextFileSync(attachments[2].path).includes(PLANTED.github.secret));

  await project.shadow("config", "retention.bytes", "128KiB");
  assert.match((await s.sideeye(["shadow", "capture", "--attach", "shot.txt"])).stderr, /larger than retention.bytes/);
  await project.shadow("discard", id);
  assert.ok(!exists(attachments[0].path));
});

browserTest("the inbox page shows a screenshot, and serves no other attachment", async (s, open) => {
  const project = await Project.in(s);
  s.write({ "shot.png": PNG, "drawn.svg": "<svg onload='x()'/>" });
  await project.shadow("capture", "--note", "It is empty", "--attach", "shot.png");
  const id = (await project.shadow("capture", "--note", "It is empty", "--attach", "drawn.svg")).trim();
  const [, { sha256 }] = (await project.card(id)).attachments;
  await serving(s, ["shadow", "inbox", "--open"], async (url) => {
    const page = await open(url, { screen: "desktop" });
    await page.locator(".choice").click();
    assert.equal(await page.locator("img.screenshot").evaluate((img) => img.decode().then(() => img.naturalWidth)), 1);
    const response = await fetch(`${url}api/image?id=${id}&sha256=${sha256}`);
    assert.deepEqual([response.status, await response.text()], [404, "That card has no such image"]);
  });
});

scratchTest("the bundle, with empty caches, keeps a note's and an attachment's secrets out of the store", async (s) => {
  const project = await Project.in(s), bundle = await buildBundle(ROOT), planted = Object.values(PLANTED);
  await project.shadow("config", "repair.env", "FOR_AGENT");
  const env = { FOR_AGENT: "nothing marks this", DENO_DIR: `${s.root}/deno` };
  // The title is cut in the middle of the first.
  const texts = [`${"a ".repeat(30)}${PLANTED.github.text}`, env.FOR_AGENT, ...planted.map(({ text }) => text)];
  const note = [...texts.filter((text) => text !== PLANTED.cutKey.text), PLANTED.cutKey.text].join("\n");
  s.write({ "log.txt": note });
  const { stdout, stderr } = await s.run([...bundle, "shadow", "capture", "--note", note, "--attach", "log.txt"], {
    env,
  });
  assert.equal(stderr, "");
  await assertNoneStored(project, [env.FOR_AGENT, ...planted.map(({ secret }) => secret.slice(0, 12))]);
  const { redacted } = await project.card(stdout.trim());
  for (const rule of ["environment", "github", "private-key"]) assert.ok(redacted.includes(rule), rule);
});
