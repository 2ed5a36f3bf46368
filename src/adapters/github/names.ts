// The names of repositories, labels and people: in a path, and compared.

export function repositoryPath(repository: string): string {
  return `/repos/${repository.split("/").map(segment).join("/")}`;
}

/** Text as one segment of a path. A label may well be named `.` or `..`. */
export function segment(text: string): string {
  return encodeURIComponent(text).replace(/^\.\.?$/, (dots) => "%2E".repeat(dots.length));
}

export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}
