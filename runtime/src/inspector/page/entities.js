// The list of entities, and the one that is picked.
import { ask, game, go, moment, onRefresh, panel, place, refresh } from "./app.js";
import { byId, control, h, link, note, option, pager, show, table } from "./dom.js";
import { brief, entityLink, members, nameOf } from "./values.js";

/** @typedef {import("./values.js").EntityLink} EntityLink */
/** @typedef {{ total: number, rows: { entity: EntityLink, kind: string, detail: import("./values.js").Value }[] }} Found */
/**
 * @typedef {object} Entity
 * @property {EntityLink} entity
 * @property {string} kind
 * @property {string[]} tags
 * @property {number[] | null} position
 * @property {Record<string, import("./values.js").Value>} components
 */

const form = byId("filter", HTMLFormElement);

let offered = game.schema;
let used = place.uses;
onRefresh(() => {
  // The users of a definition are asked for from another tab, where the old filter is out of sight.
  if (place.uses && place.uses !== used) form.reset();
  used = place.uses;
  if (offered === game.schema) return;
  offered = game.schema;
  show(
    control(form, "kind"),
    option("", "any"),
    offered.kinds.map((kind) => option(kind)),
  );
  show(
    byId("fields", HTMLElement),
    offered.fields.map((field) => option(field)),
  );
});
form.oninput = refresh;
form.addEventListener("submit", (event) => event.preventDefault());

/**
 * A panel that lists the entities which pass a filter, a page at a time.
 * @param {string} id
 * @param {() => object | null} filterOf
 * @param {(found: Found, pages: Element) => (import("./dom.js").Child)[]} draw
 */
function list(id, filterOf, draw) {
  let page = { filter: "", offset: 0 };
  const offset = () => (page.filter === JSON.stringify(filterOf()) ? page.offset : 0);
  panel(
    id,
    () => [moment(), filterOf(), offset(), place.entity, game.scene?.level],
    async (element) => {
      const [filter, first] = [filterOf(), offset()];
      if (!filter) return show(element);
      /** @type {Found} */
      const found = await ask("entities", { tick: game.tick, filter, offset: first });
      const pages = pager(first, found.total, (to) => {
        page = { filter: JSON.stringify(filter), offset: to };
        refresh();
      });
      show(element, draw(found, pages));
    },
  );
}

function typedFilter() {
  const texts = [...new FormData(form)].map(([name, text]) => [name, String(text).trim()]);
  return { ...Object.fromEntries(texts), uses: place.uses && [place.uses.table, place.uses.key] };
}

list("entities", typedFilter, ({ rows }, pages) => {
  const hasDetail = rows.some(({ detail }) => detail !== null);
  const cells = rows.map(({ entity, kind, detail }) => [entityLink(entity), kind, brief(detail)].slice(0, hasDetail ? 3 : 2));
  const uses =
    place.uses &&
    note(
      `Only those that use the ${place.uses.table} ${place.uses.key}. `,
      link("Show all", () => go({ uses: null })),
    );
  return [
    h("div", {}, uses),
    pages,
    table(["Entity", "Kind", control(form, "field").value ? "Value" : "By"].slice(0, hasDetail ? 3 : 2), cells),
  ];
});

list(
  "referrers",
  () => (place.entity ? { links_to: place.entity } : null),
  ({ total, rows }, pages) => [
    h("h3", {}, "Linked from"),
    total > 0 ? pages : note("No entity links to it."),
    table(
      ["Entity", "Kind", "By"],
      rows.map(({ entity, kind, detail }) => [entityLink(entity), kind, String(detail)]),
    ),
  ],
);

/** The entity that is picked, while it is alive. */
export const picked = { name: "", position: /** @type {number[] | null} */ (null) };

panel(
  "entity",
  () => [moment(), place.entity, place.field, game.scene?.level],
  async (element) => {
    const handle = place.entity;
    /** @type {Entity | null} */
    const found = handle && (await ask("entity", { tick: game.tick, entity: handle }));
    Object.assign(picked, { name: found && `${found.kind} ${nameOf(found.entity)}`, position: found?.position });
    refresh();
    if (!found)
      return show(element, note(handle ? `${handle} is not alive at this tick.` : "Pick an entity from the list or the map."));
    const facts = [found.entity.name && handle, ...found.tags.map((tag) => `#${tag}`)].filter(Boolean);
    show(
      element,
      h(
        "h2",
        {},
        picked.name,
        h(
          "span",
          { class: "dim" },
          facts.map((fact) => ` · ${fact}`),
        ),
      ),
      note("Pick a field to see why it has its value."),
      members(Object.entries(found.components), { entity: handle, path: [] }),
    );
  },
);
