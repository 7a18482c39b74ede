// The Homebrew formula, from a release's SHA256SUMS.
import { VERSION } from "../../engine/support/version.ts";
import { type Target, TARGETS } from "./targets.ts";

export function archiveName(target: Target): string {
  return `sideeye-v${VERSION}-${target.name}.tar.gz`;
}

/** `repository` is an address that has been checked to hold nothing that Ruby would interpret. */
export function formula(sums: string, repository: string): string {
  const hashes = new Map(sums.trim().split("\n").map((line) => [line.slice(66), line.slice(0, 64)]));
  const systems = [["darwin", "on_macos"], ["linux", "on_linux"]].flatMap(([os, block]) => {
    const downloads = TARGETS.filter((target) => target.os === os && hashes.has(archiveName(target))).map((target) =>
      `    ${target.arch === "aarch64" ? "on_arm" : "on_intel"} do
      url "${repository}/releases/download/v${VERSION}/${archiveName(target)}"
      sha256 "${hashes.get(archiveName(target))}"
    end`
    );
    return downloads.length ? `  ${block} do\n${downloads.join("\n")}\n  end\n` : [];
  });
  return `class Sideeye < Formula
  desc "Test whether a program's files survive a kill"
  homepage "${repository}"
  version "${VERSION}"
  license any_of: ["MIT", "Apache-2.0"]

${systems.join("\n")}
  def install
    bin.install "sideeye"
    bash_completion.install "completions/sideeye.bash" => "sideeye"
    zsh_completion.install "completions/_sideeye"
    fish_completion.install "completions/sideeye.fish"
    doc.install Dir["docs/*"], Dir["LICENSE-*"], Dir["licenses/*"]
  end

  test do
    assert_match "key.json is missing", shell_output("#{bin}/sideeye demo", 1)
  end
end
`;
}
