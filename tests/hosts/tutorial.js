// Follows docs/tutorial.md in the current folder, and fails at the first step that does not do as it says.
//
// An `sh` block is run, and must fail if a `text` block that starts with `error` comes next. Each line of a `text`
// block must have been printed. A `diff` block edits the file in its first line, and any other block is a whole file.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const tutorial = readFileSync(new URL("../../docs/tutorial.md", import.meta.url), "utf8");
const blocks = [...tutorial.matchAll(/([^\n]*)\n\n```(\w+)\n(.*?)```/gs)].map(([, before, language, text]) => ({ before, language, text }));
let printed = "";

function run(line, shouldFail) {
  console.log(`$ ${line}`);
  if (line.startsWith("cd ")) return process.chdir(line.slice(3));
  // The caller has installed the command. A window is checked, and not opened.
  if (line.startsWith("cargo install")) return;
  const command = line.includes("-- play") ? "cargo check --features play" : line.replace("../precast", process.env.PRECAST_SOURCE);
  const { status, stdout, stderr } = spawnSync(command, { shell: true, encoding: "utf8" });
  printed = stdout + stderr;
  assert.equal(status, shouldFail ? 1 : 0, printed);
  assert.doesNotMatch(printed, /^warning/m);
}

function edit([header, ...lines]) {
  const side = (other) => lines.filter((line) => !line.startsWith(other)).map((line) => line.slice(1)).join("\n");
  const file = header.replace("--- ", "");
  const text = readFileSync(file, "utf8");
  assert.ok(text.includes(side("+")), `${file} lacks:\n${side("+")}`);
  writeFileSync(file, text.replace(side("+"), side("-")));
}

blocks.forEach(({ before, language, text }, index) => {
  const lines = text.trimEnd().split("\n");
  if (language === "sh") {
    lines.forEach((line) => run(line, blocks[index + 1]?.text.startsWith("error")));
  } else if (language === "text") {
    lines.forEach((line) => assert.ok(printed.includes(line.trimEnd()), `${line}\nis not in:\n${printed}`));
  } else if (language === "diff") {
    text.split(/^(?=--- )/m).forEach((change) => edit(change.trimEnd().split("\n")));
  } else {
    const file = before.match(/`([^`]+)`:$/)[1];
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
});
