// The recipes, as resources: one for each pattern, and a template that leaves one language.
import type { Exhibit } from "../../engine/report/schema.ts";
import { siteOf } from "../output/text/phrases.ts";
import { languageOf, LANGUAGES } from "../support/languages.ts";
import { ALL_PATTERNS, recipeFor } from "../support/recipes.ts";
import { slugOf } from "../support/words.ts";
import type { McpServer } from "./sdk.ts";

const BASE = "sideeye://patterns", mimeType = "text/markdown";

/** In the language of the call site, where that is known. It holds no text of the target's. */
export function recipeUriOf(exhibit: Exhibit, site = siteOf(exhibit)): string {
  return [BASE, slugOf(exhibit.pattern), languageOf(site) ?? []].flat().join("/");
}

export function addRecipes(sdk: typeof import("./sdk.ts"), server: McpServer): void {
  for (const pattern of ALL_PATTERNS) {
    const description = `What goes wrong in "${pattern}", and how to mend it.`, slug = slugOf(pattern);
    server.registerResource(
      slug,
      `${BASE}/${slug}`,
      { title: pattern, description, mimeType },
      async ({ href: uri }) => ({
        contents: [{ uri, mimeType, text: await recipeFor(pattern) }],
      }),
    );
  }
  const template = new sdk.ResourceTemplate(`${BASE}/{pattern}/{language}`, { list: undefined });
  const description = `A pattern's recipe in one language: ${LANGUAGES.join(", ")}.`;
  server.registerResource("recipe", template, { description, mimeType }, async ({ href: uri }, given) => {
    const pattern = ALL_PATTERNS.find((pattern) => slugOf(pattern) === given.pattern);
    const language = LANGUAGES.find((language) => language === given.language);
    if (!pattern || !language) {
      throw new sdk.ResourceNotFoundError(
        uri,
        `There is no such recipe. List the resources for the patterns; the languages are ${LANGUAGES.join(", ")}`,
      );
    }
    return { contents: [{ uri, mimeType, text: await recipeFor(pattern, language) }] };
  });
}
