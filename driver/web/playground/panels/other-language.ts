// What is offered when the editor's text is in another language than its file, as after pasting GLSL.

import type { App } from "../app.ts";
import { content } from "../content.ts";
import { button, byId, fill, h } from "../dom.ts";
import { type Language, languageOf, languageOfText, newProject } from "../state/project.ts";
import { showPane } from "./layout.ts";

/** For each language, its name, and the label and the extension of each way to open it. */
const OFFERS: Record<Language, [string, Record<string, string>]> = {
  glsl: ["GLSL", { "Open as compute": "comp", "Open as vertex": "vert", "Open as fragment": "frag" }],
  spvasm: ["SPIR-V assembly", { "Open as assembly": "spvasm" }],
  gpu: ["a .gpu shader", { "Open as .gpu": "gpu" }],
};

export function startOtherLanguage({ session, editor }: App): void {
  /** The last text in the file's own language. It comes back when the one pasted over it moves out. */
  let own: string | undefined;
  let offered: Language | undefined;

  function openAs(extension: string): void {
    const { source, page, subgroupSize } = session.project;
    if (own !== undefined) editor.replace(own);
    if (session.open({ project: newProject({ file: `shader.${extension}`, page, subgroupSize }) }))
      editor.replace(source);
    editor.view.focus();
  }

  function compare(): void {
    session.update({ glsl: session.project.source, view: "compare" });
    editor.replace(own ?? content.blank.source);
    showPane("results");
    byId("pg-compare-run").focus();
  }

  session.listen(({ opened, has }) => {
    if (!has("source")) return;
    const { source, file } = session.project;
    const language = languageOfText(source);
    if (opened) own = undefined;
    if (language === languageOf(file)) own = source;
    const other = language === languageOf(file) ? undefined : language;
    if (other === offered) return;
    offered = other;
    if (other === undefined) return fill(byId("pg-language"));
    const [name, ways] = OFFERS[other];
    fill(
      byId("pg-language"),
      h("b", {}, `This is ${name}.`),
      ...Object.entries(ways).map(([label, extension]) => button(label, () => openAs(extension))),
      other === "glsl" && button("Move to Compare", compare),
    );
  });
}
