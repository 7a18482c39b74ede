// The page apps. Each is bundled apart from Sideeye, so that no other command parses it.

/** Paths are from the checkout's root. Every page gets {@link BASE_STYLE} before its own style. */
export const PAGES = {
  review: {
    title: "Sideeye session review",
    entry: "cli/web/review/client/main.tsx",
    style: "cli/web/review/client/style.css",
  },
  inbox: {
    title: "Sideeye shadow inbox",
    entry: "cli/web/inbox/client/main.tsx",
    style: "cli/web/inbox/client/style.css",
  },
} as const;

export const BASE_STYLE = "cli/web/client/base.css";

export type PageName = keyof typeof PAGES;

export interface Assets {
  script: string;
  style: string;
}

/** Each page's {@link Assets} as JSON, gzipped and in base64. */
export type PackedPages = Partial<Record<PageName, string>>;

/** Filled by the bundle's entry point. */
export const embeddedPages: PackedPages = {};
