// What the parts of the page share. main.ts makes one, and hands it to each.

import type { Compiler } from "./compiler/compiler.ts";
import type { Analysis } from "./compiler/analysis.ts";
import type { Editor } from "./editor/editor.ts";
import type { Saved } from "./state/saved.ts";
import type { Session } from "./state/session.ts";

export interface App {
  session: Session;
  saved: Saved;
  editor: Editor;
  analysis: Analysis;
  /** It serves the editor and the views, and compiles downloads. */
  quick: Compiler;
  /** It runs what may take long, so that the editor and the views need not wait for that. */
  patient: Compiler;
}
