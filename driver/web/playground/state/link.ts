// A link holds a whole project after its `#`, which a browser never sends to the server:
//
//     #code=BASE64URL(ZLIB(JSON))
//
// zlib's checksum catches a link that a mail program cut short or changed.

import { MOST_BYTES, type Project, Unreadable, readProject, stored } from "./project.ts";

export const LINK_PREFIX = "#code=";

/** Every browser takes an address of this length. */
export const MOST_LINK_LENGTH = 200_000;

const tooLarge = () =>
  new Unreadable(
    `It is too large: a link holds at most ${String(MOST_BYTES / 1e6)} MB of text, ` +
      `in ${MOST_LINK_LENGTH.toLocaleString("en")} characters.`,
  );

/** The part of the link from its `#` on. */
export async function writeLink(project: Project): Promise<string> {
  const json = new Blob([JSON.stringify(stored(project))]);
  if (json.size > MOST_BYTES) throw tooLarge();
  const packed = new Response(json.stream().pipeThrough(new CompressionStream("deflate")));
  const bytes = Array.from(new Uint8Array(await packed.arrayBuffer()));
  const base64 = btoa(bytes.map((byte) => String.fromCharCode(byte)).join(""));
  const link = LINK_PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  if (link.length > MOST_LINK_LENGTH) throw tooLarge();
  return link;
}

export async function readLink(hash: string): Promise<Project> {
  if (hash.length > MOST_LINK_LENGTH) throw tooLarge();
  let data: unknown;
  try {
    const base64 = hash.slice(LINK_PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
    data = JSON.parse(await unpack(Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))));
  } catch (error) {
    if (error instanceof Unreadable) throw error;
    throw new Unreadable("It is damaged, or was cut short. Ask for it again.");
  }
  return readProject(data);
}

/** It stops at the limit, as a short link can unpack to a thousand times its size. */
async function unpack(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > MOST_BYTES) {
      await reader.cancel();
      throw tooLarge();
    }
    chunks.push(next.value);
  }
  return new Blob(chunks).text();
}
