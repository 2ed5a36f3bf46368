import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";

const COST = { N: 2 ** 15, r: 8, p: 3 };
const MAX_MEMORY = 256 * 1024 * 1024;
const FORMAT = /^scrypt:(\d{1,8}):(\d{1,2}):(\d{1,2}):([\w+/=-]{8,}):([\w+/=-]{22,})$/;

export interface PasswordHash {
  cost: typeof COST;
  salt: Buffer;
  key: Buffer;
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16);
  const key = await derive(password, salt, 32, COST);
  return ["scrypt", COST.N, COST.r, COST.p, salt.toString("base64url"), key.toString("base64url")].join(":");
}

export function parsePasswordHash(text = ""): PasswordHash | null {
  const [, n, r, p, salt, key] = FORMAT.exec(text.trim()) ?? [];
  if (!salt || !key) return null;
  const cost = { N: Number(n), r: Number(r), p: Number(p) };
  const workable = cost.N > 1 && Number.isInteger(Math.log2(cost.N)) && cost.N < 2 ** (16 * cost.r) && cost.p > 0;
  if (!workable || 128 * cost.N * cost.r > MAX_MEMORY) return null;
  return { cost, salt: Buffer.from(salt, "base64"), key: Buffer.from(key, "base64") };
}

/** Takes as long without a hash as with one, so the time does not tell which names exist. */
export async function isPassword(password: string, hash: PasswordHash | null): Promise<boolean> {
  const { cost, salt, key } = hash ?? { cost: COST, salt: randomBytes(16), key: randomBytes(32) };
  return timingSafeEqual(await derive(password, salt, key.length, cost), key) && hash !== null;
}

/** Runs in Node's thread pool. Keyboards differ in how they compose accents, hence the normal form. */
function derive(password: string, salt: Buffer, length: number, cost: typeof COST): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(password.normalize("NFC"), salt, length, { ...cost, maxmem: 2 * MAX_MEMORY }, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}
