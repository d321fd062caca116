// Writes the playground's static files, all but the WebAssembly that goes in their folder `engine`.

import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import type { Content, Lesson } from "../content.ts";
import { type Project, newProject } from "../state/project.ts";
import { examples, linkedRows } from "./examples.ts";
import { renderPage } from "./pages.ts";
import { ROOT, projectOfFile, read } from "./projects.ts";

const HERE = "driver/web/playground";

function filesIn(folder: string, extension: string): string[] {
  const names = readdirSync(path.join(ROOT, folder), { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => name.endsWith(extension))
    .map((name) => name.replaceAll(path.sep, "/"))
    .sort();
}

function ownShader(name: string, title: string): Project {
  const project = projectOfFile(`${HERE}/shaders/${name}.gpu`);
  if (!project) throw new Error(`${HERE}/shaders/${name}.gpu is missing`);
  return { ...project, title, file: "shader.gpu" };
}

/** It returns the title of each page. */
function writePages(site: string, names: string[]): Map<string, string> {
  const titles = new Map<string, string>();
  for (const name of names) {
    const { page, pictures } = renderPage(name, names);
    const file = path.join(site, "pages", `${name}.json`);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, JSON.stringify(page));
    for (const picture of pictures) cpSync(path.join(ROOT, "docs", picture), path.join(site, "pages", picture));
    titles.set(name, page.title);
  }
  return titles;
}

export async function buildSite(site: string): Promise<void> {
  const pages = filesIn("docs", ".md").map((file) => file.replace(/\.md$/, ""));
  const titles = writePages(site, pages);
  const lessons = linkedRows("docs/course/README.md").map(({ href, text }): Lesson => {
    const id = href.replace(/\.md$/, "");
    return {
      id,
      title: titles.get(`course/${id}`) ?? text,
      exercise: projectOfFile(`examples/lessons/exercises/${id}.gpu`),
    };
  });
  const checks = filesIn("examples/lessons/checks", ".gpu").map((name) => `checks/${name}`);
  const content: Content = {
    welcome: ownShader("welcome", "Counting peers"),
    blank: ownShader("blank", "Untitled"),
    blankGlsl: newProject({
      file: "shader.comp",
      source: read(`${HERE}/shaders/blank.comp`),
      inputs: { "--buffer 0:0": "u32:3,1,2,1,3,4,1,2" },
    }),
    examples: examples(),
    lessons,
    pages,
    checks: Object.fromEntries(checks.map((file) => [file, read(`examples/lessons/${file}`)])),
  };
  for (const file of ["index.html", "icon.svg"]) cpSync(path.join(ROOT, HERE, file), path.join(site, file));
  await build({
    absWorkingDir: path.join(ROOT, HERE),
    entryPoints: { main: "main.ts", worker: "compiler/worker.ts", style: "styles/style.css" },
    outdir: site,
    define: { GPUC_CONTENT: JSON.stringify(content) },
    bundle: true,
    format: "esm",
    minify: true,
    logLevel: "warning",
  });
}
