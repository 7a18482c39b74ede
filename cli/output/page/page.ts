// The report as one web page that needs nothing else.
import type { Excerpt } from "../../../engine/report/excerpt/types.ts";
import type { Report } from "../../../engine/report/schema.ts";
import { VERSION } from "../../../engine/support/version.ts";
import { ledByWorst } from "../text/by_fault.ts";
import { headlineOf } from "../text/report.ts";
import { faultsSection } from "./faults_section.ts";
import { mapSection } from "./map_section.ts";
import { html, Markup } from "./markup.ts";
import { browserScript } from "./script.ts";
import { STYLE } from "./style.ts";
import { aboutSection, damageSection, findingSection } from "./summary.ts";

export async function renderPage(given: Report, excerpt: Excerpt | undefined): Promise<string> {
  const report = ledByWorst(given);
  const [verdict, colour, headline] = headlineOf(report);
  // Without a verdict the report lists no windows, so a map would show broken files as sound.
  const worlds = excerpt && (report.verdict === "PASS" || report.verdict === "FAIL") && mapSection(report, excerpt);
  const script = worlds && browserScript();
  const policy = [
    "default-src 'none'",
    `style-src ${await hashSource(STYLE)}`,
    `script-src ${script ? await hashSource(script) : "'none'"}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  const page = html`
    <!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta name="generator" content="sideeye ${VERSION}">
        <meta http-equiv="Content-Security-Policy" content="${new Markup(policy.join("; "))}">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>Sideeye: ${verdict}, ${report.earliest?.observed ?? headline}</title>
        ${new Markup(`<style>${STYLE}</style>`)}
      </head>
      <body>
        <main>
          <h1><span class="verdict ${colour}">${verdict}</span> ${headline}</h1>
          ${[findingSection(report), faultsSection(report), worlds, damageSection(report), aboutSection(report)]}
        </main>
        ${script && new Markup(`<script type="module">${script}</script>`)}
      </body>
    </html>
  `;
  return `${page.source.trim()}\n`;
}

async function hashSource(text: string): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
  return `'sha256-${btoa(String.fromCharCode(...digest))}'`;
}
