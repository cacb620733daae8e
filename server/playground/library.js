// The list of the user's work and the examples, and which of them is open. Opening one never changes another.

import { find, group, onInput, showChoices } from "./dom.js";
import { listExamples, loadExample } from "./examples.js";
import { titleOf } from "./languages.js";
import { fromFragment, LinkError } from "./link.js";
import { tell } from "./notice.js";
import { newWork, Store } from "./store.js";
import { tabStorage } from "./tab-storage.js";

/**
 * @import { Example } from "./examples.js"
 * @import { Work } from "./store.js"
 * @import { View } from "./view.js"
 */

const WHEN = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", hour: "numeric", minute: "numeric" });

export class Library {
  #select = find("#library", HTMLSelectElement);
  #delete = find("#delete", HTMLButtonElement);
  #store = new Store();
  /** The id of the open work, or the file of the open example. */
  #place = tabStorage("open");
  /** @type {Example[]} */
  #examples = [];
  /** @type {string[]} */
  #languages = [];
  /**
   * An example is not in the store until it is changed.
   * @type {Work | undefined}
   */
  #open;
  /** Counts what was asked for, so that an example that arrives late does not replace a later choice. */
  #turn = 0;
  #page;

  /** @param {{onOpen: (view: View) => void, onFailure: (error: unknown) => void}} page */
  constructor(page) {
    this.#page = page;
    onInput(this.#select, (place) => this.#go(place).catch(page.onFailure));
    this.#delete.addEventListener("click", () => this.#remove().catch(page.onFailure));
    addEventListener("hashchange", () => this.#follow().catch(page.onFailure));
  }

  get isExample() {
    return !this.#store.all.some((it) => it === this.#open);
  }

  /** Opens the link in the address, or what the tab had open, or the newest work, or the first example. */
  async start() {
    if (this.#open) return;
    this.#examples = await listExamples();
    await this.#store.load();
    await this.#follow();
    if (!this.#open) await this.#go(this.#place.get());
  }

  /** @param {string[]} languages Those whose examples the server can compile. */
  offer(languages) {
    this.#languages = languages;
    this.#show();
  }

  /**
   * Adds a view to the user's work, and opens it.
   * @param {View} view
   */
  add(view) {
    this.#turn++;
    const work = this.#store.workFor(view);
    this.#open = work;
    this.save();
    this.#page.onOpen(work.view);
  }

  /** Keeps the open view, after a change. */
  async save() {
    if (!this.#open) return;
    const saving = this.#store.save(this.#open);
    this.#show();
    if (!(await saving)) tell("The browser cannot store this work, so it lasts only until you leave the page.");
    this.#show();
  }

  /** @param {string} place */
  async #go(place) {
    const turn = ++this.#turn;
    const named = this.#examples.find(({ file }) => file === place);
    let work = named ? undefined : (this.#store.all.find(({ id }) => id === place) ?? this.#store.all[0]);
    const example = named ?? this.#examples[0];
    try {
      if (!work && example) {
        this.#select.ariaBusy = "true";
        const view = { ...(await loadExample(example)), devices: [...(this.#open?.view.devices ?? [])] };
        work = newWork(view);
      }
      if (!work || turn !== this.#turn) return;
      this.#open = work;
      this.#page.onOpen(work.view);
    } finally {
      if (turn === this.#turn) this.#show();
    }
  }

  /** Opens what the fragment has, and takes it from the address, which would not follow later changes. */
  async #follow() {
    const fragment = location.hash;
    if (!fragment) return;
    try {
      if (this.#examples.some(({ file }) => `#${file}` === fragment)) await this.#go(fragment.slice(1));
      else this.add(await fromFragment(fragment));
    } catch (error) {
      if (!(error instanceof LinkError)) throw error;
      tell(error.message);
    }
    history.replaceState(null, "", location.pathname);
  }

  async #remove() {
    const work = this.#open;
    if (!work) return;
    tell(`Deleted ${work.view.source.name}.`, () => this.add(work.view));
    await Promise.all([this.#store.remove(work), this.#go("")]);
  }

  #show() {
    if (!this.#open) return;
    const place = this.isExample ? this.#open.view.source.name : this.#open.id;
    const own = this.#store.all.map((it) => new Option(`${it.view.source.name}, ${WHEN.format(it.changed)}`, it.id));
    const examples = this.#examples
      .filter(({ file, language }) => file === place || this.#languages.includes(language))
      .map(({ file, language, title }) => new Option(`${titleOf(language)}: ${title}`, file));
    showChoices(this.#select, [...group("Your work", own), ...group("Examples", examples)], place);
    this.#select.ariaBusy = "false";
    this.#delete.disabled = this.isExample;
    this.#place.set(place);
  }
}
