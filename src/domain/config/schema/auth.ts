import { DAY, MINUTE } from "../../duration.ts";
import { ROLES } from "../../roles.ts";
import { durationThat, EnvName, Flag, matching, textThat, type } from "./values.ts";

const IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}$/;

function isAddressRange(text: string): boolean {
  const [, address = "", bits = "0"] = /^([\da-f:.]+)(?:\/(\d{1,3}))?$/i.exec(text) ?? [];
  return IPV4.test(address) ? Number(bits) <= 32 : URL.canParse(`http://[${address}]`) && Number(bits) <= 128;
}

const Role = type.enumerated(...ROLES);
const Proxies = textThat("an IP address or a range, such as 10.0.0.5 or 10.0.0.0/24", isAddressRange).array();

const User = type({
  "+": "reject",
  name: matching(
    /^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$/,
    'up to 64 of A-Z, a-z, 0-9, ".", "_", "@" and "-", starting with a letter or digit',
  ),
  password_hash_env: EnvName,
  role: Role,
});

const ProxiedUser = type({
  "+": "reject",
  login: matching(/^[^\s,]{1,320}$/, "up to 320 characters without a space or comma"),
  role: Role,
});

export const Auth = type({
  "+": "reject",
  "mode?": "'none' | 'token' | 'password' | 'trusted_header'",
  "users?": User.array(),
  "session_ttl?": durationThat(" from 1m to 30d", (ms) => ms >= MINUTE && ms <= 30 * DAY),
  "trusted_proxies?": Proxies,
  "read_requires_login?": Flag,
  "trusted_header?": {
    "+": "reject",
    "header?": matching(/^[A-Za-z0-9-]{1,64}$/, "the name of an HTTP header"),
    "trusted_proxies?": Proxies,
    "proxy_secret_env?": EnvName,
    "users?": ProxiedUser.array(),
  },
});

export type WrittenAuth = typeof Auth.infer;
