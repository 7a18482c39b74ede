// The languages in which the manual has recipes, and which of them a call site is in.
import type { CallSite } from "../../engine/site/schema.ts";

interface Traits {
  /** As the manual's tables have it. */
  title: string;
  /** Other words that `--lang` takes for it. */
  aliases: string[];
  sourceFile: RegExp;
  interpreter?: RegExp;
}

/** The keys are the names of the manual's code blocks. */
const TRAITS = {
  c: { title: "C", aliases: ["c++", "cpp"], sourceFile: /\.(c|h|cc|cpp|cxx|hpp)$/ },
  go: { title: "Go", aliases: ["golang"], sourceFile: /\.go$/ },
  rust: { title: "Rust", aliases: ["rs"], sourceFile: /\.rs$/ },
  python: { title: "Python", aliases: ["py"], sourceFile: /\.py$/, interpreter: /^python[\d.]*$/i },
  js: {
    title: "Node",
    aliases: ["node", "javascript", "ts", "typescript"],
    sourceFile: /\.[cm]?[jt]sx?$/,
    interpreter: /^node(js)?$/,
  },
  ruby: { title: "Ruby", aliases: ["rb"], sourceFile: /(\.rb|\.rake|Rakefile)$/, interpreter: /^ruby[\d.]*$/ },
  sh: { title: "shell", aliases: ["shell", "bash"], sourceFile: /\.(ba)?sh$/, interpreter: /^(ba|da|k|z)?sh$/ },
} satisfies Record<string, Traits>;

export type Language = keyof typeof TRAITS;
export const LANGUAGES = Object.keys(TRAITS) as Language[];

const traitsOf = (language: Language): Traits => TRAITS[language];

export function titleOf(language: Language): string {
  return traitsOf(language).title;
}

export function languageNamed(word: string): Language | undefined {
  return LANGUAGES.find((language) => [language, ...traitsOf(language).aliases].includes(word.toLowerCase()));
}

/** An interpreter decides before a file does, since without frames of its own the file is the interpreter's C. */
export function languageOf(site: CallSite | undefined): Language | undefined {
  if (!site) return undefined;
  const byEnding = (name = ""): Language | undefined => LANGUAGES.find((one) => traitsOf(one).sourceFile.test(name));
  const byInterpreter = LANGUAGES.find((language) => traitsOf(language).interpreter?.test(site.process));
  // A script that is run by its own name gives that name to the process.
  return byInterpreter ?? byEnding(site.file) ?? byEnding(site.process) ??
    site.stack?.map(({ file }) => byEnding(file)).find(Boolean);
}
