// Nothing that was typed into a note is lost.
import assert from "node:assert/strict";
import { browserTest } from "../../../support/browser.ts";
import { addNote, button, failed, ran, review, said, secondTab, sees, startNotes, storedNotes } from "./support.ts";

const texts = async (page) => Object.values(await storedNotes(page)).map((text) => JSON.parse(text).note);

/** `body` gets a page with notes on, and a log with a failure for each letter of `ids`. */
function editingTest(name, ids, body) {
  browserTest(name, async (s, open) => {
    s.write({ "a.jsonl": said("Task") + [...ids].map((id) => failed(id)).join("") });
    await review(s, ["a.jsonl"], async (url) => {
      const page = await open(url);
      await startNotes(page);
      await body(page, s);
    });
  });
}

editingTest("a reload keeps the tick, the notes and a draft beyond the first events", "abcdefg", async (page) => {
  await addNote(page.locator(".event").first(), "saved");
  await button(page, "More events").click();
  await button(page.locator(".event", { hasText: "g broke" }), "Add note").click();
  await page.locator("textarea").fill("half a thought");
  await page.getByLabel("Expected").check();
  await button(page, "Follow up 1").waitFor();
  await page.reload();
  await sees(page.locator(".prose"), "saved");
  assert.equal(await page.locator("textarea").inputValue(), "half a thought");
  await button(page, "Save note").click();
  await button(page, "Expected 1").waitFor();

  await page.getByLabel("Review notes").uncheck();
  await page.reload();
  await sees(page, "to see saved ones");
  assert.deepEqual(await page.evaluate(() => ({ ...localStorage })), await storedNotes(page));
  assert.deepEqual((await texts(page)).sort(), ["half a thought", "saved"]);
});

editingTest("two tabs share a draft, which outlives the tab that began it", "a", async (page) => {
  const tab = await secondTab(page);
  await button(tab, "Add note").click();
  await tab.locator("textarea").fill("begun there");
  await page.waitForFunction(() => document.querySelector("textarea")?.value === "begun there");
  await tab.close();
  const third = await secondTab(page);
  await button(page, "Save note").click();
  await sees(third.locator(".prose"), "begun there");
  await third.locator("textarea").waitFor({ state: "detached" });
  assert.deepEqual(await texts(page), ["begun there"]);
});

editingTest("a note that changed behind the page is shown before it is replaced or removed", "a", async (page) => {
  // A page gets no event for its own writes, so it is as far behind as a frozen tab.
  async function change(note) {
    const [[key, text]] = Object.entries(await storedNotes(page));
    await page.evaluate((item) => localStorage.setItem(...item), [key, JSON.stringify({ ...JSON.parse(text), note })]);
  }
  await addNote(page, "first");
  await button(page, "Edit note").click();
  await page.locator("textarea").fill("mine");
  await change("theirs");
  await button(page, "Save note").click();
  await sees(page.locator(".prose"), "theirs");
  assert.deepEqual([await texts(page), await page.locator("textarea").inputValue()], [["theirs"], "mine"]);
  await button(page, "Replace that note").click();
  await sees(page.locator(".prose"), "mine");
  await button(page, "Undo").click();
  await sees(page.locator(".prose"), "theirs");

  await change("newer");
  await button(page, "Remove").click();
  await sees(page.locator(".prose"), "newer");
  await sees(page.getByRole("alert"), "nothing was written");
  assert.deepEqual(await texts(page), ["newer"]);
});

editingTest("Remove and Cancel can be undone, even where the filter would hide the event", "a", async (page) => {
  await addNote(page, "keep me");
  await button(page, "Follow up 1").click();
  const before = await storedNotes(page);
  await button(page, "Remove").dblclick();
  await button(page, "Follow up 0").waitFor();
  assert.deepEqual([await texts(page), await page.getByRole("alert").count()], [[], 0]);
  await button(page, "Undo").click();
  await button(page, "Follow up 1").waitFor();
  assert.deepEqual(await storedNotes(page), before);

  await button(page, "Edit note").click();
  await page.locator("textarea").fill("second thoughts");
  await button(page, "Cancel").click();
  await button(page, "Undo").click();
  assert.equal(await page.locator("textarea:focus").inputValue(), "second thoughts");
});

editingTest("what is typed while a note is being saved stays as a draft", "a", async (page) => {
  const typed = Promise.withResolvers();
  await page.route(/fingerprints/, (route) => typed.promise.then(() => route.continue()));
  await addNote(page, "one");
  await page.locator("textarea").fill("one, two");
  typed.resolve();
  await button(page, "Follow up 1").waitFor();
  assert.deepEqual([await texts(page), await page.locator("textarea").inputValue()], [["one"], "one, two"]);
});

editingTest("a draft stays in sight when its failure is recovered", "a", async (page, s) => {
  await button(page, "Add note").click();
  await page.locator("textarea").fill("half a thought");
  Deno.writeTextFileSync(s.path("a.jsonl"), ran("again", { command: "a" }, "ok"), { append: true });
  await sees(page, "no longer pending");
  assert.equal(await page.locator(".findings .prose").textContent(), "half a thought");
  await button(page, "Delete for good").click();
  assert.deepEqual(await page.evaluate(() => Object.keys(localStorage)), ["sideeye.notes-on"]);
});
