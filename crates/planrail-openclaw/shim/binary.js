// Finds the planrail binary that belongs to this copy of the plugin.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const BINARY = join("bin", process.platform === "win32" ? "planrail.exe" : "planrail");

/**
 * `planrail install openclaw` puts the binary beside the shim; npm installs it as the platform's package.
 * The gateway runs each load of a plugin from a copy that it later deletes, so the path is good for this load only.
 * @returns {string}
 */
export function findBinary() {
  const own = join(import.meta.dirname, BINARY);
  if (existsSync(own)) return own;
  const platformPackage = `planrail-${process.platform}-${process.arch}`;
  try {
    return join(dirname(createRequire(import.meta.url).resolve(`${platformPackage}/package.json`)), BINARY);
  } catch (cause) {
    throw new Error(
      `the package ${platformPackage} is missing. Install planrail again with optional dependencies, or build it with cargo`,
      { cause },
    );
  }
}
