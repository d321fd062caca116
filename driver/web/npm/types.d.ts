// What the npm package exports.

/** Each option but `files` stands for a flag of `gpuc build`, and has its default. */
export interface CompileOptions {
  /** The shader's files by their paths. With these, nothing is read from disk. */
  files?: Record<string, string | Uint8Array>;
  targetEnv?: "vulkan1.1" | "vulkan1.2" | "vulkan1.3" | "vulkan1.4";
  reconvergence?: "auto" | "maximal" | "portable";
  /** Keeps only this entry point. */
  entry?: string;
  optimize?: boolean;
  debugInfo?: boolean;
  noValidate?: boolean;
  denyWarnings?: boolean;
  unchecked?: boolean;
  fastMath?: boolean;
  /** The codes of warnings to silence. */
  allow?: string[];
  features?: string[];
  noDefaultFeatures?: boolean;
  /** Each is `NAME=PATH`. */
  extern?: string[];
  /** Each is `NAME` or `NAME=VALUE`. */
  cfg?: string[];
  /** Each is `NAME=VALUE`, as after `-D`. */
  define?: string[];
}

/** Lines and columns count characters from 1, and the end is the place just after the text. */
export interface Place {
  file: string;
  line: number;
  column: number;
  end_line: number;
  end_column: number;
}

/** It is one line of `--message-format json`. */
export interface Diagnostic extends Place {
  severity: "error" | "warning";
  /** A name such as `"syntax_error"`, which never changes. */
  code: string;
  message: string;
  labels: (Place & { message: string; primary: boolean })[];
  notes: string[];
  help: string[];
  /** All of it as the command line prints it. */
  rendered: string;
}

export interface Binding {
  name: string;
  type: string;
  set: number;
  binding: number;
  descriptor_type: string;
  count: number | null;
  [field: string]: unknown;
}

export interface EntryPoint {
  name: string;
  stage: string;
  bindings: Binding[];
  [field: string]: unknown;
}

/** It is the JSON of `--emit reflect`, whose other fields docs/reflection.md describes. */
export interface Reflection {
  target_env: string;
  features: string[];
  extensions: string[];
  limits: Record<string, number>;
  entry_points: EntryPoint[];
  [field: string]: unknown;
}

export type CompileResult =
  | { ok: true; spirv: Uint32Array; reflection: Reflection; diagnostics: Diagnostic[] }
  | { ok: false; diagnostics: Diagnostic[] };

/**
 * Compiles the shader or crate at a path or a `file:` URL, on another thread. A fault of the shader, or
 * a missing file, is a diagnostic. The promise rejects only for a wrong argument or a bug in gpuc.
 */
export declare function compile(path: string | URL, options?: CompileOptions): Promise<CompileResult>;
