// Shows a value, with its references as links and each of its fields as a button.
import { game, go, place } from "./app.js";
import { h, link, PAGE } from "./dom.js";

/** @typedef {null | boolean | number | string | any[] | Record<string, any>} Value */
/** @typedef {{ $entity: string, name: string | null }} EntityLink */
/** @typedef {import("./app.js").Field} Field */

/**
 * A member by which the game marks a value as special, such as `$entity`.
 * @param {Value} value
 * @param {string} id
 * @returns {any}
 */
export const mark = (value, id) => (value && typeof value === "object" && !Array.isArray(value) ? value[id] : undefined);

/**
 * A name without the level, if that is the one being shown, or else a handle.
 * @param {EntityLink} entity
 */
export function nameOf({ $entity, name }) {
  const level = `${game.scene?.level}/`;
  return name?.startsWith(level) ? name.slice(level.length) : (name ?? $entity);
}

/** @param {EntityLink} entity */
export const entityLink = (entity) =>
  link(nameOf(entity), () => go({ tab: "entities", entity: entity.$entity }), entity.$entity === place.entity);

/** @param {import("./app.js").Path} path */
export const spell = (path) => path.map((step, at) => (typeof step === "number" ? `[${step}]` : at ? `.${step}` : step)).join("");

/**
 * A value as it would be typed.
 * @param {Value} value
 */
export const typed = (value) =>
  JSON.stringify(value, (_, inner) => mark(inner, "$entity") ?? mark(inner, "$definition") ?? inner);

/**
 * Whether a value is shown on one line.
 * @param {Value} value
 */
function isShort(value) {
  if (Array.isArray(value)) return value.length <= 4 && value.every((item) => typeof item === "number");
  return !value || typeof value !== "object" || (Object.keys(value)[0] ?? "$").startsWith("$");
}

/**
 * How many items a list has, if they are too many to show at once.
 * @param {Value} value
 * @returns {number | undefined}
 */
export const longLength = (value) => (Array.isArray(value) && value.length > PAGE ? value.length : mark(value, "$items"));

/**
 * @param {import("./dom.js").Child} label
 * @param {Field} field
 */
export function fieldButton(label, field) {
  const isCurrent = JSON.stringify(field) === JSON.stringify(place.field);
  return h("button", { class: "key", onclick: () => go({ field }), "aria-current": isCurrent }, label);
}

/**
 * A value on one line, which is cut short if need be.
 * @param {Value} value
 */
export function brief(value) {
  const [table, key, grid] = ["table", "$definition", "$grid"].map((id) => mark(value, id));
  if (mark(value, "$entity")) return entityLink(/** @type {EntityLink} */ (value));
  if (key !== undefined) {
    const definition = { table, key: String(key) };
    return link(
      definition.key,
      () => go({ tab: "definitions", definition }),
      place.tab === "definitions" && JSON.stringify(definition) === JSON.stringify(place.definition),
    );
  }
  if (grid) return h("span", {}, grid.width, " by ", grid.height, grid.live ? " cells, live" : " cells");
  const text = Array.isArray(value) && isShort(value) ? `[${value.join(", ")}]` : typed(value);
  return h("span", { class: "value" }, typeof value === "object" && text.length > 120 ? `${text.slice(0, 120)}…` : text);
}

/**
 * A value and all that is in it. If it is a field of the game's, each part can be picked.
 * @param {Value} value
 * @param {Field} [field]
 * @returns {Element}
 */
export function tree(value, field) {
  const length = longLength(value);
  if (field && length !== undefined) return link(`${length.toLocaleString("en")} items`, () => go({ field }));
  if (field && mark(value, "$grid")) return link(brief(value), () => go({ tab: "entities", grid: String(field.path[1]) }));
  if (isShort(value)) return brief(value);
  return members(Array.isArray(value) ? [...value.entries()] : Object.entries(value ?? {}), field);
}

/**
 * @param {[string | number, Value][]} entries
 * @param {Field} [parent]
 */
export function members(entries, parent) {
  const rows = entries.map(([step, whole]) => {
    // A Rust tuple struct has one field, `value`, which needs no line of its own.
    const isWrapper = mark(whole, "value") !== undefined && Object.keys(whole ?? {}).length === 1;
    const value = isWrapper ? mark(whole, "value") : whole;
    const field = parent && { entity: parent.entity, path: [...parent.path, step, ...(isWrapper ? ["value"] : [])] };
    const label = String(step);
    return h("li", {}, field ? fieldButton(label, field) : h("span", { class: "key dim" }, label), tree(value, field));
  });
  return h("ul", { class: "tree" }, rows);
}
