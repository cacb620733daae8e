// A control for each option of the source's language.

import { choices, element, find, setText, showChoices } from "./dom.js";
import { OPTIONS, optionsOf } from "./options.js";

export class OptionControls {
  #controls;

  /** @param {(field: string, value: string) => void} onChange */
  constructor(onChange) {
    this.#controls = OPTIONS.map((option) => {
      const control = Object.assign(newControl(option), { id: option.field });
      const title = element("span", {}, [option.label]);
      const label = element("label", { className: option.control ?? "" }, [title, control]);
      control.addEventListener("input", () => {
        const isOff = isCheckbox(control) && !control.checked;
        onChange(option.field, isOff ? "" : control.value);
      });
      find(option.common ? "#common-options" : "#other-options", HTMLElement).append(label);
      return { option, control, label };
    });
  }

  /**
   * @param {import("./view.js").View} view
   * @param {Record<string, string>} inferred What the page uses for options that are left empty.
   */
  show({ language, options }, inferred) {
    const offered = optionsOf(language);
    for (const { option, control, label } of this.#controls) {
      const value = options[option.field] ?? "";
      const unset = inferred[option.field];
      label.hidden = !offered.includes(option);
      if (control instanceof HTMLSelectElement) {
        const first = new Option(unset ? `(${unset})` : option.hint, "");
        showChoices(control, [first, ...choices(option.choices ?? [])], value);
      } else if (isCheckbox(control)) {
        control.checked = value !== "";
      } else {
        const isMain = option.field === "entry" && ["glsl", "hlsl"].includes(language);
        control.placeholder = unset ?? (isMain ? "main" : (option.hint ?? ""));
        setText(control, value);
      }
    }
    const count = offered.filter(({ common, field }) => !common && options[field]).length;
    find("#options-set", HTMLElement).textContent = count > 0 ? `(${count} set)` : "";
  }
}

/** @param {import("./options.js").Option} option */
function newControl({ choices, control }) {
  if (choices) return element("select");
  if (control === "checkbox") return element("input", { type: "checkbox" });
  const properties = { spellcheck: false, autocapitalize: "off" };
  return control === "lines" ? element("textarea", { ...properties, rows: 2 }) : element("input", properties);
}

/**
 * @param {HTMLElement} control
 * @returns {control is HTMLInputElement & {type: "checkbox"}}
 */
function isCheckbox(control) {
  return control instanceof HTMLInputElement && control.type === "checkbox";
}
