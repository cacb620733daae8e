// The controls that describe a device: its environment, and a switch for each common feature.

import { element, find, setOptions } from "./dom.js";

/** @import { Device, Environment } from "./api.js" */

/** Each feature that has a switch, with its label. The rest can be typed. */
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

export class DeviceControls {
  #environments;
  #target;
  #switches;
  #more;

  /**
   * @param {HTMLElement} root
   * @param {Environment[]} environments
   * @param {() => void} onChange
   */
  constructor(root, environments, onChange) {
    this.#environments = environments;
    this.#target = find(".target", HTMLSelectElement, root);
    this.#switches = find(".features", HTMLElement, root);
    this.#more = find(".more", HTMLInputElement, root);
    setOptions(
      this.#target,
      environments.map(({ name }) => name),
    );
    this.#target.addEventListener("change", () => {
      this.#showSwitches(this.#switched());
      onChange();
    });
    this.#switches.addEventListener("change", onChange);
    this.#more.addEventListener("change", onChange);
  }

  /** @returns {Device} */
  get device() {
    const typed = this.#more.value.split(/[\s,]+/).filter(Boolean);
    return { target: this.#target.value, features: [...this.#switched(), ...typed] };
  }

  set device({ target, features }) {
    this.#target.value = target;
    this.#more.value = "";
    this.#showSwitches(features);
  }

  /** How the switches differ from the bare device. */
  #switched() {
    return [...this.#switches.querySelectorAll("input")]
      .filter((box) => box.checked !== box.defaultChecked)
      .map((box) => (box.checked ? box.value : `-${box.value}`));
  }

  /** @param {string[]} features */
  #showSwitches(features) {
    const { bareFeatures = [], optionalFeatures = [] } = this.#environments[this.#target.selectedIndex] ?? {};
    // These are about blocks, which OpenCL does not have.
    const applies = (/** @type {string} */ name) => bareFeatures.includes("Shader") || !/Buffer|Block/.test(name);
    this.#switches.replaceChildren();
    for (const [value, label] of SWITCHES) {
      const defaultChecked = bareFeatures.includes(value);
      if (!applies(value) || !(defaultChecked || optionalFeatures.includes(value))) continue;
      const checked = defaultChecked || features.includes(value);
      const box = element("input", { type: "checkbox", value, defaultChecked, checked });
      this.#switches.append(element("label", { title: value }, [box, label]));
    }
  }
}
