// The menu of examples: the rows of examples/README.md, each with inputs that show it off.

import { Lexer, type Tokens } from "marked";
import type { Example } from "../content.ts";
import { stemOf } from "../state/project.ts";
import { projectOfCommand, read } from "./projects.ts";

const SCREEN = "--entry main_fs --input 0=f32:-1,-1,1,-1,-1,1";
const IDENTITY = "f32:1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1";
const CHEQUERS = "2x2:f32:0.9,0.4,0.1,1,0.9,0.9,0.8,1,0.9,0.9,0.8,1,0.9,0.4,0.1,1 --filter nearest";

/** An example that is not listed opens with made-up inputs. */
const OPTIONS: Partial<Record<string, string>> = {
  waterfall: "--buffer 0:0=u32:0,5,1,7,0,2,2,1,1,3,0,4,2,9,1,1 --buffer 0:1=zeros:3",
  reduction: "--buffer 0:0=u32:random:300:1..100 --buffer 0:1=u32:0,0xffffffff,0",
  prefix_sum: "--buffer 0:1=zeros:1",
  compaction: "--push u32:3 --buffer 0:1=zeros:128 --buffer 0:2=zeros:1",
  histogram: "--buffer 0:0=random:512 --buffer 0:1=zeros:128",
  matrix_product: "--push u32:3 --buffer 0:0=f32:1,2,3,4,5,6 --buffer 0:1=f32:1,0,0,1,1,1 --buffer 0:2=zeros:4",
  cooperative_product:
    "--push u32:8,8,8 --buffer 0:0=f16:random:64:0..2:seed=1 --buffer 0:1=f16:random:64:0..2:seed=2 --buffer 0:2=zeros:64",
  lit_mesh:
    `--entry main_fs --buffer 0:0=${IDENTITY},0,0,2,0.15,-0.3,-0.3,0.5,0 --texture 0:1=${CHEQUERS} ` +
    "--input 0=f32:-1,-1,0,1,-1,0,-1,1,0 --input 1=f32:0,0,1 --input 2=f32:0,0,3,0,0,3",
  alpha_test:
    `--entry main_fs --push ${IDENTITY},0.3,0.8,0.3,0.6 --input 0=f32:0,0,3,0,0,3 ` +
    "--texture 0:0=2x2:f32:1,1,1,1,1,1,1,0,1,1,1,0,1,1,1,1",
  ray_march: SCREEN,
  shapes: SCREEN,
};

/** The cells of the first table of a page, whose rows each have a link. */
export function linkedRows(page: string): { href: string; text: string; cells: string[] }[] {
  const table = Lexer.lex(read(page)).find((token): token is Tokens.Table => token.type === "table");
  return (table?.rows ?? []).map((row) => {
    const link = row.flatMap((cell) => cell.tokens).find((token): token is Tokens.Link => token.type === "link");
    if (!link) throw new Error(`${page}: a row of the first table has no link`);
    return { href: link.href, text: link.text, cells: row.map((cell) => cell.text.replaceAll("`", "")) };
  });
}

export function examples(): Example[] {
  return linkedRows("examples/README.md").map(({ href, cells }) => {
    const project = projectOfCommand(`gpuc explain examples/${href} ${OPTIONS[stemOf(href)] ?? ""}`);
    if (!project) throw new Error(`examples/README.md: the playground cannot open ${href}`);
    return { about: cells[1], project: { ...project, view: project.entry === "main_fs" ? "output" : "lanes" } };
  });
}
