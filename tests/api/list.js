// Prints the public API of the libraries, from the pages that `cargo doc` has written to the folder given.
// Those show what the runtime takes from its core, and nothing that is hidden.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const CRATES = ["precast", "precast_build", "precast_cli"];
// These are listed elsewhere, or are another crate's.
const NAMED_ONLY = /^Uuid$/;
const INTERNAL = /^(StructuralPartialEq|From<(Saved|Refusal|Problem)|HoldsAsset|Counted|Listed|Ranged|Textual|Key$|Archive|(Des|S)erialize<)/;
const AUTOMATIC = /^impl.* !?(Send|Sync) for/;

/** @param {string} html */
const plain = (html) =>
  html
    .replace(/<summary.*?<\/summary>/gs, "")
    .replace(/<div class="where">|<\/div>/g, " ")
    .replace(/<[^>]*>|ⓘ/g, "")
    .replace(/&(lt|gt|amp|quot|#39);/g, (_, /** @type {string} */ name) => ({ lt: "<", gt: ">", amp: "&", quot: '"' })[name] ?? "'")
    .replace(/\s+/g, " ")
    .replace(/([(<]) |, (\))|,? $/g, "$1$2");

/** @param {string} html @param {RegExp} pattern */
const all = (html, pattern) => [...html.matchAll(pattern)].map((found) => plain(found[1]));

/** An item's declaration, its own members, and the traits that it has. @param {string} page @param {string} name */
function describe(page, name) {
  const [written, automatic = ""] = page.split('<h2 id="blanket-implementations"')[0].split('<h2 id="synthetic-implementations"');
  const own = written.split(/<h2 id="(?:trait-implementations|foreign-impls|implementors)"/)[0];
  const traits = written.slice(own.length);
  const heading = /<h3 class="code-header">(.*?)<\/h3>/gs;
  const members = own.split('<h2 id="deref-methods')[0].split('<h2 id="implementations"')[1] ?? "";
  const has = [...all(traits, heading), ...all(automatic, heading).filter((line) => AUTOMATIC.test(line))];
  const names = has.filter((line) => new RegExp(` for (&('\\w+ )?)?${name}\\b`).test(line)).map((line) => line.replace(/^(unsafe )?impl(<.*?>)? (.*?) for .*/, "$3")).filter((name) => !INTERNAL.test(name));
  const associated = all(traits, /<h4 class="code-header">(type .*?)<\/h4>/gs).filter((line) => !/^type (Archived|Resolver)\b/.test(line));
  const foreign = page.includes('id="foreign-impls"') ? all(traits.split('<h2 id="implementors"')[0], heading) : [];
  return [
    ...all(own, /<pre class="rust item-decl">(.*?)<\/pre>/gs),
    ...all(members, /<h4 class="code-header">(.*?)<\/h4>/gs).map((line) => `    ${line}`),
    ...(page.includes('id="trait-implementations"') || automatic ? [`    has ${[...new Set(names)].sort().join(", ")}`] : []),
    ...(automatic ? [...new Set(associated)].sort() : []).map((line) => `    ${line}`),
    ...(foreign.length ? [`    for ${foreign.map((line) => line.replace(/.* for | where .*/g, "")).sort().join(", ")}`] : []),
  ];
}

for (const crate of CRATES) {
  const folder = join(process.argv[2], crate);
  const items = [...readFileSync(join(folder, "all.html"), "utf8").matchAll(/<li><a href="([^"#]+\.html)">([^<]+)</g)];
  for (const [, file, name] of items.filter((item) => !item[2].startsWith("prelude::")).sort((a, b) => (a[2] + a[1] < b[2] + b[1] ? -1 : 1))) {
    const lines = NAMED_ONLY.test(name) ? [] : describe(readFileSync(join(folder, file), "utf8"), name.replace(/.*::/, ""));
    console.log([`// ${crate}::${name}`, ...lines].join("\n"));
  }
}

const prelude = readFileSync(join(process.argv[2], "precast/prelude/index.html"), "utf8");
const names = all(prelude, /<dt.*?>(.*?)<\/dt>/gs).map((item) => item.replace(/.*::|;/g, ""));
console.log(`// precast::prelude\n${[...new Set(names)].sort().join(", ")}`);
