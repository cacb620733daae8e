// The controls of one target: a device or an environment, its features, and the version of SPIR-V.

import { choices, element, find, group, onInput, setText, showChoices } from "./dom.js";
import { chooseDevice, profilesOf } from "./files.js";
import { featureList } from "./request.js";

/**
 * @import { Targets } from "./api.js"
 * @import { NamedFile, Target, View } from "./view.js"
 */

/** Each feature that has a switch, with its label. A switch adds to the list that can also be typed. */
const SWITCHES = Object.entries({
  Int8: "Int8",
  Int16: "Int16",
  Int64: "Int64",
  Float16: "Float16",
  Float64: "Float64",
  StorageBuffer8BitAccess: "8-bit storage",
  StorageBuffer16BitAccess: "16-bit storage",
  ScalarBlockLayout: "Scalar layout",
  Vector16: "Vector16",
  GenericPointer: "Generic pointers",
});

/**
 * A device's file is too large to parse for each key that is typed.
 * @type {WeakMap<NamedFile, string[]>}
 */
const profiles = new WeakMap();

export class TargetControls {
  #device;
  #profile;
  #environment;
  #version;
  #features;
  #switches;

  /**
   * @param {HTMLElement} root
   * @param {(change: (target: Target, view: View) => void) => void} apply
   */
  constructor(root, apply) {
    this.#device = find(".device", HTMLSelectElement, root);
    this.#profile = find(".profile", HTMLSelectElement, root);
    this.#environment = find(".environment", HTMLSelectElement, root);
    this.#version = find(".version", HTMLSelectElement, root);
    this.#features = find(".features", HTMLInputElement, root);
    /** @param {Partial<Target>} fields */
    const set = (fields) => apply((target) => Object.assign(target, fields));
    onInput(this.#device, (device) => apply((target, view) => chooseDevice(view, target, device)));
    onInput(this.#profile, (profile) => set({ profile }));
    onInput(this.#environment, (environment) => set({ environment, spirvVersion: "" }));
    onInput(this.#version, (spirvVersion) => set({ spirvVersion }));
    onInput(this.#features, (features) => set({ features }));
    this.#switches = SWITCHES.map(([name, text]) => {
      const box = element("input", { type: "checkbox", value: name });
      const label = element("label", { title: name }, [box, text]);
      const it = { name, box, label, isOnUnlessNamed: false };
      onInput(box, () => {
        const others = featureList(this.#features.value).filter((typed) => !isSame(typed.replace(/^-/, ""), name));
        const named = box.checked === it.isOnUnlessNamed ? [] : [box.checked ? name : `-${name}`];
        set({ features: [...others, ...named].join(",") });
      });
      find(".switches", HTMLElement, root).append(label);
      return it;
    });
  }

  /**
   * @param {Target} target
   * @param {NamedFile[]} files The devices that the user has brought.
   * @param {Targets} known
   */
  show(target, files, { environments, devices }) {
    const names = (/** @type {{name: string}[]} */ list) => choices(list.map(({ name }) => name));
    const offered = [
      new Option("none", ""),
      ...group("Your files", names(files)),
      ...group("Built in", names(devices)),
    ];
    showChoices(this.#device, offered, target.device);

    const file = files.find(({ name }) => name === target.device);
    if (file && !profiles.has(file)) profiles.set(file, profilesOf(file.bytes));
    showChoices(this.#profile, choices((file && profiles.get(file)) ?? []), target.profile);
    this.#profile.closest("label")?.toggleAttribute("hidden", !target.profile);

    const builtIn = file ? undefined : devices.find(({ name }) => name === target.device);
    const vulkan = names(environments.filter(({ name }) => name.startsWith("vulkan")));
    const own = new Option(builtIn ? `its ${builtIn.environment}` : "the device's", "");
    showChoices(this.#environment, target.device ? [own, ...vulkan] : names(environments), target.environment);

    const environment = environments.find(({ name }) => name === (target.environment || builtIn?.environment));
    const versions = environment?.spirvVersions ?? [...new Set(environments.flatMap((it) => it.spirvVersions))];
    showChoices(this.#version, [new Option("default", ""), ...choices(versions)], target.spirvVersion);

    setText(this.#features, target.features);
    // The server does not say what a device's file has, so it gets no switches.
    const { bareFeatures = [], optionalFeatures = [] } = (!file && environment) || {};
    const had = [...bareFeatures, ...(builtIn?.features ?? [])];
    const isTyped = (/** @type {string} */ name) => featureList(target.features).some((it) => isSame(it, name));
    for (const it of this.#switches) {
      const { name, box, label } = it;
      // These are about blocks, which OpenCL does not have.
      const applies = had.includes("Shader") || !/Buffer|Block/.test(name);
      label.hidden = !applies || !(had.includes(name) || optionalFeatures.includes(name));
      it.isOnUnlessNamed = had.includes(name) || isTyped("all");
      box.checked = (it.isOnUnlessNamed || isTyped(name)) && !isTyped(`-${name}`);
    }
  }
}

/**
 * The server takes a feature's name in any letter case, with or without underscores.
 * @param {string} typed
 * @param {string} name
 */
function isSame(typed, name) {
  return typed.replaceAll("_", "").toLowerCase() === name.toLowerCase();
}
