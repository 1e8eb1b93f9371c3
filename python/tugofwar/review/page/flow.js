// Which row is shown, and what an answer does. An answer names the row that is on the screen, and
// the next row comes from those already here, so nothing waits for the server.

import { coalesced, get } from "./api.js";
import { named, use } from "./classes.js";
import { Desk } from "./desk.js";
import { $, say, some } from "./dom.js";
import { Outbox } from "./outbox.js";
import { pictureAddress } from "./rows.js";

const LOW = 20; // rows in the queue, below which more are asked for
const PRELOADED = 3; // pictures

export class Flow {
  // `onShow(row)` follows the screen, and `onSend()` the outbox.
  constructor(identity, { onShow, onSend }) {
    Object.assign(this, { onShow, queue: [], history: [], finished: false, fitted: -1, turn: 0 });
    this.source = null; // gives the row after this one, if it is not from the queue
    this.desk = new Desk({ choose: (name) => this.label(name), open: (row) => this.open(row) });
    const place = () => ({ row: this.card?.row ?? null, deliberate: this.source !== null });
    this.outbox = new Outbox(identity, place, (refusals) => {
      if (refusals.length) say(`Not saved: ${refusals[0]}`, true);
      onSend();
    });
  }

  get card() {
    return this.desk.card;
  }

  // Whether the last fit has seen every action.
  get isCurrent() {
    return !this.outbox.waiting.length && this.fitted >= this.outbox.steps;
  }

  async start() {
    await this.outbox.flush();
    const reply = await this.#recall();
    if (reply.card) this.show(named(reply, [reply.card])[0], reply.deliberate ? () => null : null);
    else this.desk.show(null, "Choosing the rows to label…");
  }

  async #recall() {
    const reply = await get("place");
    const cards = named(reply, reply.recent.map((step) => step.card));
    const before = (card) => ({ ...card, label: null, skipped: false, choices: card.choices.map(([name]) => [name]) });
    if (!this.history.length && !this.outbox.waiting.length && reply.steps >= this.outbox.steps) {
      this.history = reply.recent.map(({ key, size }, place) => ({ key, size, card: before(cards[place]) }));
    }
    return reply;
  }

  show(card, source = null) {
    // A suggestion that is left without an answer is the first to come back.
    if (this.card && !this.source) this.queue.unshift(this.card);
    this.#present(card, source);
  }

  #present(card, source) {
    this.source = source;
    this.turn += 1;
    this.queue = this.queue.filter((other) => source || other.row !== card?.row);
    this.desk.show(card, this.finished ? "Every row is labelled or skipped." : "Waiting for the next rows…");
    $("back").hidden = source === null;
    for (const next of this.queue.slice(0, PRELOADED)) if (next.picture) new Image().src = pictureAddress(next, "large");
    this.outbox.tellPlace();
    this.onShow(card?.row ?? null);
    if (this.queue.length < LOW) this.refill();
    if (this.isCurrent) this.refresh();
  }

  // Until the row arrives there is none, so that a quick key cannot land on the one before.
  async open(row) {
    this.show(null, () => null);
    const { turn } = this;
    const reply = await get(`rows/${row}`).catch(() => null);
    if (this.turn === turn) this.#present(reply ? named(reply, [reply.card])[0] : this.queue[0] ?? null, reply && this.source);
  }

  resume() {
    if (this.source) this.#present(this.queue[0] ?? null, null);
  }

  label(name) {
    if (name === null && this.card?.label === null) return say("This row has no label to take away.");
    if (this.card && name !== null) use(name);
    this.#answer({ kind: "label", label: name }, name === null ? "took the label away" : name);
  }

  skip() {
    this.#answer({ kind: "skip" }, "skipped");
  }

  #answer(action, words) {
    const { card } = this;
    if (!card) return say("There is no row on the screen, so that key was not used.", true);
    const key = this.outbox.add({ ...action, row: card.row });
    this.history.push({ key, card, source: this.source, size: 1 });
    this.queue = this.queue.filter((other) => other.row !== card.row);
    const next = this.source?.(card);
    this.#present(next ?? this.queue[0] ?? null, next ? this.source : null);
    say(`Row ${card.id}: ${words}`);
  }

  rename(old, label) {
    if (old === label) return;
    use(label);
    this.history.push({ key: this.outbox.add({ kind: "rename", old, label }), card: null });
    say(`The class ${old} is now ${label}.`);
  }

  undo() {
    const step = this.history.pop();
    if (!step) return say("There is nothing to undo.");
    const isOne = step.size === 1;
    this.outbox.add({ kind: "undo", target: step.key, row: isOne ? step.card.row : undefined });
    if (isOne) this.show(step.card, step.source ?? null);
    say(isOne ? `Undone: row ${step.card.id}` : `Undone: ${step.size ? some(step.size, "answer") : "the renaming"}`);
    if (!this.history.length) this.outbox.flush().then(() => this.#recall()).catch(console.warn);
  }

  refill = coalesced(async () => {
    const reply = await get("queue");
    const fresh = named(reply, reply.cards).filter((card) => !this.outbox.isStale(card));
    // Rows that an undo brought back are missing from a reply that is older than the undo.
    const restored = this.queue.filter((card) => this.outbox.isStale({ ...card, steps: reply.steps }));
    this.queue = [...restored, ...fresh].filter((card) => this.source || card.row !== this.card?.row);
    const [wasFinished, isWaiting] = [this.finished, !this.card && !this.source];
    this.finished = reply.finished;
    if (isWaiting && (this.queue.length || this.finished !== wasFinished)) this.#present(this.queue[0] ?? null, null);
  });

  // The chances and the reasons of the row on the screen, by the last fit.
  refresh = coalesced(async () => {
    const { card, turn } = this;
    if (!card) return;
    const reply = await get(`rows/${card.row}`);
    const [fresh] = named(reply, [reply.card]);
    if (this.turn !== turn || this.outbox.isStale(fresh)) return;
    this.desk.update(fresh);
    const reasons = await get(`rows/${card.row}/reasons`);
    if (this.turn === turn) this.desk.explain(named(reasons, reasons.cards));
  });
}
