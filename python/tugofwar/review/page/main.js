// Joins the parts of the page, binds the keys, and follows the server's news.

import { Refusal, get, pause, request } from "./api.js";
import { learn, nameOf, setInUse, used } from "./classes.js";
import { setUpDialogs } from "./dialogs.js";
import { $, count, h, some, withArrows } from "./dom.js";
import { Flow } from "./flow.js";
import { Lists, TABS } from "./lists.js";
import { RowMap } from "./map.js";
import { Picker } from "./picker.js";
import { showClasses, showOutlook } from "./progress.js";

let news = null;
let failure = null; // of the last request for news

const session = await patiently(() => get("session"));
const map = new RowMap((row) => flow.open(row));
const flow = new Flow(session.identity, {
  onShow(row) {
    map.setCurrent(row);
    lists.mark(row);
  },
  onSend: showConnection,
});
const lists = new Lists(flow, (number) => {
  map.setListed(number);
  drawClasses();
});
const picker = new Picker((name) => flow.label(name), session.maxName);

const BUTTONS = {
  n: ["new", () => picker.open({ prefersNew: true, placeholder: "Name the new class" })],
  s: ["skip", () => flow.skip()],
  u: ["undo", () => flow.undo()],
  r: ["rename", rename],
  e: ["export", () => $("export-dialog").showModal()],
  "?": ["help", () => $("help-dialog").showModal()],
  escape: ["back", () => flow.resume()],
};
const KEYS = new Map([
  ...Object.entries(BUTTONS).map(([key, [, act]]) => [key, act]),
  ...Object.entries(TABS).map(([name, { key }]) => [key.toLowerCase(), () => lists.choose(name)]),
  ["/", () => picker.open()],
  ["x", () => flow.label(null)],
  ["j", () => lists.move(1)],
  ["k", () => lists.move(-1)],
  ["f", () => $("search").select()],
  ["m", () => $("map").focus()],
  ["c", () => $("classes").querySelector("button")?.focus()],
]);

function rename() {
  const old = nameOf(lists.classNumber);
  if (old !== null) picker.open({ prefersNew: true, placeholder: `Rename ${old} to`, take: (name) => flow.rename(old, name) });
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
  if (!flow.card || place < flow.desk.keys.length) flow.label(flow.desk.keys[place]);
}

function drawClasses() {
  if (news) showClasses(news, lists.classNumber, (number) => lists.choose(number === lists.classNumber ? "all" : `${number}`));
}

function showLoss(error, waiting = 0) {
  const kept = waiting ? ` This browser keeps ${some(waiting, "answer")} until the server has ${waiting > 1 ? "them" : "it"}.` : "";
  const cause = error instanceof Refusal ? `The server refuses: ${error.message}` : "The connection is lost. Start tugofwar review again, and this page goes on.";
  $("lost").hidden = !error;
  if (error && $("lost").textContent !== cause + kept) $("lost").textContent = cause + kept;
}

function showConnection() {
  const { waiting, error } = flow.outbox;
  showLoss(error ?? failure, waiting.length);
  $("saved").textContent = waiting.length ? `Saving ${count(waiting.length)}…` : flow.isCurrent ? "Saved" : "Saved, refitting…";
}

async function patiently(call) {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      showLoss(error);
      await pause(0.5);
    }
  }
}

async function take(fresh) {
  const changed = (part) => fresh.serials[part] !== news?.serials[part];
  const [isFitted, isPlanned, isListed] = [changed("fit"), changed("plan"), changed("lists") || !news];
  [news, flow.fitted] = [fresh, fresh.steps];
  learn(news.names);
  const given = news.names.filter((_, number) => news.given[number]);
  setInUse(flow.isCurrent ? given : [...given, ...used()]);
  if (news.colors) map.setColors(news.colors, news.steps);
  $("count").textContent = `${count(news.counts.given)} of ${some(session.rows, "row")} labelled`;
  if ($("notices").textContent !== news.notices.join("")) {
    $("notices").replaceChildren(...news.notices.map((text) => h("p", { className: "banner" }, text)));
  }
  showOutlook(news, session.rows);
  drawClasses();
  lists.showTabs(news.counts);
  if (isFitted || isPlanned) flow.refill();
  if (isPlanned && flow.isCurrent) flow.refresh();
  if (isListed) lists.load();
  if (news.mapped && !map.places) map.setPlaces(await (await request("map")).arrayBuffer());
}

// The server holds each request until it has news. After a failure its serials may have begun anew.
async function follow() {
  for (;;) {
    try {
      const fresh = await get("news", { after: news?.serial ?? 0, fit: news?.serials.fit ?? 0 });
      failure = null;
      await take(fresh);
    } catch (error) {
      console.warn(error);
      [news, failure] = [null, error];
    }
    showConnection();
    if (failure) await pause(0.5);
  }
}

$("name").textContent = session.name;
document.title = `${session.name} · tugofwar review`;
setUpDialogs(session, flow.outbox);
withArrows($("classes"));
map.setListed(lists.classNumber);
for (const [id, act] of Object.values(BUTTONS)) $(id).onclick = act;
addEventListener("beforeunload", (event) => flow.outbox.error && flow.outbox.waiting.length && event.preventDefault());
await patiently(() => flow.start());
addEventListener("keydown", press);
follow();
