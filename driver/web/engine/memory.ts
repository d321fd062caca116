// Files in memory. A folder exists wherever a file lies in it, or where one was made.
import { FOLDER } from "./api.ts";
import type { Files } from "./api.ts";
import { bytesOf, SystemError } from "./system.ts";
import type { Finished, Output, Status, System } from "./system.ts";

export type Starter = (command: string[], input: Uint8Array, system: System) => Finished;

function absolute(path: string): string {
  const names: string[] = [];
  for (const name of (path.startsWith("/") ? path : `${FOLDER}/${path}`).split("/")) {
    if (name === "..") names.pop();
    else if (name !== "" && name !== ".") names.push(name);
  }
  return `/${names.join("/")}`;
}

const parentOf = (path: string) => absolute(`${path}/..`);

export class MemorySystem implements System {
  readonly folder = FOLDER;
  readonly environment = {};
  private readonly files = new Map<string, Uint8Array>();
  private readonly folders = new Set(["/", FOLDER]);
  private readonly changed = new Set<string>();
  private readonly inodes = new Map<string, bigint>();
  private temporaries = 0;

  constructor(
    files: Files,
    private readonly starter: Starter,
  ) {
    for (const [name, contents] of Object.entries(files)) {
      const path = absolute(name);
      this.files.set(path, bytesOf(contents));
      for (let at = parentOf(path); !this.folders.has(at); at = parentOf(at)) this.folders.add(at);
    }
  }

  /** The files that were written, by their paths from the folder if they lie in it. */
  written(): Record<string, Uint8Array> {
    const shown = (path: string) => path.replace(new RegExp(`^${FOLDER}/`), "");
    const files = [...this.files].filter(([path]) => this.changed.has(path));
    return Object.fromEntries(files.map(([path, bytes]) => [shown(path), bytes]));
  }

  status(name: string): Status {
    const path = absolute(name);
    const kind = this.files.has(path) ? "file" : this.folders.has(path) ? "folder" : undefined;
    if (kind === undefined || name === "") throw new SystemError("ENOENT");
    const inode = this.inodes.get(path) ?? BigInt(this.inodes.size);
    this.inodes.set(path, inode);
    return { kind, identity: [0n, inode] };
  }

  list(name: string): string[] {
    if (this.status(name).kind !== "folder") throw new SystemError("ENOTDIR");
    return [...this.files.keys(), ...this.folders]
      .filter((path) => path !== "/" && parentOf(path) === absolute(name))
      .map((path) => path.slice(path.lastIndexOf("/") + 1));
  }

  makeFolder(name: string): void {
    const path = absolute(name);
    if (this.files.has(path) || this.folders.has(path)) throw new SystemError("EEXIST");
    if (!this.folders.has(parentOf(path))) throw new SystemError("ENOENT");
    this.folders.add(path);
  }

  readFile(name: string, limit: number): Uint8Array {
    const bytes = this.files.get(absolute(name));
    if (!bytes) throw new SystemError(this.folders.has(absolute(name)) ? "EISDIR" : "ENOENT");
    if (bytes.length > limit) throw new SystemError("EFBIG");
    return bytes;
  }

  fileBehind(name: string): string {
    return absolute(name);
  }

  writeFiles(files: Output[]): void {
    for (const { path } of files) {
      if (this.folders.has(absolute(path))) throw new SystemError("EISDIR", path);
      if (!this.folders.has(parentOf(path))) throw new SystemError("ENOENT", path);
    }
    for (const { path, bytes } of files) {
      this.files.set(absolute(path), bytes);
      this.changed.add(absolute(path));
    }
  }

  temporaryFile(): string {
    const path = `/temporary-${this.temporaries++}`;
    this.files.set(path, new Uint8Array());
    return path;
  }

  removeTemporary(path: string): void {
    this.files.delete(path);
  }

  start(command: string[], input: Uint8Array): Finished {
    return this.starter(command, input, this);
  }
}
