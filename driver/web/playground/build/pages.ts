// A page of docs/ as the playground shows it: links to shaders and the commands that it runs become
// buttons that open them in the editor.

import path from "node:path";
import { highlightCode } from "@lezer/highlight";
import { Marked, type Renderer, type Tokens } from "marked";
import type { Page } from "../content.ts";
import { GRAMMARS, highlighter } from "../editor/languages.ts";
import type { Language, Project } from "../state/project.ts";
import { projectOfCommand, projectOfFile, read } from "./projects.ts";

const LANGUAGES: Partial<Record<string, Language>> = { rust: "gpu", glsl: "glsl", spirv: "spvasm" };

const escape = (text: string) => text.replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);

function highlighted(text: string, language: Language | undefined): string {
  if (!language) return escape(text);
  let html = "";
  const put = (part: string, classes: string) =>
    (html += classes ? `<span class="${classes}">${escape(part)}</span>` : escape(part));
  highlightCode(text, GRAMMARS[language].parser.parse(text), highlighter, put, () => (html += "\n"));
  return html;
}

const listing = (html: string) => `<pre tabindex="0"><code>${html}</code></pre>`;

class PageWriter {
  readonly page: Page = { title: "", html: "", projects: [] };
  /** The pictures that the page shows, by their paths from `docs`. */
  readonly pictures: string[] = [];
  readonly #name: string;
  readonly #pages: string[];
  readonly #markdown: Marked;

  constructor(name: string, pages: string[]) {
    this.#name = name;
    this.#pages = pages;
    this.#markdown = new Marked();
    const inline = (tokens: Tokens.Generic[]) => this.#markdown.Parser.parseInline(tokens, this.#markdown.defaults);
    const renderer: Partial<Renderer> = {
      heading: (token) => this.#heading(token, inline(token.tokens)),
      link: (token) => this.#link(token.href, inline(token.tokens)),
      image: (token) => this.#image(token),
      code: (token) => this.#code(token),
    };
    this.#markdown.use({ renderer });
    this.page.html = this.#markdown
      .parse(read(`docs/${name}.md`), { async: false })
      .replaceAll("<table>", '<div class="pg-table" tabindex="0"><table>')
      .replaceAll("</table>", "</table></div>")
      .replaceAll("<th></th>", "<td></td>");
  }

  /** The path from the repository's root of what the page links to. */
  #resolve = (href: string) => path.posix.join("docs", path.posix.dirname(this.#name), href);

  #opener(project: Project, html: string, className = ""): string {
    return `<button type="button" class="${className}" data-project="${this.page.projects.push(project) - 1}">${html}</button>`;
  }

  /** The site's own name is the only heading of the first level. */
  #heading({ depth, text }: Tokens.Heading, html: string): string {
    if (depth === 1) this.page.title = text.replaceAll("`", "");
    const id = text
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
    return `<h${depth + 1} id="pg-at-${id}">${html}</h${depth + 1}>`;
  }

  /** A link to what the site lacks is left as its text. */
  #link(href: string, html: string): string {
    if (/^https?:/.test(href)) return `<a href="${escape(href)}" target="_blank" rel="noreferrer">${html}</a>`;
    const [file, heading] = href.split("#");
    const name = file === "" ? this.#name : this.#resolve(file).replace(/^docs\/(.*)\.md$/, "$1");
    if (this.#pages.includes(name)) {
      const lesson = name.startsWith("course/") ? ` data-lesson="${path.posix.basename(name)}"` : "";
      return `<a href="#read=${name}${heading ? `#${heading}` : ""}"${lesson}>${html}</a>`;
    }
    const project = projectOfFile(this.#resolve(file));
    return project ? this.#opener(project, html, "pg-link") : html;
  }

  #image({ href, text }: Tokens.Image): string {
    const picture = path.posix.relative("docs", this.#resolve(href));
    this.pictures.push(picture);
    return `<img src="pages/${picture}" alt="${escape(text)}" loading="lazy">`;
  }

  #code({ text, lang = "" }: Tokens.Code): string {
    const [language, file] = lang.split(" ");
    if (language === "console")
      return text
        .split(/\n(?=\$ )/)
        .map((run) => this.#command(run))
        .join("");
    // Offline, this command grades the exercise. Here the editor has a button for that.
    const exercise = /^gpuc test (\S*\/exercises\/\S+)$/.exec(text);
    const answer = exercise && projectOfFile(exercise[1]);
    if (answer) return `<p>${this.#opener(answer, "Open the exercise", "pg-primary")}</p>`;
    const code = listing(highlighted(text, LANGUAGES[language]));
    const project = file ? projectOfFile(file) : undefined;
    if (!project) return code;
    this.page.shader ??= this.page.projects.length;
    return `<figure><figcaption><code>${project.file}</code>${this.#opener(project, "Open")}</figcaption>${code}</figure>`;
  }

  #command(run: string): string {
    const [line, ...output] = run.split("\n");
    const project = projectOfCommand(line.slice(2));
    if (!project) return listing(escape(run));
    const caption = `<code>${escape(line.slice(2).replaceAll("examples/lessons/", ""))}</code>${this.#opener(project, "Try it")}`;
    const printed = output.length > 0 ? listing(escape(output.join("\n"))) : "";
    return `<figure class="pg-command"><figcaption>${caption}</figcaption>${printed}</figure>`;
  }
}

/** `name` is one of `pages`, which are paths from `docs` without `.md`. */
export function renderPage(name: string, pages: string[]): { page: Page; pictures: string[] } {
  return new PageWriter(name, pages);
}
