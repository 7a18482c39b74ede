import assert from "node:assert/strict";
import { diffFiles } from "../../cli/web/inbox/client/diff_lines.ts";
import { readCards } from "../../engine/shadow/inbox.ts";
import { withJob } from "../../engine/shadow/repair/job.ts";
import { recordPath } from "../../engine/shadow/repair/job_record.ts";
import { CHECK_NAMES } from "../../engine/shadow/store/receipt.ts";
import { browserTest, serving, sidewaysScrollers } from "../support/browser.ts";
import { scratchTest } from "../support/scratch.ts";
import { Project } from "./project.ts";
import { seedCard, seedEveryState, seedRepair, seedVerified } from "./seed.ts";

const OPEN = ["shadow", "inbox", "--open"];
const button = (page, name) => page.getByRole("button", { name, exact: true });

for (const screen of ["desktop", "phone"]) {
  browserTest(`the inbox page shows a card's patch, timelines and receipt (${screen})`, async (s, open) => {
    const ids = await seedEveryState(await Project.in(s));
    await serving(s, OPEN, async (url) => {
      const page = await open(url, { screen }), isWide = screen === "desktop";
      await page.locator(".choice").nth(10).waitFor();
      assert.equal(await page.locator("main").isVisible(), isWide);
      assert.deepEqual(await sidewaysScrollers(page), []);

      await page.locator(".choice", { hasText: "todo.txt" }).click();
      await page.getByText(`sideeye shadow apply ${ids.verified}`).waitFor();
      assert.equal(await page.locator("nav").isVisible(), isWide);
      assert.match(await page.locator(".added").last().textContent(), /^5\+mv "\$list.new" "\$list"$/);
      assert.match(await page.locator(".before").innerText(), /open[^]*a crash here fails[^]*write/);
      assert.match(await page.locator(".after").innerText(), /todo.txt.new → todo.txt/);
      assert.equal(await page.locator(".checks > li").count(), CHECK_NAMES.length);
      assert.deepEqual(await sidewaysScrollers(page), []);

      if (!isWide) await button(page, "‹ Cards").click();
      await page.locator(".choice", { hasText: "notes.txt" }).click();
      await page.getByText("Not verified", { exact: true }).waitFor();
      assert.equal(await page.locator("main .notice.good, main header .good").count(), 0);
    });
  });

  browserTest(`the inbox page snoozes, mutes, restores and discards (${screen})`, async (s, open) => {
    const project = await Project.in(s), id = await seedVerified(project);
    const stored = async () => (await readCards(project.store)).map((card) => [card.isMuted, !!card.snoozedUntil]);
    await serving(s, OPEN, async (url) => {
      const page = await open(url, { screen });
      await page.locator(".choice").click();
      for (const [name, state] of [["Snooze", [false, true]], ["Mute", [true, false]]]) {
        const { x, y, width, height } = await button(page, name).boundingBox(),
          events = () => project.store.files("events").length;
        const click = () => page.mouse.click(x + width / 2, y + height / 2), before = events();
        await click();
        await button(page, "Restore").waitFor();
        assert.deepEqual(await stored(), [state]);
        // The second half of a slow double click.
        await click();
        assert.deepEqual(await sidewaysScrollers(page), []);
        await button(page, "Restore").click();
        await button(page, "Restore").waitFor({ state: "detached" });
        assert.deepEqual([await stored(), events()], [[[false, false]], before + 2]);
      }
      await button(page, "Discard…").click();
      await button(page, "Keep it").click();
      assert.equal((await project.card(id)).promotable, true);
      await button(page, "Discard…").click();
      await button(page, "Discard for good").click();
      await page.getByText("Discarded: todo.txt").waitFor();
      if (screen === "phone") await button(page, "‹ Cards").click();
      await page.getByText("No cards. The mode is off").waitFor();
      assert.deepEqual([await stored(), project.store.files("blobs")], [[], []]);
    });
  });
}

browserTest("the inbox page names a card's define and operation, and lists what is attached", async (s, open) => {
  const project = await Project.in(s);
  project.store.create();
  const { hash } = await project.store.putText("a log");
  await seedCard(project, { define: "a/sideeye.toml", operation: "./todo add milk" }, { blobs: { attachment: hash } });
  await serving(s, OPEN, async (url) => {
    const page = await open(url, { screen: "phone" });
    await page.locator(".choice", { hasText: "./todo add milk" }).click();
    assert.match(await page.locator("header dl").innerText(), /a\/sideeye.toml[^]*add milk/);
    await page.locator("article pre", { hasText: hash }).waitFor();
    assert.deepEqual(await sidewaysScrollers(page), []);
  });
});

browserTest("no card takes the place of one that is discarded, here or elsewhere", async (s, open) => {
  const project = await Project.in(s), ids = {};
  for (const title of ["one", "two", "three"]) ids[title] = (await seedCard(project, { title })).id;
  await serving(s, OPEN, async (url) => {
    const page = await open(url), heading = page.locator("h1"), first = await heading.textContent();
    await button(page, "Discard…").click();
    await button(page, "Discard for good").click();
    await page.getByText(`Discarded: ${first}`).waitFor();
    assert.equal(await page.locator("h1, .choice[aria-current=true]").count(), 0);

    await page.locator(".choice").first().click();
    await project.shadow("discard", ids[await heading.textContent()]);
    await page.getByText("This card is not in the inbox").waitFor();
    assert.deepEqual([await heading.count(), await page.locator(".choice").count()], [0, 1]);
  });
});

browserTest("the inbox page shows a running repair, and not a killed one", async (s, open) => {
  const project = await Project.in(s), { store } = project;
  await seedCard(project);
  await serving(s, OPEN, async (url) => {
    const page = await open(url), badge = page.locator(".choice").getByText("repair running");
    const next = page.getByText("sideeye shadow investigate"), [card] = await readCards(store);
    await next.waitFor();
    const record = await withJob(store, card, "repair", { launcher: [], stopper: new AbortController() }, async () => {
      await badge.waitFor();
      await page.getByText("has been running since").waitFor();
      assert.equal(await next.count(), 0);
      await button(page, "Discard…").click();
      await page.getByText("This also stops its running repair").waitFor();
      await button(page, "Keep it").click();
      return Deno.readTextFileSync(recordPath(store));
    }, (record) => record);
    await next.waitFor();
    Deno.writeTextFileSync(recordPath(store), record);
    await page.reload();
    await next.waitFor();
    assert.equal(await badge.count(), 0);
  });
});

browserTest("the inbox page follows the store, and hostile text stays text", async (s, open) => {
  const project = await Project.in(s), markup = '<img src=x onerror="document.title=1"><script>x()</script>';
  const hostile = `${markup}\u202e${"W".repeat(300)}`;
  await serving(s, OPEN, async (url) => {
    const page = await open(url, { screen: "phone" });
    await page.getByText("No cards.").waitFor();
    const card = await seedCard(project, { title: hostile, why: hostile }, { note: hostile });
    await page.locator(".choice").click();
    await card.add("analysis", "commented", { note: hostile });
    await seedRepair(project, card, { files: { "<b>.txt": `${hostile}\n` }, receipt: { reason: hostile } });
    await page.getByText("Verified at").waitFor();
    for (const part of ["h1", ".added", "role=region[name=/model's comment/]", "role=region[name='Receipt']"]) {
      assert.ok((await page.locator(part).textContent()).includes(`${markup}\\u202eW`), part);
    }
    assert.equal(await page.locator("main img, main script").count(), 0);
    assert.deepEqual(await sidewaysScrollers(page), []);

    await project.commit({ "README": "later" });
    await page.getByText("The head has moved").first().waitFor();
    assert.equal(await page.locator("main .notice.good, main header .good").count(), 0);
  });
});

scratchTest("the inbox's server changes nothing for a stranger, and cannot promote or investigate", async (s) => {
  const project = await Project.in(s), id = await seedVerified(project), before = project.store.files("events");
  await serving(s, OPEN, async (url) => {
    const { origin } = new URL(url), discard = { id, decision: "discard" };
    async function post(address, body, headers = { origin }) {
      const response = await fetch(address, { method: "POST", headers, body: JSON.stringify(body) });
      await response.body.cancel();
      return response.status;
    }
    assert.equal(await post(`${origin}/api/decide`, discard), 403);
    assert.equal(await post(`${origin}/${"0".repeat(32)}/api/decide`, discard), 403);
    assert.equal(await post(`${url}api/decide`, discard, { origin: "http://example.org" }), 403);
    assert.equal(await post(`${url}api/decide`, discard, {}), 403);
    assert.equal(await post(`${url}api/decide`, { ...discard, id: "" }), 404);
    for (const verb of ["promote", "investigate"]) {
      assert.equal(await post(`${url}api/${verb}`, { id }), 404);
      assert.equal(await post(`${url}api/decide`, { id, decision: verb }), 400);
    }
    assert.deepEqual(project.store.files("events"), before);
    assert.equal(await post(`${url}api/decide`, discard), 200);
    assert.deepEqual(await readCards(project.store), []);
    s.write({ ".git/sideeye/settings.json": "{" });
    assert.match(await (await fetch(`${url}api/cards`)).text(), /settings\.json/);
  });
}, { needs: ["git"] });

Deno.test("diffFiles keeps mode changes, and lines that look like headers", () => {
  const patch = "diff --git a/x b/x\nold mode 100644\nnew mode 100755\nindex 1..2\n--- a/x\n+++ b/x\n" +
    "@@ -7,2 +9,2 @@\n--- a\n+++ b\n c\ndiff --git a/y b/y\nnew file mode 100644\n";
  assert.deepEqual(
    diffFiles(patch).map((
      { name, lines },
    ) => [name, ...lines.map(({ text, number }) => number ? [number, text] : text)]),
    [
      ["x", "old mode 100644", "new mode 100755", "@@ -7,2 +9,2 @@", [7, "--- a"], [9, "+++ b"], [10, " c"]],
      ["y", "new file mode 100644"],
    ],
  );
});

Deno.test("diffFiles keeps a hunk's heading, and spells out a quoted name that would reorder text", () => {
  const [a, b] = ["a", "b"].map((side) => `"${side}/x\\342\\200\\256y"`);
  const [{ name, lines }] = diffFiles(`diff --git ${a} ${b}\n--- ${a}\n+++ ${b}\n@@ -3 +3 @@ int main()\n-a\n+b\n`);
  assert.deepEqual([name, lines[0].text], ["x\\u202ey", "@@ -3 +3 @@ int main()"]);
});
