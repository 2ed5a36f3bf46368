import { readFileSync } from "node:fs";

/** The YAML blocks of a page. `file` is set for those that are whole config files. */
export function examplesOf(page) {
  const markdown = readFileSync(new URL(`../../${page}`, import.meta.url), "utf8");
  return [...markdown.matchAll(/^( *)```yaml(?: file=(\S+))?\n([^]*?)^\1```/gm)].map(([, , file, text]) => ({
    file,
    text,
  }));
}

export function filesOf(page) {
  return Object.fromEntries(examplesOf(page).flatMap(({ file, text }) => (file ? [[file, text]] : [])));
}
