// Reflection as tables. The types follow reflection.proto.

import { element } from "./dom.js";

/**
 * @typedef {{name: string, typeName: string}} Typed
 * @typedef {{size: number, offset?: number, stride?: number, structIndex?: number}} Laid
 * @typedef {{set: number, binding: number, count: number}} Descriptor
 * @typedef {Typed & Laid & {writable: boolean, descriptor?: Descriptor, argument?: number, location?: number}} Parameter
 * @typedef {Typed & {location?: number, builtin?: string}} Varying
 *
 * @typedef {object} EntryPoint
 * @property {string} name
 * @property {string} stage
 * @property {number[]} workgroupSize
 * @property {Parameter[]} parameters
 * @property {{size: number, binding?: number}} [values]
 * @property {{argument: number, lengthOf: string}[]} hiddenArguments
 * @property {Varying[]} inputs
 * @property {Varying[]} outputs
 *
 * @typedef {object} Reflection
 * @property {EntryPoint[]} entryPoints
 * @property {(Typed & {id: number, size: number})[]} specializationConstants
 * @property {{size: number, alignment: number, fields: (Typed & Laid)[]}[]} structs
 * @property {string[]} capabilities
 * @property {string[]} extensions
 */

/** @param {Reflection} reflection */
export function reflectionTables({ entryPoints, specializationConstants, structs }) {
  const constants = specializationConstants.map((it) => [it.name, it.typeName, `id ${it.id}`, `${it.size} B`]);
  return [
    ...entryPoints.map(entryPointTable),
    ...(constants.length > 0 ? [table("Specialization constants", "", constants)] : []),
    ...structs.map(({ size, alignment, fields }, index) =>
      table(
        `Struct ${index}`,
        `${size} B, aligned to ${alignment}`,
        fields.map((it) => [it.name, it.typeName, `offset ${it.offset}`, layout(it)]),
      ),
    ),
  ];
}

/** @param {EntryPoint} entry */
function entryPointTable(entry) {
  /** @type {(direction: string) => (varying: Varying) => string[]} */
  const varying = (direction) => (it) => [it.name, it.typeName, `${direction} ${it.builtin ?? it.location}`, ""];
  const workgroup = entry.workgroupSize.length > 0 ? `, workgroup ${entry.workgroupSize.join(" × ")}` : "";
  return table(entry.name, entry.stage + workgroup, [
    ...entry.parameters.map((it) => [it.name, it.typeName, place(it, entry), layout(it)]),
    ...entry.hiddenArguments.map((it) => [`len(${it.lengthOf})`, "u32", `argument ${it.argument}`, "4 B"]),
    ...entry.inputs.map(varying("input")),
    ...entry.outputs.map(varying("output")),
  ]);
}

/**
 * @param {Parameter} parameter
 * @param {EntryPoint} entry
 */
function place({ descriptor, argument, offset, location }, { values }) {
  if (descriptor) return `set ${descriptor.set}, binding ${descriptor.binding}`;
  if (argument !== undefined) return `argument ${argument}`;
  if (location !== undefined) return `location ${location}`;
  if (offset === undefined) return "";
  return `${values?.binding === undefined ? "push constants" : `binding ${values.binding}`}, offset ${offset}`;
}

/** @param {Laid} laid */
function layout({ size, stride, structIndex }) {
  const parts = [
    size && `${size} B`,
    stride && `stride ${stride}`,
    structIndex !== undefined && `struct ${structIndex}`,
  ];
  return parts.filter(Boolean).join(", ");
}

/**
 * @param {string} name
 * @param {string} about
 * @param {string[][]} rows
 */
function table(name, about, rows) {
  /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
  const row = (tag, cells) =>
    element(
      "tr",
      {},
      cells.map((cell) => element(tag, {}, [cell])),
    );
  return element("table", {}, [
    element("caption", {}, [element("b", {}, [name]), ` ${about}`]),
    row("th", ["Name", "Type", "Where", "Layout"]),
    ...rows.map((cells) => row("td", cells)),
  ]);
}
