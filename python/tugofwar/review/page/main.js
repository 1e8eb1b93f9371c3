// Joins the parts of the page, binds the keys, and polls the server for each new fit.

import { Refusal, beforeRetry, get, request } from "./api.js";
import { learn, nameOf, setInUse, used } from "./classes.js";
import { Controller } from "./controller.js";
import { $, count, h, some, withArrows } from "./dom.js";
import { Lists, TABS } from "./lists.js";
import { RowMap } from "./map.js";
import { Picker } from "./picker.js";
import { showClasses, showAccuracy } from "./progress.js";
import { askForTarget, showProof } from "./proof.js";

// Judgements: the seconds that an export may take, and for which the browser keeps it for saving.
const [EXPORT_TIMEOUT, EXPORT_KEPT] = [3600, 60];

let snapshot = null; // The server's latest overview of all rows.
let failure = null; // Why the last request for one failed.

const session = await retrying(() => get("session"));
const map = new RowMap((row) => controller.open(row));
const controller = new Controller(session.identity, {
  onShow(card) {
    map.setCurrent(card && !card.drawn ? card.row : null); // Its place would give a drawn row's class away.
    lists.mark(card?.row ?? null);
  },
  onSend: showConnection,
});
const lists = new Lists(controller, (number) => {
  map.setListed(number);
  drawClasses();
});
const picker = new Picker((name) => controller.label(name), session.maxName);

const BUTTONS = {
  n: ["new", () => picker.open({ prefersNew: true, placeholder: "Name the new class" })],
  s: ["skip", () => controller.skip()],
  u: ["undo", () => controller.undo()],
  r: ["rename", rename],
  t: ["prove", askForTarget],
  e: ["export", () => $("export-dialog").showModal()],
  "?": ["help", () => $("help-dialog").showModal()],
  escape: ["back", () => controller.resume()],
};
const KEYS = new Map([
  ...Object.entries(BUTTONS).map(([key, [, act]]) => [key, act]),
  ...Object.entries(TABS).map(([name, { key }]) => [key.toLowerCase(), () => lists.choose(name)]),
  ["/", () => picker.open()],
  ["x", () => controller.label(null)],
  ["j", () => lists.move(1)],
  ["k", () => lists.move(-1)],
  ["f", () => $("search").select()],
  ["m", () => $("map").focus()],
  ["c", () => $("classes").querySelector("button")?.focus()],
]);

function rename() {
  const old = nameOf(lists.classNumber);
  if (old !== null) picker.open({ prefersNew: true, placeholder: `Rename ${old} to`, take: (name) => controller.rename(old, name) });
}

function press(event) {
  const key = event.key.toLowerCase();
  if (document.querySelector("dialog[open]")) return;
  if (event.target.matches("input")) return key === "escape" && event.target.blur();
  const withCommand = event.metaKey || event.ctrlKey;
  if (event.altKey || (withCommand && (key !== "z" || event.shiftKey))) return;
  // On a French keyboard the digits need Shift, and the keys give other signs without it.
  const digit = /^[1-9]$/.test(key) ? key : !event.shiftKey && event.code.match(/^Digit([1-9])$/)?.[1];
  const act = withCommand ? KEYS.get("u") : digit ? () => choose(digit - 1) : KEYS.get(key);
  if (!act) return;
  event.preventDefault();
  // A key that is held down would answer for rows that nobody saw.
  if (!event.repeat || key === "j" || key === "k") act();
}

function choose(place) {
  if (!controller.card || place < controller.panel.keys.length) controller.label(controller.panel.keys[place]);
}

async function download(file) {
  const name = `${session.name.replace(/\.[^.]*$/, "")}.${file}`;
  $("export-note").textContent = `Making ${name}…`;
  try {
    await controller.outbox.flush(); // The file must have the last label too.
    const href = URL.createObjectURL(await (await request(`export/${file}`, {}, EXPORT_TIMEOUT)).blob());
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 1000 * EXPORT_KEPT);
    $("export-note").textContent = `${name} is in your downloads.`;
  } catch (error) {
    $("export-note").textContent = `Not exported: ${error.message}`;
  }
}

function drawClasses() {
  if (snapshot) showClasses(snapshot, lists.classNumber, (number) => lists.choose(number === lists.classNumber ? "all" : `${number}`));
}

function showFailure(error, waiting = 0) {
  const kept = waiting ? ` This browser keeps ${some(waiting, "answer")} until the server has ${waiting > 1 ? "them" : "it"}.` : "";
  const cause = error instanceof Refusal ? `The server refuses: ${error.message}` : "The connection is lost. Start tugofwar review again, and this page goes on.";
  $("lost").hidden = !error;
  if (error && $("lost").textContent !== cause + kept) $("lost").textContent = cause + kept;
}

function showConnection() {
  const { waiting, error } = controller.outbox;
  showFailure(error ?? failure, waiting.length);
  $("saved").textContent = waiting.length ? `Saving ${count(waiting.length)}…` : controller.isCurrent ? "Saved" : "Saved, refitting…";
}

async function retrying(call) {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      showFailure(error);
      await beforeRetry();
    }
  }
}

async function apply(fresh) {
  const changed = (part) => fresh.versions[part] !== snapshot?.versions[part];
  const [isFitted, isSuggested, isListed] = [changed("fit"), changed("suggestions"), changed("lists") || !snapshot];
  [snapshot, controller.fittedSteps] = [fresh, fresh.steps];
  learn(snapshot.names);
  const inUse = snapshot.inUse.map(nameOf);
  setInUse(controller.isCurrent ? inUse : [...inUse, ...used()]);
  if (snapshot.colors) map.setColors(snapshot.colors, snapshot.steps);
  $("count").textContent = `${count(snapshot.counts.given)} of ${some(session.rows, "row")} labelled`;
  if ($("notices").textContent !== snapshot.notices.join("")) {
    $("notices").replaceChildren(...snapshot.notices.map((text) => h("p", { className: "banner" }, text)));
  }
  showAccuracy(snapshot, session.rows);
  showProof(snapshot.proof);
  controller.setPhase(snapshot.proof?.phase);
  drawClasses();
  lists.showTabs(snapshot.counts);
  if (isFitted || isSuggested) controller.refill();
  if (isSuggested && controller.isCurrent) controller.refresh();
  if (isListed) lists.load();
  if (snapshot.hasMap && !map.points) map.setPoints(await (await request("map")).arrayBuffer());
}

// The server holds each request until it has something new. After a failure it may have restarted
// and be counting its versions anew, so the page then forgets those that it has seen.
async function poll() {
  for (;;) {
    try {
      const fresh = await get("snapshot", { after: snapshot?.version ?? 0, fit: snapshot?.versions.fit ?? 0 });
      failure = null;
      await apply(fresh);
    } catch (error) {
      console.warn(error);
      [snapshot, failure] = [null, error];
    }
    showConnection();
    if (failure) await beforeRetry();
  }
}

$("name").textContent = session.name;
document.title = `${session.name} · tugofwar review`;
for (const button of document.querySelectorAll("[data-close]")) button.onclick = () => button.closest("dialog").close();
for (const button of document.querySelectorAll("[data-file]")) {
  const { file } = button.dataset;
  button.onclick = () => download(file);
  if (file === "model.tow" && !session.hasModel) Object.assign(button, { disabled: true, textContent: "None, as the rows have no features" });
}
withArrows($("classes"));
map.setListed(lists.classNumber);
for (const [id, act] of Object.values(BUTTONS)) $(id).onclick = act;
addEventListener("beforeunload", (event) => controller.outbox.error && controller.outbox.waiting.length && event.preventDefault());
await retrying(() => controller.start());
addEventListener("keydown", press);
poll();
