// Where a request comes from.
import { BlockList, isIP } from "node:net";
import { isLoopback } from "../../domain/api/address.ts";
import type { Visitor } from "../../domain/ports/access.ts";

export function header({ headers }: Visitor, name: string): string | undefined {
  const value = headers[name];
  return typeof value === "string" ? value : undefined;
}

/** A listener on `::` sees IPv4 peers in their mapped form. */
const plain = (address = "") => address.replace(/^::ffff:(?=\d+\.)/i, "");
const familyOf = (address: string) => (address.includes(":") ? "ipv6" : "ipv4");

/** From this machine, and not passed on by a proxy that runs on it. */
export function isLocal({ socket: { remoteAddress, localAddress }, headers }: Visitor): boolean {
  if (remoteAddress === undefined || headers["x-forwarded-for"] || headers.forwarded) return false;
  return remoteAddress === localAddress || isLoopback(plain(remoteAddress));
}

/** The reverse proxies whose headers are believed. */
export class Proxies {
  private readonly ranges = new BlockList();

  constructor(ranges: string[]) {
    for (const [address = "", bits] of ranges.map((range) => range.split("/"))) {
      if (bits === undefined) this.ranges.addAddress(address, familyOf(address));
      else this.ranges.addSubnet(address, Number(bits), familyOf(address));
    }
  }

  passedOn({ socket }: Visitor): boolean {
    return this.include(plain(socket.remoteAddress));
  }

  /** Each proxy appends its own peer, so anything before the first stranger may be made up. */
  addressOf(visitor: Visitor): string {
    let address = plain(visitor.socket.remoteAddress);
    for (const hop of header(visitor, "x-forwarded-for")?.split(",").reverse() ?? []) {
      if (!this.include(address) || !isIP(hop.trim())) break;
      address = plain(hop.trim());
    }
    return address;
  }

  usesHttps(visitor: Visitor): boolean {
    return /^https\b/i.test(header(visitor, "x-forwarded-proto") ?? "") && this.passedOn(visitor);
  }

  private include(address: string): boolean {
    return isIP(address) !== 0 && this.ranges.check(address, familyOf(address));
  }
}
