// Joins the parts of the page, binds the keys, and polls the server for each new fit.

import { Refusal, annotator, beforeRetry, get, request } from "./api.js";
import { Bulk } from "./bulk.js";
import { learn, nameOf, setInUse, setKeys, use, used } from "./classes.js";
import { Controller } from "./controller.js";
import { $, count, h, some, withArrows } from "./dom.js";
import { offerExports } from "./exports.js";
import { Lists, TABS } from "./lists.js";
import { RowMap } from "./map.js";
import { Picker } from "./picker.js";
import { showClasses, showAccuracy } from "./progress.js";
import { askForTarget, showProof } from "./proof.js";
import { setRevision } from "./rows.js";

let snapshot = null; // The server's latest overview of all rows.
let failure = null; // Why the last request for one failed.

const session = await retrying(() => get("session"));
session.annotator = annotator || session.annotator;
const map = new RowMap(
  (row) => controller.open(row),
  (lasso) => bulk.open(snapshot, { lasso }),
);
const controller = new Controller(session, {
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
const picker = new Picker($("class-box"), $("matches"), (name) => controller.choose(name), session.maxName);
const bulk = new Bulk(controller, session.maxName);

const BUTTONS = {
  n: ["new", () => picker.open({ prefersNew: true, placeholder: "Name the new class" })],
  s: ["skip", () => controller.skip()],
  u: ["undo", () => controller.undo()],
  r: ["rename", rename],
  y: ["confirm", () => controller.confirm()],
  b: ["bulk", () => bulk.open(snapshot, { list: lists.name, number: lists.classNumber, text: $("search").value })],
  i: ["who", () => ($("who-dialog").showModal(), $("annotator").select())],
  t: ["prove", () => controller.hasTags || askForTarget()],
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
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
  if (event.target.matches("input")) return key === "escape" && event.target.blur();
  const withCommand = event.metaKey || event.ctrlKey;
  if (event.altKey || (withCommand && (key !== "z" || event.shiftKey))) return;
  // On a French keyboard the digits need Shift, and the keys give other signs without it.
  const digit = /^[1-9]$/.test(key) ? key : !event.shiftKey && event.code.match(/^Digit([1-9])$/)?.[1];
  const confirms = key === "enter" && controller.hasTags && !event.target.matches("button:not(.choice)");
  const act = withCommand ? KEYS.get("u") : digit ? () => choose(digit - 1) : KEYS.get(confirms ? "y" : key);
  if (!act) return;
  event.preventDefault();
  // A key that is held down would answer for rows that nobody saw.
  if (!event.repeat || key === "j" || key === "k") act();
}

function choose(place) {
  const name = controller.panel.keys[place];
  if (!controller.card || name) controller.choose(name);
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
  if (fresh.revision !== snapshot?.revision) map.clear();
  [snapshot, controller.fittedSteps] = [fresh, fresh.steps];
  setRevision(snapshot.revision);
  learn(snapshot.names);
  const inUse = snapshot.inUse.map(nameOf);
  if (controller.isCurrent) setKeys(snapshot.keys);
  setInUse(controller.isCurrent ? inUse : [...inUse, ...used()]);
  controller.panel.ticked.forEach((name) => controller.hasTags && use(name));
  if (snapshot.colors) map.setColors(snapshot.colors, snapshot.steps);
  $("count").textContent = `${count(snapshot.counts.given)} of ${some(snapshot.rows, "row")} labelled`;
  const { unfamiliar, counts } = snapshot;
  const news = `${count(unfamiliar)} of the ${some(counts.added, "new row")} may be of a new class. Press W to list them first.`;
  const notices = [...snapshot.notices, ...(unfamiliar ? [news] : [])];
  if ($("notices").textContent !== notices.join("")) {
    $("notices").replaceChildren(...notices.map((text) => h("p", { className: "banner" }, text)));
  }
  showAccuracy(snapshot, controller.hasTags);
  showProof(snapshot.proof);
  controller.setPhase(snapshot.proof?.uncovered ? "outgrown" : snapshot.proof?.phase);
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
offerExports(session, controller.outbox);
$("annotator-name").textContent = $("annotator").value = session.annotator;
$("annotator").addEventListener("keydown", async (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  await controller.outbox.flush();
  location.search = new URLSearchParams({ by: $("annotator").value.trim() });
});
$("confirm").hidden = !controller.hasTags;
$("prove").hidden = $("why-title").hidden = $("why").hidden = controller.hasTags;
withArrows($("classes"));
map.setListed(lists.classNumber);
for (const [id, act] of Object.values(BUTTONS)) $(id).onclick = act;
addEventListener("beforeunload", (event) => controller.outbox.error && controller.outbox.waiting.length && event.preventDefault());
await retrying(() => controller.start());
addEventListener("keydown", press);
poll();
