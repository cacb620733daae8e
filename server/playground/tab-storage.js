// Values that last as long as the browser's tab.

/**
 * Where the browser blocks storage, the value lasts until the page is left.
 * @param {string} key
 */
export function tabStorage(key) {
  let value = "";
  try {
    value = sessionStorage.getItem(key) ?? "";
  } catch {}
  return {
    get: () => value,
    /** @param {string} next */
    set(next) {
      value = next;
      try {
        sessionStorage.setItem(key, next);
      } catch {}
    },
  };
}
