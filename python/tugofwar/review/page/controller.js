// Decides which row is shown, and acts on an answer. An answer names the row that is on the screen,
// and the next row comes from a queue of suggestions in the browser, so no key waits for the server.

import { coalesced, get } from "./api.js";
import { inWords, learn, moveKey, named, namesIn, setKeys, use } from "./classes.js";
import { $, say, some } from "./dom.js";
import { Outbox } from "./outbox.js";
import { RowPanel } from "./panel.js";
import { pictureAddress } from "./rows.js";

// Judgements: a queue shorter than MIN_QUEUE is refilled, and its first pictures are loaded early.
const [MIN_QUEUE, PRELOADED] = [20, 3];

export class Controller {
  // `onShow(card)` is called when another row is shown, and `onSend()` when the outbox changes.
  constructor(session, { onShow, onSend }) {
    Object.assign(this, { onShow, queue: [], history: [], finished: false, fittedSteps: -1 });
    this.turn = 0; // It counts the rows shown, so that a late reply about an earlier one is dropped.
    this.source = null; // For a row that is not from the queue, this function gives the next one.
    this.hasTags = session.mark !== null;
    this.panel = new RowPanel({ choose: (name) => this.choose(name), open: (row) => this.open(row), hasTags: this.hasTags });
    const place = () => ({ row: this.card?.row ?? null, deliberate: this.source !== null });
    this.outbox = new Outbox(session, place, (refusals) => {
      if (refusals.length) say(`Not saved: ${refusals[0]}`, true);
      onSend();
    });
  }

  get card() {
    return this.panel.card;
  }

  // Whether the last fit has seen every action.
  get isCurrent() {
    return !this.outbox.waiting.length && this.fittedSteps >= this.outbox.steps;
  }

  get #whyNoRow() {
    const texts = { proven: "The proof is done, and needs no more answers.", blocked: "The proof needs some of the skipped rows. Press P to list them." };
    return texts[this.phase] ?? (this.finished ? "Every row is labelled or skipped." : "Waiting for the next rows…");
  }

  // Of the proof. At its end the suggestion on the screen is no longer needed.
  setPhase(phase) {
    const [hasChanged, isOver] = [phase !== this.phase, phase === "proven" || phase === "blocked"];
    this.phase = phase;
    if (!hasChanged || this.source || !(isOver || !this.card)) return;
    if (isOver) this.queue = [];
    this.#present(null, null);
  }

  async start() {
    await this.outbox.flush();
    const reply = await this.#recall();
    learn(reply.names);
    setKeys(reply.keys);
    if (reply.card) this.show(named(reply, [reply.card])[0], reply.deliberate ? () => null : null);
    else this.panel.show(null, "Choosing the rows to label…");
  }

  // Fetches the row that was on the screen, and the steps to undo if this page knows of none.
  async #recall() {
    const reply = await get("place");
    const cards = named(reply, reply.recent.map((step) => step.card));
    const before = (card) => ({ ...card, label: null, skipped: false, choices: card.choices.map(([name]) => [name]) });
    if (!this.history.length && !this.outbox.waiting.length && reply.steps >= this.outbox.steps) {
      this.history = reply.recent.map(({ key, size, kind }, place) => ({ key, size, card: ["label", "skip"].includes(kind) ? before(cards[place]) : null }));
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
    this.panel.show(card, this.#whyNoRow);
    $("back").hidden = source === null;
    for (const next of this.queue.slice(0, PRELOADED)) if (next.picture) new Image().src = pictureAddress(next, "large");
    this.outbox.tellPlace();
    this.onShow(card);
    if (this.queue.length < MIN_QUEUE) this.refill();
    if (this.isCurrent) this.refresh();
  }

  // No row is shown until this one arrives, so that a quick key cannot label the previous one.
  async open(row) {
    this.show(null, () => null);
    const { turn } = this;
    const reply = await get(`rows/${row}`).catch(() => null);
    if (this.turn === turn) this.#present(reply ? named(reply, [reply.card])[0] : this.queue[0] ?? null, reply && this.source);
  }

  resume() {
    if (this.source) this.#present(this.queue[0] ?? null, null);
  }

  // Gives the row that class, or where a row may have several, ticks or unticks it.
  choose(name) {
    if (!this.hasTags || !this.card) return this.label(name);
    use(name);
    this.panel.toggle(name);
  }

  // Gives the row the ticked labels, or else the class that is shown as the best.
  confirm() {
    const label = this.hasTags ? [...this.panel.ticked] : (this.card?.label ?? this.card?.guess ?? null);
    if (label !== null) this.label(label);
    else say("This row has no guess to agree with.");
  }

  label(label) {
    if (label === null && this.card?.label === null) return say("This row has no label to take away.");
    if (this.card) namesIn(label).forEach(use);
    this.#answer({ kind: "label", label }, label === null ? "took the label away" : inWords(label));
  }

  // Takes note of a step in bulk, which the server has recorded already.
  didInBulk(key, { size, steps }) {
    this.outbox.steps = Math.max(this.outbox.steps, steps);
    this.history.push({ key, size, card: null });
    this.queue = [];
    if (!this.source) this.#present(null, null);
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
    moveKey(old, label);
    use(label);
    this.history.push({ key: this.outbox.add({ kind: "rename", old, label }), card: null });
    say(`The class ${old} is now ${label}.`);
  }

  undo() {
    const step = this.history.pop();
    if (!step) return say("There is nothing to undo.");
    const isOne = step.size === 1 && step.card !== null;
    this.outbox.add({ kind: "undo", target: step.key, row: isOne ? step.card.row : undefined });
    if (isOne) this.show(step.card, step.source ?? null);
    say(isOne ? `Undone: row ${step.card.id}` : `Undone: ${step.size ? some(step.size, "row") : "the renaming"}`);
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

  // Fetches the last fit's chances and reasons for the row on the screen.
  refresh = coalesced(async () => {
    const { card, turn } = this;
    if (!card) return;
    const reply = await get(`rows/${card.row}`);
    const [fresh] = named(reply, [reply.card]);
    if (this.turn !== turn || this.outbox.isStale(fresh)) return;
    if (fresh.drawn !== card.drawn) return this.#present(fresh, this.source);
    this.panel.update(fresh);
    if (this.hasTags) return;
    const reasons = await get(`rows/${card.row}/reasons`);
    if (this.turn === turn) this.panel.explain(named(reasons, reasons.cards), reasons.columns);
  });
}
