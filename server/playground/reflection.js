// Reflection as tables. The types follow reflection.proto.

import { element, span, table } from "./dom.js";

/**
 * @typedef {{set: number, binding: number, count: number}} Descriptor
 *
 * @typedef {object} Field
 * @property {string} name
 * @property {string} typeName
 * @property {number} size
 * @property {number} [offset]
 * @property {number} [stride]
 * @property {number} [structIndex]
 * @property {{expression: string}[]} lengths
 * @property {{rowMajor: boolean, stride: number}} [matrix]
 * @property {string[]} decorations
 *
 * @typedef {object} Binding
 * @property {string} kind
 * @property {string} descriptorType
 * @property {boolean} writable
 * @property {boolean} unused
 * @property {Descriptor} [descriptor]
 * @property {Descriptor} [counter]
 * @property {number} [argument]
 * @property {number} [location]
 * @property {number} [inputAttachmentIndex]
 * @property {{set: number, binding: number, pushConstants: boolean}} [origin]
 *
 * @typedef {Field & Binding} Parameter
 *
 * @typedef {object} Varying
 * @property {string} name
 * @property {string} typeName
 * @property {number} [location]
 * @property {string} [builtin]
 * @property {number} component
 * @property {number} index
 * @property {number} locations
 * @property {string} format
 * @property {string} semantic
 * @property {Varying[]} members
 * @property {string[]} decorations
 * @property {boolean} unused
 *
 * @typedef {object} EntryPoint
 * @property {string} name
 * @property {string} stage
 * @property {number[]} workgroupSize
 * @property {Record<string, number>} workgroupSizeIds
 * @property {number} sharedBytes
 * @property {string[]} executionModes
 * @property {Parameter[]} parameters
 * @property {{size: number, binding?: number}} [values]
 * @property {{argument: number, lengthOf: string}[]} hiddenArguments
 * @property {Varying[]} inputs
 * @property {Varying[]} outputs
 *
 * @typedef {object} VulkanSetup
 * @property {string} apiVersion
 * @property {string[]} features
 * @property {Record<string, string>} featureStructs
 * @property {string[]} extensions
 * @property {string[]} instanceExtensions
 * @property {string[]} properties
 *
 * @typedef {object} Reflection
 * @property {EntryPoint[]} entryPoints
 * @property {{name: string, typeName: string, id: number, size: number, defaultValue: string}[]} specializationConstants
 * @property {{size: number, alignment: number, fields: Field[]}[]} structs
 * @property {string[]} capabilities
 * @property {string[]} extensions
 * @property {string[]} emulated
 * @property {VulkanSetup} [vulkan]
 */

/** @param {Reflection} reflection */
export function reflectionTables({ entryPoints, specializationConstants, structs, vulkan }) {
  const holders = [...entryPoints.flatMap((it) => it.parameters), ...structs.flatMap((it) => it.fields)];
  const blocks = structs.flatMap(({ size, alignment, fields }, index) => {
    const names = new Set(holders.filter((it) => it.structIndex === index).map((it) => it.name || it.typeName));
    const caption = [[...names].join(", ") || `Struct ${index}`, span("quiet", ` ${size} B, aligned to ${alignment}`)];
    return table(caption, fields.map(fieldRow));
  });
  const constants = specializationConstants.map((it) => ({ Id: it.id, ...typed(it), Default: it.defaultValue }));
  return [
    ...entryPoints.map(entryPointSection),
    ...section("Blocks and structs", "", blocks),
    ...section("Pipeline", vulkan ? `Vulkan ${vulkan.apiVersion}` : "", [
      ...table(["Specialization constants"], constants),
      ...table(["To enable"], vulkan ? setupRows(vulkan) : []),
    ]),
  ];
}

/** @param {EntryPoint} entry */
function entryPointSection(entry) {
  const { parameters, values, workgroupSize, workgroupSizeIds } = entry;
  const bindings = parameters.filter((it) => it.descriptor).map(bindingRow);
  const rest = parameters.filter((it) => !it.descriptor);
  const plain = rest.filter((it) => it.argument === undefined && it.offset !== undefined);
  const passed = rest.filter((it) => !plain.includes(it));
  const where = values?.binding === undefined ? "Push constants" : `Uniform block at binding ${values.binding}`;
  const others = [
    ...passed.map((it) => ({ Argument: it.argument, Location: it.location, ...fieldRow(it) })),
    ...entry.hiddenArguments.map((it) => ({
      Argument: it.argument,
      Size: 4,
      Name: `len(${it.lengthOf})`,
      Type: "u32",
    })),
  ];
  const tables = [
    ...table(["Bindings"], bindings),
    ...table([where, span("quiet", ` ${values?.size ?? 0} B`)], plain.map(fieldRow)),
    ...table([others.some((it) => it.Argument !== undefined) ? "Arguments" : "Other parameters"], others),
    ...table(["Inputs"], varyingRows(entry.inputs)),
    ...table(["Outputs"], varyingRows(entry.outputs)),
  ];
  const about = list(
    entry.stage,
    workgroupSize.length > 0 && `workgroup ${workgroupSize.join(" × ")}`,
    ...Object.entries(workgroupSizeIds)
      .sort()
      .map(([axis, id]) => `${axis} from constant ${id}`),
    entry.sharedBytes > 0 && `${entry.sharedBytes} B shared`,
    ...entry.executionModes,
  );
  return element("section", {}, [heading(entry.name, about), ...tables]);
}

/** @param {Parameter} parameter */
function bindingRow(parameter) {
  const {
    name,
    typeName,
    descriptor,
    descriptorType,
    kind,
    counter,
    origin,
    inputAttachmentIndex: attachment,
  } = parameter;
  const count = descriptor?.count ?? 1;
  return {
    Set: descriptor?.set,
    Binding: descriptor?.binding,
    Name: name,
    Descriptor: (descriptorType.replace("VK_DESCRIPTOR_TYPE_", "") || kind).toLowerCase().replaceAll("_", " "),
    Notes: list(
      typeName !== name && typeName,
      count !== 1 && `${count || "any number of"} descriptors`,
      parameter.size > 0 && `${parameter.size} B`,
      notes(parameter),
      parameter.writable && "writable",
      attachment !== undefined && `attachment ${attachment}`,
      counter && `counter at set ${counter.set}, binding ${counter.binding}`,
      origin && `was ${origin.pushConstants ? "push constants" : `set ${origin.set}, binding ${origin.binding}`}`,
    ),
  };
}

/** @param {Field} field */
function fieldRow(field) {
  return { Offset: field.offset, Size: field.size || undefined, ...typed(field), Notes: notes(field) };
}

/** @param {Field & {unused?: boolean}} field */
function notes({ stride, matrix, lengths, decorations, unused }) {
  return list(
    stride !== undefined && `stride ${stride}`,
    matrix && (matrix.rowMajor ? "row-major" : "column-major"),
    ...lengths.map(({ expression }) => expression && `length ${expression}`),
    ...decorations,
    unused && "unused",
  );
}

/**
 * A block's members stand in its place.
 * @param {Varying[]} varyings
 * @returns {Record<string, string | number | undefined>[]}
 */
function varyingRows(varyings, prefix = "") {
  return varyings.flatMap((it) => {
    if (it.members.length > 0) return varyingRows(it.members, it.name ? `${prefix}${it.name}.` : prefix);
    const { location, locations, component, index } = it;
    return {
      Location:
        it.builtin ?? (location !== undefined && locations > 1 ? `${location}–${location + locations - 1}` : location),
      Name: prefix + it.name,
      Type: it.typeName,
      Format: it.format.replace("VK_FORMAT_", ""),
      Notes: list(
        it.semantic,
        component > 0 && `component ${component}`,
        index > 0 && `index ${index}`,
        ...it.decorations,
        it.unused && "unused",
      ),
    };
  });
}

/** @param {VulkanSetup} setup */
function setupRows({ features, featureStructs, extensions, instanceExtensions, properties }) {
  return [
    ...features.map((Name) => ({ Name, Kind: `in ${featureStructs[Name]}` })),
    ...extensions.map((Name) => ({ Name, Kind: "device extension" })),
    ...instanceExtensions.map((Name) => ({ Name, Kind: "instance extension" })),
    ...properties.map((Name) => ({ Name, Kind: "property to check" })),
  ];
}

/** @param {{name: string, typeName: string}} it */
function typed({ name, typeName }) {
  return { Name: name, Type: typeName };
}

/** @param {(string | false | undefined)[]} parts */
function list(...parts) {
  return parts.filter(Boolean).join(", ");
}

/**
 * @param {string} title
 * @param {string} about
 * @param {Node[]} tables
 */
function section(title, about, tables) {
  return tables.length > 0 ? [element("section", {}, [heading(title, about), ...tables])] : [];
}

/**
 * @param {string} title
 * @param {string} about
 */
function heading(title, about) {
  return element("h2", {}, [title, " ", span("quiet", about)]);
}
