import assert from "node:assert/strict";
import { browserTest, SCREENS, sidewaysScrollers } from "../../../support/browser.ts";
import { ROOT } from "../../../support/scratch.ts";
import { buildBundle } from "../../mcp/support.ts";
import { addNote, button, failed, landsOn, longLog, ran, review, said, sees, startNotes } from "./support.ts";

browserTest("the bundle shows the demo on every screen, and a jump moves only the message pane", async (s, open) => {
  const program = await buildBundle(ROOT), env = { PATH: "/nowhere", DENO_DIR: `${s.root}/deno` };
  assert.ok(!Deno.readTextFileSync(program.at(-1)).includes("Review notes"), "Every start would parse the page");
  await review(s, ["--demo"], async (url) => {
    for (const screen of Object.keys(SCREENS)) {
      const page = await open(url, { screen }), last = button(page, "last 16");
      await sees(page, "Synthetic sample");
      await sees(page, "Edited after the last passing check");
      await sees(page, "2 completed edits");
      assert.deepEqual(await page.locator(".figures dd").allTextContents(), ["8", "7", "2", "1"]);
      await startNotes(page);
      await last.scrollIntoViewIfNeeded();
      const offsets = () =>
        page.$$eval("html, body, .shell, main, .panes, .findings", (all) => all.map((e) => e.scrollTop));
      const before = await offsets();
      await last.focus();
      await page.keyboard.press("Enter");
      await landsOn(page, 16);
      assert.deepEqual(await offsets(), before, screen);
      await page.keyboard.press("Escape");
      assert.equal(await page.locator(":focus").textContent(), "last 16");
      assert.deepEqual(await sidewaysScrollers(page), [], screen);
      assert.ok((await page.locator(".messages").boundingBox()).height >= 100, screen);
      await page.close();
    }
  }, { program, env });
  assert.deepEqual([...Deno.readDirSync(s.env.TMPDIR)], []);
});

browserTest("hostile text stays text, and fits a phone", async (s, open) => {
  const text = `<img src=x onerror="throw 1"><script>throw 2</script>\u202e${"W".repeat(300)}`;
  s.write({ "a.jsonl": said(text) + ran("a", { command: text }, text.repeat(9) + "tail", true, text) });
  await review(s, ["a.jsonl"], async (url) => {
    const page = await open(url, { screen: "phone" });
    await startNotes(page);
    await addNote(page.locator(".event"), text);
    assert.equal(await page.locator(".note-editor .prose").textContent(), text);
    assert.equal((await page.locator(".event pre").textContent()).length, 501);
    await page.getByRole("button", { name: "Show more" }).click();
    await sees(page, /tail$/);
    assert.equal(await page.locator("main img, main script").count(), 0);
    assert.deepEqual(await sidewaysScrollers(page), []);
  });
});

browserTest("appended records refresh the view, and a draft outlives that and other sessions", async (s, open) => {
  s.write({ "logs/a.jsonl": said("First task") + failed("a"), "logs/b.jsonl": said("Second task") });
  await review(s, ["logs"], async (url) => {
    const page = await open(url, { screen: "phone" }), note = page.getByLabel("Note", { exact: true });
    await page.getByRole("button", { name: "First task" }).click();
    assert.ok(await page.locator("nav").isHidden());
    await startNotes(page);
    await button(page, "Add note").click();
    await note.fill("half a thought");
    Deno.writeTextFileSync(s.path("logs/a.jsonl"), [..."bcdefg"].map((id) => failed(id)).join(""), { append: true });
    await sees(page.locator(".messages"), "g broke");
    await sees(page, "5 of 7");
    await button(page, "More events").click();
    await sees(page.locator(".event"), "g broke");
    for (const [name, text] of [["Second task", "does not show that the work is right"], ["First task", "a broke"]]) {
      await button(page, "Sessions").click();
      await page.getByRole("button", { name }).click();
      await sees(page, text);
    }
    assert.equal(await note.inputValue(), "half a thought");
  });
});

browserTest("children open as their own transcripts", async (s, open) => {
  s.write({
    "logs/s.jsonl": said("Parent task") + said("Inline task", { isSidechain: true, uuid: "u", parentUuid: null }),
    "logs/s/subagents/agent-1.jsonl": said("Filed task", { isSidechain: true }),
  });
  await review(s, ["logs"], async (url) => {
    const page = await open(url), main = page.locator("main");
    for (const [name, text] of [["Inline child 1", "Inline task"], ["Filed task", "Filed task"]]) {
      await main.getByText("Children, each").click();
      await button(main, name).click();
      await sees(page.locator(".messages"), text);
      assert.equal(await page.locator(".message").count(), 1);
      await button(main, "Open its parent").click();
      await sees(page.locator(".messages"), "Parent task");
    }
  });
});

browserTest("a Codex process shows its polls, and running does not look like success", async (s, open) => {
  const item = (payload) => JSON.stringify({ type: "response_item", payload }) + "\n";
  const call = (call_id, name, args) =>
    item({ type: "function_call", call_id, name, arguments: JSON.stringify(args) }) +
    item({
      type: "function_call_output",
      call_id,
      output: "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n",
    });
  s.write({
    "a.jsonl": call("a", "exec_command", { cmd: "make" }) + call("b", "write_stdin", { session_id: 7, chars: "y" }),
  });
  await review(s, ["a.jsonl"], async (url) => {
    const page = await open(url);
    await page.getByText("Polls (1)").click();
    await sees(page, "sent input");
    await button(page.locator(".pollsOf"), "result 4").click();
    await landsOn(page, 4);
    assert.equal(await page.locator(".good").count(), 0);
  });
});

browserTest("50,000 records make a small page, which keeps its place as its window slides", async (s, open) => {
  s.write({ "a.jsonl": longLog(50_000) });
  await review(s, ["a.jsonl"], async (url) => {
    const page = await open(url);
    await button(page, "End").click();
    await landsOn(page, 50_000);
    await page.getByLabel("Go to line").fill("25000");
    await page.keyboard.press("Enter");
    await landsOn(page, 25_000);
    for (const isDown of [true, true, false, false]) {
      const drift = await page.$eval(".messages", async (pane, isDown) => {
        const first = pane.firstChild, row = isDown ? pane.lastChild : first;
        pane.scrollTop = isDown ? pane.scrollHeight : 0;
        const { top } = row.getBoundingClientRect();
        while (pane.firstChild === first) await new Promise(requestAnimationFrame);
        return row.getBoundingClientRect().top - top;
      }, isDown);
      assert.ok(Math.abs(drift) <= 2, `It moved by ${drift} px`);
    }
    await startNotes(page);
    assert.ok(await page.locator("*").count() < 2500);
  });
});

browserTest("a result does not pass for that of the call above it", async (s, open) => {
  const [[callA, resultA], [callB], [, orphan]] = [..."abc"].map((id) => ran(id, { command: id }, id).split(/(?<=\n)/));
  s.write({ "a.jsonl": callA + callB + resultA + orphan });
  await review(s, ["a.jsonl"], async (url) => {
    const page = await open(url);
    await sees(page, "of no known call");
    await button(page, "of call 1").click();
    await landsOn(page, 1);
    assert.equal(await page.locator(".follows-call").count(), 0);
  });
});

browserTest("on a phone, Back, Forward and a reload show only what was chosen", async (s, open) => {
  s.write({ "logs/a.jsonl": said("Older task"), "logs/b.jsonl": said("Newer task") });
  Deno.utimeSync(s.path("logs/a.jsonl"), 1, 1);
  await review(s, ["logs"], async (url) => {
    const page = await open(url, { screen: "phone" }), choice = page.locator(".choice", { hasText: "Older task" });
    const list = () => choice.waitFor(), log = () => page.getByRole("heading", { name: "Older task" }).waitFor();
    await list();
    for (
      const [step, shows] of [
        [() => page.reload(), list],
        [() => choice.click(), log],
        [() => page.goBack(), list],
        [() => page.goForward(), log],
        [() => page.reload(), log],
        [() => button(page, "Sessions").click(), list],
        [() => page.goBack(), log],
      ]
    ) {
      await step();
      await shows();
      assert.equal(await page.locator("main").isVisible(), shows === log, String(step));
    }
  });
});

browserTest("a session that began with a slash command is titled as it was typed", async (s, open) => {
  const command = "<command-message>review is running…</command-message>\n<command-name>/review</command-name>";
  s.write({ "a.jsonl": said(`${command}\n<command-args>12</command-args>`) });
  await review(s, ["a.jsonl"], async (url) => {
    const page = await open(url);
    await page.locator(".choice").getByText("/review 12", { exact: true }).waitFor();
    await page.getByRole("heading", { name: "/review 12", exact: true }).waitFor();
    await sees(page.locator(".messages"), "<command-args>12");
  });
});
