// Answers what host/system/ask.h asks. Arguments and answers are lists of strings of bytes.
import type { Descriptors } from "./descriptors.ts";
import { textOf } from "./system.ts";
import type { Output } from "./system.ts";

export type Part = string | Uint8Array;

/** A request that answers yes or no has one part for yes. */
const flag = (holds: boolean): Part[] => (holds ? [""] : []);

function outputsIn(parts: Uint8Array[]): Output[] {
  return parts.flatMap((part, i) => (i % 2 ? [] : [{ path: textOf(part), bytes: parts[i + 1] }]));
}

/** `given` is what the entry point was called with. */
export function answer(name: string, parts: Uint8Array[], files: Descriptors, given: Part[]): Part[] {
  const { system, streams } = files;
  const text = (i: number) => textOf(parts[i]);
  switch (name) {
    case "given":
      return given;
    case "folder":
      return [system.folder];
    case "status": {
      const { kind, identity } = system.status(text(0));
      return [kind, ...identity.map((number) => String(BigInt.asUintN(64, number)))];
    }
    case "list":
      return system.list(text(0));
    case "makeFolder":
      system.makeFolder(text(0));
      return [];
    case "open":
      return [String(files.open(text(0)))];
    case "create":
      return [String(files.create(text(0)))];
    case "readFile":
      return [files.readFile(text(0), Number(text(1)))];
    case "fileBehind": {
      const file = files.fileBehind(text(0));
      return file === undefined ? [] : [file];
    }
    case "writeFiles":
      files.writeFiles(outputsIn(parts));
      return [];
    case "temporaryFile":
      return [system.temporaryFile()];
    case "removeTemporary":
      system.removeTemporary(text(0));
      return [];
    case "hasNoReader":
      return flag(files.hasNoReader);
    case "isTerminal":
      return flag(streams.isTerminal(Number(text(0))));
    case "start": {
      const { status, stdout, stderr } = system.start(parts.slice(1).map(textOf), parts[0]);
      return [String(status), stdout, stderr];
    }
    default:
      throw new Error(`there is no request \`${name}\``);
  }
}
