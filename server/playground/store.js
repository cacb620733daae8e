// The user's work, which the browser keeps in IndexedDB for all its tabs.

/**
 * @import { View } from "./view.js"
 *
 * @typedef {object} Work
 * @property {string} id
 * @property {string} version New with each write, so that a tab can tell that another has written.
 * @property {number} changed When, in milliseconds.
 * @property {View} view
 */

const TABLE = "work";

/**
 * @param {View} view
 * @returns {Work}
 */
export function newWork(view) {
  return { id: newId(), version: "", changed: 0, view };
}

export class Store {
  /**
   * Newest first. It also has what the browser could not keep.
   * @type {Work[]}
   */
  all = [];
  /** @type {IDBDatabase | undefined} */
  #database;
  /** The versions that this tab has read or written. */
  #known = new Set();
  /** @type {Set<Work>} */
  #unsaved = new Set();

  /** Where the browser blocks storage, the store is empty and every `save` fails. */
  async load() {
    addEventListener("beforeunload", (event) => this.#unsaved.size > 0 && event.preventDefault());
    try {
      const opening = indexedDB.open("spvc-playground");
      opening.onupgradeneeded = () => opening.result.createObjectStore(TABLE, { keyPath: "id" });
      this.#database = await resultOf(opening);
      this.all = await resultOf(this.#database.transaction(TABLE).objectStore(TABLE).getAll());
    } catch {}
    this.all.sort((a, b) => b.changed - a.changed);
    for (const { version } of this.all) this.#known.add(version);
  }

  /**
   * The work that has exactly this view, or else a new one, which is yet to be saved.
   * @param {View} view
   * @returns {Work}
   */
  workFor(view) {
    const json = JSON.stringify(view);
    const same = this.all.find((it) => it.view.source.bytes === view.source.bytes && JSON.stringify(it.view) === json);
    return same ?? newWork(view);
  }

  /**
   * If another tab has changed the same work, both versions stay: this one gets a new id.
   * @param {Work} work
   * @returns {Promise<boolean>} Whether the browser kept it.
   */
  async save(work) {
    const version = newId();
    Object.assign(work, { version, changed: Date.now() });
    this.all = [work, ...this.all.filter((it) => it !== work)];
    this.#known.add(version);
    this.#unsaved.add(work);
    const isKept = await this.#write(work, (table, isTaken) => {
      if (isTaken) work.id = newId();
      table.put(work);
    });
    if (isKept && work.version === version) this.#unsaved.delete(work);
    return isKept;
  }

  /** @param {Work} work */
  async remove(work) {
    this.all = this.all.filter((it) => it !== work);
    this.#unsaved.delete(work);
    await this.#write(work, (table, isTaken) => isTaken || table.delete(work.id));
  }

  /**
   * @param {Work} work
   * @param {(table: IDBObjectStore, isTaken: boolean) => void} change Is told if the id has another tab's version.
   * @returns {Promise<boolean>} Whether it succeeded.
   */
  async #write(work, change) {
    try {
      if (!this.#database) return false;
      const transaction = this.#database.transaction(TABLE, "readwrite");
      const table = transaction.objectStore(TABLE);
      const reading = table.get(work.id);
      // An earlier write may give the work a new id while this one waits.
      reading.onsuccess = () =>
        change(table, reading.result?.id === work.id && !this.#known.has(reading.result.version));
      return await new Promise((resolve) => {
        transaction.oncomplete = () => resolve(true);
        transaction.onabort = () => resolve(false);
      });
    } catch {
      // The browser closes the database when the user clears the site's data.
      return false;
    }
  }
}

/**
 * @template Result
 * @param {IDBRequest<Result>} request
 * @returns {Promise<Result>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** `crypto.randomUUID` is missing over plain HTTP. */
function newId() {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}
