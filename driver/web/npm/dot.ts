// Graphviz's `dot` as a program, which `gpuc explain` starts.
import { buffer } from "node:stream/consumers";
import { loadDot } from "../engine/graphviz.ts";

const [dot, input] = await Promise.all([loadDot(), buffer(process.stdin)]);
const { status, stdout, stderr } = dot(process.argv.slice(2), input);
process.stdout.write(stdout);
process.stderr.write(stderr);
process.exitCode = status;
