import { hash, randomBytes, timingSafeEqual } from "node:crypto";

/** Too long to guess, so a fast hash is enough to store it. */
export const newSecret = () => randomBytes(24).toString("hex");

export const digest = (secret: string) => hash("sha256", secret);

export function isSameSecret(given: string, known: string): boolean {
  return timingSafeEqual(Buffer.from(digest(given)), Buffer.from(digest(known)));
}
