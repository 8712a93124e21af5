// Telling a look at a file from other shell commands, for a runtime that has no tool to read with.

const WORD = String.raw`(?:[\p{L}\p{N}_./:=,+@%*?~-]|'[^']*'|"[^"$\x60\\]*")+`;
const READER = String.raw`(?:(?:cat|ls|head|tail|wc|nl|pwd|grep|rg)(?: +${WORD})*|sed -n ['"]?\d+(?:,\d+)?p['"]?(?: +(?!['"]*-)${WORD})*)`;
const READERS = new RegExp(`^${READER}(?: *(?:\\||&&) *${READER})*$`, "u");

/**
 * Whether a shell command plainly does nothing but read. Two of ripgrep's options run a program.
 * @param {string} command
 */
export const onlyReads = (command) => READERS.test(command.trim()) && !/--pre|--hostname-bin/.test(command.replaceAll(/['"]/g, ""));
