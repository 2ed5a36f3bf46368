import { SourceError } from "../../domain/errors.ts";
import type { Checkouts } from "../../domain/ports/checkouts.ts";
import { settingsAsEnv } from "./git.ts";

export const tokenHelpers: Checkouts["tokenHelpers"] = (variable, remoteUrl) => {
  if (!/^[A-Za-z_]\w*$/.test(variable)) {
    throw new SourceError("invalid", `${JSON.stringify(variable)} is not the name of a variable.`);
  }
  const { origin, host } = new URL(remoteUrl);
  const readToken = `token=$(cat "$${variable}_FILE")`;
  const answer = `printf 'username=x-access-token\\npassword=%s\\n' "$token"`;
  // gh sends GH_TOKEN to github.com and ghe.com, and the other to any other host.
  const ghVariable = /^github\.com$|\.ghe\.com$/.test(host) ? "GH_TOKEN" : "GH_ENTERPRISE_TOKEN";
  const gh = `#!/bin/sh
${readToken} || exit 1
export ${ghVariable}="$token"
set -f
IFS=:
for dir in $PATH; do
  if [ -f "$dir/gh" ] && [ -x "$dir/gh" ] && ! [ "$dir/gh" -ef "$0" ]; then exec "$dir/gh" "$@"; fi
done
echo "gh: not found. Install the GitHub CLI where this worker runs." >&2
exit 127
`;
  const helper = `credential.${origin}.helper`;
  return {
    files: { "bin/gh": gh },
    env: {
      ...settingsAsEnv([
        // An empty value drops the user's own helpers, which would answer first and would store the token.
        [helper, ""],
        [helper, `!f() { [ "$1" = get ] || return 0; ${readToken} && ${answer}; }; f`],
      ]),
      GIT_TERMINAL_PROMPT: "0",
      GH_HOST: host,
    },
  };
};
