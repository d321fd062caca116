// A CodeMirror editor, as both the shader and its GLSL twin have one.

import { acceptCompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, drawSelection, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import type { Language } from "../state/project.ts";
import { GRAMMARS, highlighter } from "./languages.ts";

/** Lines are counted from 1. */
const markLines = StateEffect.define<number[]>();
const MARK = Decoration.line({ class: "cm-current-step" });

const markedLines = StateField.define({
  create: () => Decoration.none,
  update(marks, { changes, effects, newDoc }) {
    const lines = effects.find((effect) => effect.is(markLines))?.value;
    return lines
      ? Decoration.set(
          lines.map((line) => MARK.range(newDoc.line(line).from)),
          true,
        )
      : marks.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** A line that wraps goes on to the right of where it began, so the nesting stays readable. */
const hangingIndents = EditorView.decorations.of((view) => {
  const marks = [];
  for (let at = view.viewport.from; at <= view.viewport.to;) {
    const line = view.state.doc.lineAt(at);
    const hang = Math.min(line.text.search(/[^ ]|$/), 24) + 2;
    marks.push(Decoration.line({ attributes: { style: `--hang: ${hang}ch` } }).range(line.from));
    at = line.to + 1;
  }
  return Decoration.set(marks);
});

export class Editor {
  readonly view: EditorView;
  onCursor: (line: number) => void = () => undefined;
  readonly #common: Extension;

  constructor(parent: HTMLElement, label: string, onChange: (text: string) => void) {
    this.view = new EditorView({ parent });
    this.#common = [
      lineNumbers(),
      highlightSpecialChars(),
      history(),
      drawSelection(),
      indentOnInput(),
      indentUnit.of("    "),
      bracketMatching(),
      closeBrackets(),
      syntaxHighlighting(highlighter),
      markedLines,
      hangingIndents,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label, "aria-describedby": "editor-keys", tabindex: "0" }),
      EditorView.updateListener.of((update) => {
        const { doc, selection } = update.state;
        if (update.docChanged) onChange(doc.toString());
        if (update.selectionSet) this.onCursor(doc.lineAt(selection.main.head).number);
      }),
      keymap.of([
        // The page acts on this key, and CodeMirror would also add a line.
        { key: "Mod-Enter", run: () => true },
        { key: "Tab", run: acceptCompletion },
        ...closeBracketsKeymap,
        ...defaultKeymap,
        ...searchKeymap,
        ...historyKeymap,
        indentWithTab,
      ]),
    ];
  }

  /** Shows another text, with a history of its own. */
  open(text: string, language: Language, more: Extension = []): void {
    this.view.setState(EditorState.create({ doc: text, extensions: [this.#common, GRAMMARS[language], more] }));
    this.view.scrollDOM.scrollTo(0, 0);
  }

  /** Changes all of the text, as an edit that can be undone. */
  replace(insert: string): void {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert } });
  }

  /** Lights the lines at which the views stand. `reveals` also scrolls to them. */
  mark(lines: number[], reveals: boolean): void {
    const { doc } = this.view.state;
    const present = lines.filter((line) => line >= 1 && line <= doc.lines);
    const effects: StateEffect<unknown>[] = [markLines.of(present)];
    if (present.length > 0 && reveals) {
      effects.push(EditorView.scrollIntoView(doc.line(present[0]).from, { y: "nearest", yMargin: 40 }));
    }
    this.view.dispatch({ effects });
  }

  select(from: number, to: number): void {
    this.view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.view.focus();
  }
}
