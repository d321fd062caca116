// Links and saved work, without a browser. The files in samples/ are of format 1 as it was released:
// never write them anew, as they stand for what users have kept.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { deflateSync } from "node:zlib";
import { LINK_PREFIX, readLink, writeLink } from "../../driver/web/playground/state/link.ts";
import { type Project, newProject } from "../../driver/web/playground/state/project.ts";
import { Saved, type Store, namesOf } from "../../driver/web/playground/state/saved.ts";
import { Session } from "../../driver/web/playground/state/session.ts";

const sample = (name: string) => readFileSync(new URL(`samples/${name}`, import.meta.url), "utf8").trim();
const linkTo = (data: unknown) => LINK_PREFIX + deflateSync(JSON.stringify(data)).toString("base64url");

const SAMPLE: Project = {
  title: "Zoë's <b>sum</b> 🙂",
  file: "sum.gpu",
  source:
    "#[spirv(compute(threads(32)))]\npub fn main(\n    #[spirv(global_invocation_id)] id: UVec3,\n" +
    "    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],\n) {\n" +
    "    if id.x % 2 == 0 {\n        data[id.x as usize] += subgroup_i_add(id.x);\n    }\n}\n",
  glsl: "#version 460\n",
  entry: "main",
  inputs: { "--buffer 0:0": "zeros:64", "--groups": "2" },
  filler: "zeros",
  options: "--unchecked",
  subgroupSize: 16,
  workgroup: 1,
  subgroup: 1,
  view: "lanes",
  step: 1,
  page: "course/1-lanes",
};

describe("a link", () => {
  test("of format 1 opens", async () => {
    assert.deepEqual(await readLink(sample("link-1.txt")), SAMPLE);
  });

  test("gives back the whole project", async () => {
    assert.deepEqual(await readLink(await writeLink(SAMPLE)), SAMPLE);
  });

  test("may lack fields, and have unknown ones", async () => {
    assert.deepEqual(await readLink(linkTo({ format: 1, source: "x", later: 1 })), newProject({ source: "x" }));
  });

  test("is refused if it is cut short or changed", async () => {
    const link = sample("link-1.txt");
    for (let at = LINK_PREFIX.length; at < link.length - 1; at += 7) {
      await assert.rejects(readLink(link.slice(0, at)), /damaged/);
      await assert.rejects(
        readLink(link.slice(0, at) + (link[at] === "A" ? "B" : "A") + link.slice(at + 1)),
        /damaged/,
      );
    }
    await assert.rejects(readLink(`${LINK_PREFIX}%%%`), /damaged/);
  });

  test("is refused if it is too large, packed or unpacked", async () => {
    await assert.rejects(readLink(LINK_PREFIX + "A".repeat(200_000)), /too large/);
    await assert.rejects(readLink(linkTo({ format: 1, source: " ".repeat(5_000_000) })), /too large/);
    await assert.rejects(writeLink(newProject({ source: " ".repeat(1_000_000) })), /too large/);
  });

  test("says what is wrong with its contents", async () => {
    const refused = (fields: object, why: RegExp) =>
      assert.rejects(readLink(linkTo({ format: 1, source: "", ...fields })), why);
    await refused({ format: 2 }, /later release/);
    await refused({ source: 3 }, /no shader/);
    await refused({ file: "../other.gpu" }, /“file”/);
    await refused({ file: "--help.gpu" }, /“file”/);
    await refused({ inputs: { "--output": "x" } }, /“inputs”/);
    await refused({ subgroupSize: 5 }, /“subgroupSize”/);
    await assert.rejects(readLink(linkTo([])), /no shader/);
  });
});

class Memory implements Store {
  isFull = false;
  readonly items: Map<string, string>;

  constructor(items: Record<string, string> = {}) {
    this.items = new Map(Object.entries(items));
  }

  get length() {
    return this.items.size;
  }

  key = (at: number) => [...this.items.keys()][at] ?? null;
  getItem = (key: string) => this.items.get(key) ?? null;
  removeItem = (key: string) => void this.items.delete(key);
  setItem = (key: string, value: string) => {
    if (this.isFull) throw new Error("full");
    this.items.set(key, value);
  };
}

function newTab(shared: Memory, mayDiscard = false) {
  const own = new Memory();
  const saved = new Saved(
    () => shared,
    () => own,
  );
  const session = new Session(saved, saved.list().at(0) ?? { project: newProject({}) }, () => mayDiscard);
  return {
    saved,
    session,
    sources: () =>
      saved
        .list()
        .map(({ project }) => project.source)
        .sort(),
  };
}

describe("saved work", () => {
  test("of format 1 opens", () => {
    const { saved } = newTab(new Memory(JSON.parse(sample("storage-1.json")) as Record<string, string>));
    assert.deepEqual(
      saved.list().map(({ project }) => project),
      [SAMPLE],
    );
    assert.deepEqual([...saved.passed()], ["1-lanes"]);
  });

  test("is made by a change, and not by looking", () => {
    const { session, sources } = newTab(new Memory());
    session.update({ view: "stages", step: 3, page: "course/README" });
    assert.deepEqual(sources(), []);
    session.update({ source: "a" });
    session.update({ source: "ab" });
    assert.deepEqual(sources(), ["ab"]);
  });

  test("stays when something else is opened and changed", () => {
    const { session, sources } = newTab(new Memory());
    session.update({ source: "mine" });
    session.open({ project: newProject({ source: "linked" }) });
    session.update({ source: "linked, changed" });
    assert.deepEqual(sources(), ["linked, changed", "mine"]);
  });

  test("keeps the changes of two tabs", () => {
    const shared = new Memory();
    const first = newTab(shared);
    first.session.update({ source: "start" });
    const second = newTab(shared);
    second.session.update({ source: "second" });
    first.session.update({ source: "first" });
    assert.equal(first.session.saving, "copied");
    first.session.update({ source: "first again" });
    second.session.update({ source: "second again" });
    assert.deepEqual(first.sources(), ["first again", "second again"]);
    assert.equal(first.saved.recall()?.project.source, "first again");
  });

  test("from a link is not the student's answer, and no two have one name", () => {
    const shared = new Memory();
    const { session, saved } = newTab(shared);
    const project = newProject({ title: "Three", file: "exercises/3.gpu" });
    session.open({ project, marks: ["link"] });
    session.update({ source: "theirs" });
    newTab(shared).session.update({ source: "theirs, in a second tab" });
    session.update({ source: "theirs again" });
    assert.deepEqual(saved.recall()?.marks, ["link", "copy"]);
    assert.equal(saved.answer(project.file), undefined);
    for (const source of ["mine", "mine anew"]) {
      session.open({ project });
      session.update({ source });
    }
    assert.match(saved.answer(project.file)?.project.source ?? "", /mine/);
    const names = ["Three", "Three (earlier)", "Three (from a link)", "Three (from a link, copy)"];
    assert.deepEqual(namesOf(saved.list()).sort(), names);
  });

  test("that cannot be read is left as it is", () => {
    const items = { "gpuc.work.1": "{", "gpuc.work.2": '{"revision":"7","project":{"format":2,"source":"later"}}' };
    const shared = new Memory(items);
    const { session, sources } = newTab(shared);
    session.open({ project: newProject({}), slot: { id: "2", revision: "7" } });
    session.update({ source: "new" });
    assert.deepEqual(sources(), ["new"]);
    for (const [key, value] of Object.entries(items)) assert.equal(shared.getItem(key), value);
  });

  test("that found no room is not replaced unasked", () => {
    const shared = new Memory();
    const { session, sources } = newTab(shared);
    shared.isFull = true;
    session.update({ source: "precious" });
    assert.equal(session.saving, "failed");
    assert.equal(session.open({ project: newProject({}) }), false);
    assert.equal(session.project.source, "precious");
    shared.isFull = false;
    assert.equal(session.open({ project: newProject({}) }), true);
    assert.deepEqual(sources(), ["precious"]);
  });
});
