// Node names an error, C numbers it, and gpuc's messages describe it in the words of glibc.
import { codeOf, SystemError } from "./system.ts";

const KNOWN: Record<string, [number, string] | undefined> = {
  EACCES: [2, "Permission denied"],
  EBADF: [8, "Bad file descriptor"],
  EBUSY: [10, "Device or resource busy"],
  EDQUOT: [19, "Disk quota exceeded"],
  EEXIST: [20, "File exists"],
  EFBIG: [22, "File too large"],
  EINVAL: [28, "Invalid argument"],
  EISDIR: [31, "Is a directory"],
  ELOOP: [32, "Too many levels of symbolic links"],
  ENAMETOOLONG: [37, "File name too long"],
  ENOENT: [44, "No such file or directory"],
  ENOSPC: [51, "No space left on device"],
  ENOTDIR: [54, "Not a directory"],
  EPERM: [63, "Operation not permitted"],
  EPIPE: [64, "Broken pipe"],
  EROFS: [69, "Read-only file system"],
};
const EIO = 29;

/** Anything but a failure of the system is thrown again. */
export function describe(error: unknown): { errno: number; text: string; subject: string } {
  const code = codeOf(error);
  if (code === undefined) throw error;
  const [errno, text] = KNOWN[code] ?? [EIO, code];
  return { errno, text, subject: error instanceof SystemError ? error.subject : "" };
}
