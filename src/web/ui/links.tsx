import { ArrowUpRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { pages } from "../data/pages.ts";
import { shortId } from "./format.ts";

export const isWebAddress = (href: string | null | undefined): href is string => /^https?:\/\//i.test(href ?? "");

/** For addresses from items and workers. Anything but http and https stays text. */
export function OutsideLink({ href, children }: { href?: string | null; children: ComponentChildren }) {
  if (!isWebAddress(href)) return <>{children}</>;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {children}
      <ArrowUpRight size={13} />
    </a>
  );
}

export function RunLink({ id }: { id: string }) {
  return (
    <a class="mono" href={pages.run(id)}>
      {shortId(id)}
    </a>
  );
}

export function ItemLink({ itemKey, title }: { itemKey: string; title?: string | null }) {
  return (
    <a href={pages.item(itemKey)}>
      {title ? (
        <>
          <bdi>{title}</bdi> <span class="key">{itemKey}</span>
        </>
      ) : (
        itemKey
      )}
    </a>
  );
}

export function WorkflowLink({ id, name = id }: { id: string; name?: string }) {
  return <a href={pages.workflow(id)}>{name}</a>;
}
