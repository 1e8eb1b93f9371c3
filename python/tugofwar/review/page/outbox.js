// Actions on their way to the server, in order. Each waits in the browser's storage until the
// server has it on disk, and has a key by which the server ignores a second copy.

import { Refusal, beforeRetry, post } from "./api.js";

// Judgements: the actions in one request, which fit the server's limit, and the seconds to wait for it.
const [BATCH, TIMEOUT] = [200, 10];

export class Outbox {
  // `place()` gives the row on the screen. `onChange(refusals)` is called as requests go and return.
  constructor({ identity, annotator }, place, onChange) {
    Object.assign(this, { prefix: `tugofwar ${identity} `, annotator, place, onChange });
    this.waiting = Object.keys(localStorage)
      .filter((name) => name.startsWith(this.prefix))
      .map((name) => JSON.parse(localStorage.getItem(name)))
      .sort((one, other) => one.time - other.time);
    this.steps = 0; // The length of the server's log when it last took actions.
    this.stepOf = new Map(); // For each row, the length from which the log holds its last action.
    this.error = null;
    this.time = 0;
    this.moved = false; // Whether the server has yet to hear which row is on the screen.
    this.sending = null;
  }

  add(action) {
    this.time = Math.max(Date.now(), this.time + 1);
    const entry = { ...action, key: crypto.randomUUID(), time: this.time, by: this.annotator };
    this.waiting.push(entry);
    this.stepOf.set(entry.row, Infinity);
    try {
      localStorage.setItem(this.prefix + entry.key, JSON.stringify(entry));
    } catch (error) {
      console.warn(error); // The storage is full, but the action is still sent.
    }
    this.onChange([]); // An earlier request may still be under way, and this action is not saved yet.
    this.flush();
    return entry.key;
  }

  // Whether the card was made before the last action on its row arrived.
  isStale(card) {
    return card.steps < (this.stepOf.get(card.row) ?? 0);
  }

  tellPlace() {
    this.moved = true;
    this.flush();
  }

  // Resolves once the server has everything.
  flush() {
    this.sending ??= this.#send();
    return this.sending;
  }

  async #send() {
    await null; // This lets the caller show the next row first, so that one request tells of both.
    while (this.waiting.length || this.moved) {
      const actions = this.waiting.slice(0, BATCH);
      this.moved = false;
      this.onChange([]);
      try {
        this.#taken(actions, await post("actions", { actions, ...this.place() }, TIMEOUT));
      } catch (error) {
        [this.error, this.moved] = [error instanceof Refusal ? error : new Error("lost"), true];
        this.onChange([]);
        await beforeRetry();
      }
    }
    this.sending = null;
  }

  #taken(actions, { refused, steps }) {
    this.waiting.splice(0, actions.length);
    for (const { key, row } of actions) {
      localStorage.removeItem(this.prefix + key);
      if (!this.waiting.some((later) => later.row === row)) this.stepOf.set(row, steps);
    }
    [this.steps, this.error] = [steps, null];
    this.onChange(Object.values(refused));
  }
}
