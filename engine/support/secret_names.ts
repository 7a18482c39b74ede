// Files whose names say that they hold keys or passwords.
import { baseName } from "./paths.ts";

const SECRET_FILE =
  /^(\.env(rc|\..*)?|.*\.(env|pem|key|p12|pfx)|\.(npmrc|netrc|pypirc|git-credentials)|pip\.conf|auth\.json|id_[a-z0-9]+|\.?(secrets?|credentials)(\..*)?)$/;

/** `run --save-define` keeps the old bytes of `.env` as `1-.env.old`. */
export function hasSecretName(path: string): boolean {
  return SECRET_FILE.test(baseName(path).replace(/^\d+-(.+)\.old$/, "$1"));
}
