// The state that belongs to no entity.
import { ask, game, moment, panel, place } from "./app.js";
import { h, note, show } from "./dom.js";
import { mark, members } from "./values.js";

/** @param {import("./values.js").Value} value */
const isEmpty = (value) =>
  mark(value, "$items") === 0 || (value !== null && typeof value === "object" && Object.keys(value).length === 0);

panel(
  "world",
  () => [moment(), place.field, game.scene?.migrations],
  async (element) => {
    /** @type {Record<string, import("./values.js").Value>} */
    const outline = await ask("outline", { tick: game.tick });
    const migrations = game.scene?.migrations ?? [];
    show(
      element,
      members(
        Object.entries(outline).filter(([, value]) => !isEmpty(value)),
        { entity: null, path: [] },
      ),
      migrations.length > 0 && [h("h3", {}, "Changed when the save was loaded"), ...migrations.map((change) => note(change))],
    );
  },
);
