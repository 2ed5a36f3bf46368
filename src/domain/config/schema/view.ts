import { RootFilter } from "./filter.ts";
import { Flag, Id, Text, Title, type } from "./values.ts";

const Columns = type({ "+": "reject", field: Text, "label?": Text, "link?": Text }).array().atLeastLength(1);
const SortKey = type({ "+": "reject", field: Text, "direction?": "'asc' | 'desc'", "order?": "1 <= string[] <= 100" });
const Sort = SortKey.or(SortKey.array());

const Section = type({
  "+": "reject",
  title: Title,
  "filter?": RootFilter,
  "rest?": "true",
  "sort?": Sort,
  "fields?": Columns,
});

export const ViewFile = type({
  "+": "reject",
  id: Id,
  "title?": Text,
  sources: Id.array(),
  "filter?": RootFilter,
  fields: Columns,
  "sort?": Sort,
  "group_by_first?": Flag,
  "sections?": Section.array().atLeastLength(1).atMostLength(20),
  "exclusive?": Flag,
  "hide_empty_sections?": Flag,
});

export type WrittenView = Partial<typeof ViewFile.infer>;
export type WrittenColumns = typeof Columns.infer;
export type WrittenSort = typeof Sort.infer;
