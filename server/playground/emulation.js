// What a module emulates, and what that added: it is compared with the module for a device that has every feature.

import { element, table } from "./dom.js";
import { opcodesOf } from "./listing.js";

/** @import { Compiled } from "./api.js" */

const REWRITTEN =
  "This module has no more instructions than the native one, since its code is generated in another way. The opcodes show what it does instead.";

/**
 * @param {Compiled} compiled
 * @param {Compiled | undefined} native If it compiled.
 * @returns {{summary: (Node | string)[], details: Node[]}}
 */
export function describeEmulation(compiled, native) {
  const { emulated, capabilities } = compiled.reflection;
  // Reflection names the emulated types. That storage is emulated shows only in a capability that is not declared.
  const avoided = native?.reflection.capabilities.filter((it) => !capabilities.includes(it)) ?? [];
  const features = [...new Set([...emulated, ...avoided])];
  if (features.length === 0)
    return { summary: ["Emulates nothing"], details: [element("p", {}, ["Nothing is emulated."])] };

  const names = ["Emulates", ...features.map((name) => element("code", {}, [name]))];
  const lead = `This target lacks ${new Intl.ListFormat("en").format(features)}.`;
  // An API may have no such feature at all.
  if (!native || features.every((it) => native.reflection.emulated.includes(it))) {
    return { summary: names, details: [element("p", {}, [`${lead} There is no native module to compare with.`])] };
  }

  const [before, after] = [opcodesOf(native.disassembly), opcodesOf(compiled.disassembly)];
  const [bytesBefore, bytesAfter] = [atob(native.module).length, atob(compiled.module).length];
  const [countsBefore, countsAfter] = [tally(before), tally(after)];
  const changes = [...new Set([...before, ...after])]
    .map((name) => ({ name, from: countsBefore.get(name) ?? 0, to: countsAfter.get(name) ?? 0 }))
    .filter(({ from, to }) => from !== to)
    .sort((a, b) => b.to - b.from - (a.to - a.from));
  const totals = [
    { name: "Instructions", from: before.length, to: after.length },
    { name: "Bytes", from: bytesBefore, to: bytesAfter },
  ];
  const cost = `${signed(after.length - before.length)} instructions, ${signed(bytesAfter - bytesBefore)} bytes`;
  return {
    summary: [...names, element("b", {}, [cost])],
    details: [
      element("p", {}, [`${lead} “Native” is the same source, compiled with all features.`]),
      ...(after.length > before.length ? [] : [element("p", { className: "quiet" }, [REWRITTEN])]),
      ...table(["In all"], totals.map(row)),
      ...table(["By opcode"], changes.map(row)),
    ],
  };
}

/** @param {{name: string, from: number, to: number}} change */
function row({ name, from, to }) {
  return { Name: name, Native: from.toLocaleString("en"), Here: to.toLocaleString("en"), Added: signed(to - from) };
}

/** @param {string[]} opcodes */
function tally(opcodes) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const opcode of opcodes) counts.set(opcode, (counts.get(opcode) ?? 0) + 1);
  return counts;
}

/** @param {number} number */
function signed(number) {
  return number.toLocaleString("en", { signDisplay: "always" });
}
