// gpuc's paths are POSIX ones. On Windows it sees `C:\a\b` as `C:/a/b` on its command line, and as
// `/c:/a/b` where a path must be absolute, which is also how an editor's URIs spell it.

export interface Paths {
  /** An argument or a relative path, as gpuc should see it. */
  argument(text: string): string;
  absolute(path: string): string;
  /** The system's name for one of gpuc's paths. */
  native(path: string): string;
}

const same = (path: string) => path;
const forward = (text: string) => text.replaceAll("\\", "/");

export const POSIX: Paths = { argument: same, absolute: same, native: same };

export const WINDOWS: Paths = {
  argument: forward,
  absolute: (path) => forward(path).replace(/^[a-z]:/i, (drive) => `/${drive.toLowerCase()}`),
  // gpuc takes `C:/a` for a relative path, and may have put a folder before it.
  native: (path) =>
    path
      .replace(/^.*\/([a-z]:)(?:\/|$)/i, "$1/")
      .replace(/^nul$/i, "//./nul")
      .replaceAll("/", "\\"),
};

export const PATHS = process.platform === "win32" ? WINDOWS : POSIX;
