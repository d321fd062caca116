// The visitor writes one list of further options, and each command takes only some of them. Options
// that choose a file or a format are not among them, so a link cannot change what the page reads.

export type CommandName = "build" | "explain" | "run" | "compare" | "test";

const COMPILING = ["-O", "-D", "--cfg", "--allow", "--unchecked", "--fast-math", "--reconvergence", "--target-env"];
const SIMULATING = [...COMPILING, "--buffer", "--texture", "--filter", "--wrap", "--instance", "--max-steps"];

const OPTIONS: Record<CommandName, string[]> = {
  build: [...COMPILING, "-g"],
  explain: [...SIMULATING, "--checks", "--steps"],
  run: [...SIMULATING, "--keep-going", "--subgroup-size"],
  compare: [...SIMULATING, "--strict", "--tolerance", "--runs", "--seed", "--self-check", "--show-inputs"],
  test: COMPILING,
};

/** Splits a command line into options, each of which is a name and its values. */
export function splitOptions(line: string): string[][] {
  return line
    .split(/\s(?=-)/)
    .map((option) => option.trim().split(/\s+/))
    .filter(([name]) => name !== "");
}

const nameOf = ([word]: string[]) => (word.startsWith("-D") ? "-D" : word.split("=")[0]);

export function optionsFor(command: CommandName, line: string): string[] {
  return splitOptions(line)
    .filter((option) => OPTIONS[command].includes(nameOf(option)))
    .flat();
}

/** The names in the line that no command is given. */
export function unknownOptions(line: string): string[] {
  const known = Object.values(OPTIONS).flat();
  return splitOptions(line)
    .map(nameOf)
    .filter((name) => !known.includes(name));
}

export const hasFlag = (line: string, flag: string) => splitOptions(line).some((option) => nameOf(option) === flag);

export function withFlag(line: string, flag: string, isOn: boolean): string {
  const others = splitOptions(line).filter((option) => nameOf(option) !== flag);
  return [...others.flat(), ...(isOn ? [flag] : [])].join(" ");
}
