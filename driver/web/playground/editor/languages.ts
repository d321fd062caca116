// The grammars that colour the editors, and the course's code when the site is built.

import { rustLanguage } from "@codemirror/lang-rust";
import { type Language as Grammar, StreamLanguage, type StringStream } from "@codemirror/language";
import { clike } from "@codemirror/legacy-modes/mode/clike";
import { tagHighlighter, tags } from "@lezer/highlight";
import type { Language } from "../state/project.ts";

const assembly = StreamLanguage.define({
  languageData: { commentTokens: { line: ";" } },
  token(stream) {
    if (stream.match(/;.*/)) return "comment";
    if (stream.match(/"(\\.|[^"])*"?/)) return "string";
    if (stream.match(/%[\w.]+/)) return "typeName";
    if (stream.match(/Op\w+/)) return "keyword";
    if (stream.match(/-?\d[\w.]*/)) return "number";
    if (!stream.match(/\w+/)) stream.next();
    return null;
  },
});

const words = (list: string) => Object.fromEntries(list.split(" ").map((word) => [word, true]));

/** CodeMirror's own mode for shaders knows only the GLSL of WebGL 1. */
const glsl = clike({
  name: "glsl",
  keywords: words(
    "break buffer case centroid coherent const continue default discard do else flat for if in inout invariant layout " +
      "noperspective out precise readonly restrict return shared struct switch uniform volatile while writeonly",
  ),
  blockKeywords: words("do else for if struct switch while"),
  types: (word: string) =>
    /^(void|bool|u?int|float|double|[bdiu]?vec[234]|d?mat[234](x[234])?|[iu]?(sampler|image|texture)([123]D|Cube)\w*)$/.test(
      word,
    ),
  atoms: words("true false"),
  hooks: {
    "#": (stream: StringStream) => {
      stream.skipToEnd();
      return "meta";
    },
  },
});

export const GRAMMARS: Record<Language, Grammar> = {
  gpu: rustLanguage,
  glsl: StreamLanguage.define(glsl),
  spvasm: assembly,
};

export const highlighter = tagHighlighter([
  { tag: tags.comment, class: "tok-comment" },
  { tag: tags.keyword, class: "tok-keyword" },
  { tag: [tags.number, tags.bool, tags.atom, tags.string], class: "tok-literal" },
  { tag: tags.typeName, class: "tok-type" },
  { tag: [tags.meta, tags.macroName], class: "tok-meta" },
  { tag: [tags.function(tags.variableName), tags.standard(tags.variableName)], class: "tok-call" },
]);
