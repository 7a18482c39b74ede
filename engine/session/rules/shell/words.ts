// Reads the words of one command.

/** The name without its folder, a package's version or a Windows suffix. Every Python is `python`. */
export function programOf(word = ""): string {
  if (!/[/\\@.]|^py(thon|py|$)/.test(word)) return word;
  const name = word.slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1);
  return name.replace(/@.*|\.(exe|cmd|bat)$/s, "").replace(/^(python|pypy)[\d.]*$|^py$/, "python");
}

export function setOf(words: string): Set<string> {
  return new Set(words.split(/\s+/).filter(Boolean));
}

/** The words from the first that is no option. `valued` are the options that take the next word. */
export function afterOptions(words: string[], valued?: Set<string>): string[] {
  let at = 0;
  while (at < words.length && /^[-+]./.test(words[at])) {
    if (words[at] === "--") return words.slice(at + 1);
    at += valued?.has(words[at]) ? 2 : 1;
  }
  return words.slice(at);
}

/** Every word that is neither an option nor the value of one. */
export function operandsOf(words: string[], valued?: Set<string>): string[] {
  return words.filter((word, at) => !/^-./.test(word) && !valued?.has(words[at - 1]));
}
