// The dialogs of the top bar: examples, saved work, a link, and downloads.

import type { App } from "../app.ts";
import { build, explain, glslFileOf, isCompiled } from "../compiler/commands.ts";
import type { Command } from "../compiler/compiler.ts";
import { content } from "../content.ts";
import { button, byId, fill, h, messageOf } from "../dom.ts";
import { writeLink } from "../state/link.ts";
import {
  MOST_BYTES,
  MOST_TITLE_LENGTH,
  type Project,
  baseName,
  isShaderFile,
  newProject,
  stemOf,
} from "../state/project.ts";
import { type Draft, type Work, namesOf } from "../state/saved.ts";
import { showPane } from "./layout.ts";
import { terminal, verdict } from "./report.ts";

type Children = (HTMLElement | false)[];

const dialog = () => byId("pg-dialog", HTMLDialogElement);

function showDialog(title: string, ...children: Children): void {
  byId("pg-dialog-title").textContent = title;
  fill(byId("pg-dialog-body"), ...children);
  dialog().showModal();
  byId("pg-dialog-body").querySelector<HTMLElement>("button, input")?.focus();
}

function card(title: string, about: string, onclick: () => void): HTMLElement {
  return h(
    "button",
    { type: "button", className: "pg-card", onclick },
    h("b", {}, title),
    h("span", { className: "pg-soft" }, about),
  );
}

const cards = (...children: Children) => h("div", { className: "pg-cards" }, ...children);

/** The page beside the editor stays as it is. */
function open({ session }: App, draft: Draft): void {
  dialog().close();
  if (session.open({ ...draft, project: { ...draft.project, page: session.project.page } })) showPane("code");
}

function showExamples(app: App): void {
  const examples = [
    { project: content.welcome, about: "lanes that part and meet again: the shader of the first visit" },
    ...content.examples,
  ];
  showDialog(
    "Examples",
    h("p", { className: "pg-soft" }, "What you have changed stays in My work."),
    cards(...examples.map(({ project, about }) => card(project.title, about, () => open(app, { project })))),
  );
}

function textOf(bytes: ArrayBuffer): string | undefined {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    // UTF-16 with no byte order mark can pass for UTF-8.
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

async function readShader(file: File): Promise<Project> {
  const stem = stemOf(file.name);
  const extension = file.name.slice(stem.length).toLowerCase();
  const name = [stem + extension, `shader${extension}`].find(isShaderFile);
  if (name === undefined) throw new Error(`${file.name} is no .gpu, .rs, .spvasm, .comp, .vert or .frag file.`);
  if (file.size > MOST_BYTES) throw new Error(`${file.name} is larger than ${MOST_BYTES / 1e6} MB.`);
  const source = textOf(await file.arrayBuffer())?.replace(/\r\n?/g, "\n");
  if (source === undefined) throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8, and open it again.`);
  return newProject({ title: stem.slice(0, MOST_TITLE_LENGTH) || file.name, file: name, source });
}

function workRow(app: App, work: Work, name: string): HTMLElement {
  const { project, time, slot } = work;
  const isOpen = slot.id === app.session.draft.slot?.id;
  const when = new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
  const row = h("li");
  const showKept = () => {
    const remove = h("button", { type: "button", "aria-label": `Delete ${name}`, onclick: showDeleted }, "Delete");
    fill(
      row,
      card(name, `${baseName(project.file)}, ${when}${isOpen ? ", open now" : ""}`, () => open(app, work)),
      remove,
    );
  };
  const showDeleted = () => {
    app.saved.remove(work);
    if (isOpen) app.session.forgetSlot();
    const undo = button("Undo", () => {
      app.saved.restore(work);
      if (isOpen) app.session.open({ ...app.session.draft, slot });
      showKept();
      row.querySelector("button")?.focus();
    });
    fill(row, h("span", { className: "pg-soft pg-grow" }, `“${name}” is deleted.`), undo);
    undo.focus();
  };
  showKept();
  return row;
}

function showWork(app: App): void {
  const trouble = h("div", { role: "alert" });
  const chooser = h("input", { type: "file", accept: ".gpu,.rs,.spvasm,.comp,.vert,.frag", hidden: true });
  chooser.onchange = () => {
    for (const file of chooser.files ?? []) {
      readShader(file).then(
        (project) => open(app, { project }),
        (error: unknown) => fill(trouble, verdict("bad", messageOf(error))),
      );
    }
    // A file that was refused can then be mended, and chosen again.
    chooser.value = "";
  };
  const name = h("input", { value: app.session.project.title, maxLength: MOST_TITLE_LENGTH });
  const list = h("ul", { className: "pg-works" });
  const showList = () => {
    const works = app.saved.list();
    fill(list, ...namesOf(works).map((each, at) => workRow(app, works[at], each)));
  };
  name.oninput = () => {
    app.session.update({ title: name.value.trim() || "Untitled" });
    showList();
  };
  showList();
  showDialog(
    "My work",
    h(
      "p",
      { className: "pg-row" },
      button("New shader", () => open(app, { project: content.blank }), "pg-primary"),
      button("New GLSL shader", () => open(app, { project: content.blankGlsl })),
      button("Open a file…", () => chooser.click()),
      chooser,
    ),
    trouble,
    h("label", { className: "pg-row" }, "Name of the open shader", name),
    h("p", { className: "pg-soft" }, "Whatever you change is saved here as you type, in this browser only."),
    list,
  );
}

async function showLink({ session }: App): Promise<void> {
  let link: string;
  try {
    link = new URL(await writeLink(session.project), location.href).href;
  } catch (error) {
    return showDialog("Share", verdict("bad", `No link can be made. ${messageOf(error)} Download the source instead.`));
  }
  const field = h("input", {
    id: "pg-link",
    value: link,
    readOnly: true,
    "aria-label": "Link",
    onfocus: () => field.select(),
  });
  const status = h("p", { role: "status", className: "pg-soft" });
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(link);
      status.textContent = "The link is copied.";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      field.focus();
      status.textContent = "The link is selected: copy it with Ctrl+C.";
    }
  };
  showDialog(
    "Share",
    h(
      "p",
      {},
      "This link holds the shader, its GLSL, the inputs and the step that you are looking at. Nothing is uploaded.",
    ),
    h(
      "p",
      { className: "pg-row" },
      field,
      button("Copy", () => void copy(), "pg-primary"),
    ),
    status,
  );
}

function saveFile(name: string, data: BlobPart): void {
  const href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function showDownloads({ analysis, quick }: App): void {
  const { subject } = analysis;
  const { project } = subject;
  const status = h("div", { role: "status" });
  const written = (extension: string, about: string, command: (name: string) => Command) => {
    const name = `${stemOf(project.file)}.${extension}`;
    const write = async () => {
      fill(status, "Compiling…");
      const result = await quick.run(command(name));
      if (result.status !== 0)
        return fill(status, verdict("bad", `${name} could not be made.`), terminal(result.stderr));
      saveFile(name, result.files[name] as Uint8Array<ArrayBuffer>);
      fill(status);
    };
    return card(
      name,
      about,
      () => void write().catch((error: unknown) => fill(status, verdict("bad", messageOf(error)))),
    );
  };
  const text = (name: string, about: string, data: string) => card(name, about, () => saveFile(name, data));
  showDialog(
    "Download",
    cards(
      isCompiled(project) && written("spv", "the SPIR-V module, for Vulkan", (name) => build(project, "spv", name)),
      isCompiled(project) && written("spvasm", "the module as text", (name) => build(project, "spvasm", name)),
      text(baseName(project.file), "the source", project.source),
      project.glsl !== "" && text(glslFileOf(subject), "the GLSL of the second editor", project.glsl),
      written("html", "the views, as a page that works offline", (name) => explain(subject, ["-o", name])),
    ),
    status,
  );
}

export function startDialogs(app: App): void {
  byId("pg-examples-open").onclick = () => showExamples(app);
  byId("pg-work-open").onclick = () => showWork(app);
  byId("pg-share-open").onclick = () => void showLink(app);
  byId("pg-download-open").onclick = () => showDownloads(app);
  byId("pg-dialog-close").onclick = () => dialog().close();
}
