// Fetching real packages into a gateway's home.
import { execFileSync } from "node:child_process";

/** The rig is offline. A command that fetches a package gets the caller's own npm settings. */
export function npmOfCaller() {
  const setting = (name) => [`npm_config_${name}`, execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim()];
  const network = Object.entries(process.env).filter(([name]) => /_proxy$|^NODE_EXTRA_CA_CERTS$/i.test(name));
  return { ...Object.fromEntries([...network, ...["registry", "cache", "userconfig"].map(setting)]), npm_config_offline: "false" };
}

/** The gateway lets a channel plugin keep its queue only when it was installed from a registry. */
export const installPlugin = (gateway, name, version) =>
  gateway.run("openclaw", ["plugins", "install", `npm:@openclaw/${name}@${version}`, "--force", "--accept-capabilities"], npmOfCaller());
