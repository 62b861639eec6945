// Immutable snapshots with subscribers, in the shape that React's useSyncExternalStore takes.
// @ts-check

/** @template {object} T */
export class Observable {
  #snapshot;
  /** @type {Set<() => void>} */
  #listeners = new Set();

  /** @param {T} snapshot */
  constructor(snapshot) {
    this.#snapshot = Object.freeze(snapshot);
  }

  /** The same object, until something in it changes. @returns {Readonly<T>} */
  getSnapshot = () => {
    this.check();
    return this.#snapshot;
  };

  /** Calls `listener` after each change, until the returned function is called. @param {() => void} listener */
  subscribe = (listener) => {
    const entry = () => listener();
    if (this.#listeners.add(entry).size === 1) this.watched(true);
    return () => {
      if (this.#listeners.delete(entry) && !this.#listeners.size) this.watched(false);
    };
  };

  /** Runs before each reading. @protected */
  check() {}

  /** @protected @type {(isWatched: boolean) => void} */
  watched() {}

  /** @protected @param {Partial<T>} values */
  publish(values) {
    const old = this.#snapshot;
    if (Object.entries(values).every(([name, value]) => old[/** @type {keyof T} */ (name)] === value)) return;
    this.#snapshot = Object.freeze({ ...old, ...values });
    callAll(this.#listeners, undefined);
  }
}

/**
 * A listener that throws stops neither the others nor the store.
 * @template V
 * @param {Set<(value: V) => void>} listeners
 * @param {V} value
 */
export function callAll(listeners, value) {
  for (const listener of [...listeners]) {
    try {
      if (listeners.has(listener)) listener(value);
    } catch (error) {
      (globalThis.reportError ?? console.error)(error);
    }
  }
}

/**
 * The old value if the new one says the same, so that a view need not draw it again.
 * @template V
 * @param {V | undefined} old
 * @param {V} value
 * @returns {V}
 */
export function reuse(old, value) {
  return old === value || JSON.stringify(old) === JSON.stringify(value) ? /** @type {V} */ (old) : value;
}
