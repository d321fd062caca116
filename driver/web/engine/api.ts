// The contract between gpuc's WebAssembly and whatever shows its results. An engine is the `gpuc`
// program itself on files in memory, so its users need none of the compiler's logic.

/** The contents of files, by their paths from the folder. Text is stored as UTF-8. */
export type Files = Record<string, string | Uint8Array>;

export interface RunResult {
  /** The program's exit status. A crash is 70, with a message in `stderr`. */
  status: number;
  stdout: string;
  stderr: string;
  /** The files that the command wrote. */
  files: Record<string, Uint8Array>;
}

/** The folder in which commands run. The language server knows `a.gpu` as `file:///work/a.gpu`. */
export const FOLDER = "/work";

/** Each call blocks its thread while gpuc works, so a page keeps its engine in a worker. */
export interface Engine {
  /**
   * Runs `gpuc ARGS` in a folder that holds `files`. It loads glslang, Graphviz or the optimiser if
   * the command needs one, and rejects only if that fails.
   */
  run(args: string[], files: Files): Promise<RunResult>;
  /**
   * Gives the language server one JSON-RPC message, and returns those that it sends in answer. The
   * server sees only the documents that were opened. If it crashes, the call rejects, and the next
   * one meets a new server.
   */
  lsp(message: string): Promise<string[]>;
}
