import { expect, test } from "vitest";
import { resolveItemRef } from "../../src/domain/item-ref.ts";
import { resolveParameters } from "../../src/domain/parameters.ts";
import { files, github } from "./samples.ts";

const repositories = [github("app"), github("web")];
const folders = [files("todo"), files("ideas")];

test.each([
  [" 7\n", [github("web")], "web"],
  ["#007", [github("web")], "web"],
  ["web:7", repositories, "web"],
  ["web:#7", repositories, "web"],
  ["Acme/Web#7", repositories, "web"],
  ["https://github.com/acme/web/issues/7#issuecomment-1", repositories, "web"],
  ["https://git.example.com:8443/acme/web/pull/7/files", repositories, "web"],
  ["007-fix: login.md", [files("todo")], "todo"],
  ["./7.md", [files("todo")], "todo"],
  ["ideas/7-fix.md", folders, "ideas"],
  ["ideas:7-fix.md", folders, "ideas"],
  ["file:///srv/ideas/7-fix.md", folders, "ideas"],
])("%j names item 7", (ref, sources, sourceId) => {
  expect(resolveItemRef(ref, sources)).toEqual({ sourceId, itemId: "7" });
});

test.each([
  ["7", "app:7, web:7"],
  ["other:7", "app (acme/app)"],
  ["https://github.com/other/web/issues/7", "none of these sources"],
  ["7-fix.md", "none of these sources"],
  ["https://github.com/acme/web/issues/7x", "not an item reference"],
  ["web:../7", "not an item reference"],
  ["", "not an item reference"],
])("%j is refused with a way forward", (ref, hint) => {
  expect(() => resolveItemRef(ref, repositories)).toThrow(
    expect.objectContaining({ code: "manual_item_invalid_ref", message: expect.stringContaining(hint) }),
  );
});

const parameter = (type, rest = {}) => {
  return { type, required: false, default: null, values: null, allowCustom: false, optionsFrom: null, ...rest };
};

function wrongParameters(...args) {
  try {
    resolveParameters(...args);
    return [];
  } catch (error) {
    expect(error.code).toBe("invalid_parameters");
    return error.details.errors.map(({ parameter }) => parameter);
  }
}

test("typed text is converted, and empty values take their defaults", () => {
  const declared = {
    count: parameter("number", { default: 5 }),
    dry: parameter("boolean", { default: true }),
    size: parameter("enum", { values: ["1", "2"] }),
    note: parameter("string", { default: "none" }),
    constructor: parameter("string"),
  };
  const given = { count: "0", dry: "false", size: 2, note: "" };
  expect(resolveParameters(declared, given)).toEqual({ count: 0, dry: false, size: "2", note: "none" });
});

test("every wrong parameter is reported at once", () => {
  const declared = {
    needed: parameter("string", { required: true }),
    count: parameter("number"),
    dry: parameter("boolean"),
    size: parameter("enum", { values: ["s"] }),
    custom: parameter("enum", { values: ["s"], allowCustom: true }),
    note: parameter("string"),
  };
  const given = { toString: 1, count: " ", dry: "yes", size: "m", custom: "a\nb", note: "a\0" };
  expect(wrongParameters(declared, given)).toEqual(["toString", ...Object.keys(declared)]);
});

test("a dynamic choice must be on the current list, but an automatic run takes the default", () => {
  const declared = { branch: parameter("enum", { default: "main", optionsFrom: { github: "branches" } }) };
  expect(resolveParameters(declared, {})).toEqual({ branch: "main" });
  expect(resolveParameters(declared, { branch: "dev" }, { branch: ["dev"] })).toEqual({ branch: "dev" });
  expect(wrongParameters(declared, { branch: "gone" }, { branch: ["dev"] })).toEqual(["branch"]);
  expect(wrongParameters(declared, { branch: "dev" })).toEqual(["branch"]);
});
