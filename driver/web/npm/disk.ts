// The real files and programs of any system that Node runs on.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { about, codeOf, readAll, SystemError } from "../engine/system.ts";
import type { Finished, Output, Status, System } from "../engine/system.ts";
import { PATHS } from "./paths.ts";
import { startBundled, startProgram } from "./programs.ts";

const MOST_LINKS = 40;

/** The real path of a folder, of which the last parts need not exist yet. */
function realFolder(folder: string): string {
  try {
    return fs.realpathSync.native(folder);
  } catch (error) {
    const parent = path.dirname(folder);
    if (!["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "") || parent === folder) throw error;
    return path.join(realFolder(parent), path.basename(folder));
  }
}

/** Where a name's symbolic links lead, unless that is a pipe or a device. */
function destinationOf(name: string): string | undefined {
  if (name === os.devNull) return undefined;
  const found = fs.statSync(name, { throwIfNoEntry: false });
  if (found && !found.isFile() && !found.isDirectory()) return undefined;
  for (let at = name, links = 0; links < MOST_LINKS; links++) {
    const folder = realFolder(path.dirname(at));
    at = path.join(folder, path.basename(at));
    if (!fs.lstatSync(at, { throwIfNoEntry: false })?.isSymbolicLink()) return at;
    at = path.resolve(folder, fs.readlinkSync(at));
  }
  throw new SystemError("ELOOP");
}

/** Writes the bytes to `temporary`, with the mode of the file that it will replace. */
function prepare(temporary: string, target: string, bytes: Uint8Array): void {
  const earlier = fs.statSync(target, { throwIfNoEntry: false });
  if (earlier?.isDirectory()) throw new SystemError("EISDIR");
  if (earlier) fs.accessSync(target, fs.constants.W_OK);
  fs.writeFileSync(temporary, bytes, { flag: "wx", mode: earlier ? 0o600 : 0o666 });
  if (earlier) fs.chmodSync(temporary, earlier.mode & 0o777);
}

function environment(): System["environment"] {
  const cache = process.env.XDG_CACHE_HOME ?? process.env.LOCALAPPDATA;
  const HOME = PATHS.absolute(os.homedir());
  return { ...process.env, HOME, XDG_CACHE_HOME: cache && PATHS.absolute(cache) };
}

export class DiskSystem implements System {
  readonly folder = PATHS.absolute(process.cwd());
  readonly environment = environment();

  status(name: string): Status {
    const found = fs.statSync(PATHS.native(name), { bigint: true });
    const kind = found.isFile() ? "file" : found.isDirectory() ? "folder" : "other";
    return { kind, identity: [found.dev, found.ino] };
  }

  list(name: string): string[] {
    return fs.readdirSync(PATHS.native(name));
  }

  makeFolder(name: string): void {
    fs.mkdirSync(PATHS.native(name));
  }

  readFile(name: string, limit: number): Uint8Array {
    const file = fs.openSync(PATHS.native(name), "r");
    try {
      if (fs.fstatSync(file).size > limit) throw new SystemError("EFBIG");
      return readAll((buffer) => fs.readSync(file, buffer), limit);
    } finally {
      fs.closeSync(file);
    }
  }

  fileBehind(name: string): string | undefined {
    const file = destinationOf(PATHS.native(name));
    return file && PATHS.absolute(file);
  }

  writeFiles(files: Output[]): void {
    const waiting: { name: string; temporary: string; target: string }[] = [];
    try {
      for (const { path: name, bytes } of files) {
        about(name, () => {
          const target = destinationOf(PATHS.native(name));
          if (target === undefined) return fs.writeFileSync(PATHS.native(name), bytes);
          const temporary = path.join(path.dirname(target), `.gpuc-${randomUUID()}`);
          waiting.push({ name, temporary, target });
          prepare(temporary, target, bytes);
        });
      }
      for (const { name, temporary, target } of waiting) {
        about(name, () => fs.renameSync(temporary, target));
      }
    } finally {
      for (const { temporary } of waiting) if (fs.existsSync(temporary)) fs.rmSync(temporary);
    }
  }

  temporaryFile(): string {
    const file = path.join(os.tmpdir(), `gpuc-${randomUUID()}`);
    about(file, () => fs.writeFileSync(file, "", { flag: "wx", mode: 0o600 }));
    return PATHS.argument(file);
  }

  removeTemporary(name: string): void {
    fs.rmSync(PATHS.native(name), { force: true });
  }

  start(command: string[], input: Uint8Array): Finished {
    return startBundled(command, input, this) ?? startProgram(command, input);
  }
}
