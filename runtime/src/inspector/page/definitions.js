// The content's tables, with who gave each value and what refers to each record.
import { ask, game, go, onRefresh, panel, place, refresh } from "./app.js";
import { byId, control, h, link, note, option, pager, show, table } from "./dom.js";
import { brief, mark, tree } from "./values.js";

/** @typedef {import("./values.js").Value} Value */
/** @typedef {{ pack: string, base: Value, file: string | null, line: number | null, adjusts: boolean }} Author */
/** @typedef {{ definition: Value, field: string } | { level: string, count: number, first: string | null }} Referrer */
/**
 * @typedef {object} Described
 * @property {{ field: string, value: Value, authors: Author[] }[]} fields
 * @property {boolean} is_abstract
 * @property {string | null} removed_by
 * @property {number} total How many things refer to it.
 * @property {Referrer[]} rows
 */

const form = byId("table-filter", HTMLFormElement);
const [tables, text] = ["table", "text"].map((name) => control(form, name));
const offsets = { list: 0, referrers: 0 };

/** @param {keyof offsets} list */
const turner = (list) => (/** @type {number} */ to) => {
  offsets[list] = to;
  refresh();
};

let followed = place.definition;
onRefresh(() => {
  show(
    tables,
    game.schema.tables.map((id) => option(id)),
  );
  if (followed === place.definition) return;
  followed = place.definition;
  offsets.referrers = 0;
  if (followed && followed.table !== tables.value) [tables.value, text.value, offsets.list] = [followed.table, "", 0];
});
form.oninput = () => turner("list")(0);
form.addEventListener("submit", (event) => event.preventDefault());

panel(
  "definitions",
  () => [game.content, tables.value, text.value, offsets.list, place.definition],
  async (element) => {
    if (!tables.value) return show(element, note("This content has no tables."));
    /** @type {{ total: number, rows: Value[] }} */
    const { total, rows } = await ask("definitions", { table: tables.value, text: text.value.trim(), offset: offsets.list });
    show(
      element,
      pager(offsets.list, total, turner("list")),
      table(
        ["Key"],
        rows.map((row) => [[brief(row), mark(row, "is_abstract") && " (abstract)"]]),
      ),
    );
  },
);

/**
 * Who gave a value, from the last back.
 * @param {Author[]} authors
 */
function history(authors) {
  return authors.toReversed().map(({ pack, base, file, line }, at, all) => {
    const relation = at > 0 && (all[at - 1].adjusts ? "from " : "over ");
    return h(
      "div",
      { class: at > 0 ? "dim" : undefined },
      relation,
      base ? ["the base ", brief(base), " in "] : null,
      pack,
      file && `, ${file}:${line}`,
    );
  });
}

/** @param {Referrer} referrer */
function referrerRow(referrer) {
  if ("definition" in referrer) return [[`${mark(referrer.definition, "table")} `, brief(referrer.definition)], referrer.field];
  const { level, count, first } = referrer;
  return [`level ${level}`, [first, count > 1 && ` and ${(count - 1).toLocaleString("en")} more`]];
}

panel(
  "definition",
  () => [game.content, place.definition, offsets.referrers],
  async (element) => {
    const { definition } = place;
    if (!definition) return show(element, note("Pick a record."));
    /** @type {Described} */
    const record = await ask("definition", { ...definition, offset: offsets.referrers });
    const facts = [definition.table, record.is_abstract && "abstract", record.removed_by && `removed by ${record.removed_by}`];
    const hasUsers = !record.is_abstract && !record.removed_by && game.progress.source !== "content";
    show(
      element,
      h("h2", {}, definition.key, h("span", { class: "dim" }, ` · ${facts.filter(Boolean).join(" · ")}`)),
      table(
        ["Field", "Value", "Given by"],
        record.fields.map(({ field, value, authors }) => [field, tree(value), history(authors)]),
      ),
      h("h3", {}, "What refers to it"),
      hasUsers &&
        h(
          "p",
          {},
          link("Find the living entities that use it", () => go({ tab: "entities", uses: definition })),
        ),
      record.total > 0
        ? pager(offsets.referrers, record.total, turner("referrers"))
        : note("No field of a definition or a level names it."),
      table(["Where", "By"], record.rows.map(referrerRow)),
    );
  },
);
