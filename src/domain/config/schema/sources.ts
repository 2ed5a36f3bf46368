import {
  Count,
  FilePath,
  Id,
  isHttpUrl,
  matching,
  RepositoryName,
  Scalar,
  ScalarMap,
  textThat,
  type,
} from "./values.ts";

const Owner = matching(/^\w[\w-]*$/, "the login of a user or an organization");

const GithubSource = type({
  "+": "reject",
  type: "'github'",
  owner: Owner,
  repository: RepositoryName,
  identity: Id,
  "vars?": ScalarMap,
  "project?": {
    "+": "reject",
    number: Count,
    "owner?": Owner,
    "identity?": Id,
    fields: { "[string]": "'single_select' | 'text' | 'iteration' | 'number' | 'date'" },
  },
});

const FilesSource = type({
  "+": "reject",
  type: "'files'",
  "path?": FilePath,
  "vars?": ScalarMap,
  "closed_when?": { "[string]": type("string | number | boolean").or(Scalar.array()) },
  "comments_heading?": matching(/^#{1,6} +\S.*$/, 'a Markdown heading in quotes, such as "## Log"'),
  "fields?": { "[string]": "'string' | 'number' | 'boolean' | 'date' | 'string[]'" },
  "web_url?": textThat(
    "an http(s) URL with {path} in it and no other placeholder",
    (text) => isHttpUrl(text) && text.includes("{path}") && !/[{}]/.test(text.replaceAll("{path}", "")),
  ),
});

// Null is what remains of the list when every entry is commented out.
export const SourcesFile = type({
  "+": "reject",
  "sources?": type({ "[string]": GithubSource.or(FilesSource) }).or("null"),
});

export type WrittenGithubSource = typeof GithubSource.infer;
export type WrittenFilesSource = typeof FilesSource.infer;
