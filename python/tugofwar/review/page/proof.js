// The proof: the dialog that sets its target, and how far it is.

import { post } from "./api.js";
import { $, some } from "./dom.js";

const PHASES = {
  teaching: "Your answers teach the model. Once that no longer pays, its labels are frozen and checked.",
  drawing: "Checking rows drawn at random. Their guesses are hidden, so that they cannot sway you.",
  correcting: "Correcting the least sure rows.",
  blocked: "Skipped rows block the proof.",
  proven: "Done. The export has these very labels.",
};

const inPercent = (share) => Number((100 * share).toPrecision(10));

export function showProof(proof) {
  const isOver = proof?.phase === "proven" || proof?.phase === "blocked";
  $("proof").hidden = $("stop-proof").hidden = $("proof-exports").hidden = !proof;
  $("expected").hidden = Boolean(proof);
  $("verdict").hidden = !isOver && !proof?.uncovered;
  $("proof-anew").hidden = !proof?.uncovered;
  if (!proof) return;
  const said = proof.phase === "proven" ? `Proven: ${proof.message}. Press E for the labels and the report.` : isOver ? proof.message : "";
  const limit = proof.uncovered ? ` The proof does not cover the ${some(proof.uncovered, "row")} added since. Press T to prove all rows.` : "";
  const verdict = (said + limit).trim();
  if ($("verdict").textContent !== verdict) $("verdict").textContent = verdict;
  $("verdict").classList.toggle("good", proof.phase === "proven" && !proof.uncovered);
  $("bound").textContent = proof.shown;
  $("goal").textContent = `of a target of ${inPercent(proof.accuracy)}%${proof.uncovered ? ", without the added rows" : ""}`;
  $("bar").style.setProperty("--bound", `${100 * proof.bound}%`);
  $("bar").style.setProperty("--target", `${100 * proof.accuracy}%`);
  // While the model learns, the estimate is for one that would learn no more.
  $("left").textContent = isOver ? "" : `${proof.phase === "teaching" ? "Up to about" : "About"} ${some(proof.left, "answer")} left`;
  $("phase").textContent = PHASES[proof.phase];
  if (!$("proof-dialog").open) $("target").value = inPercent(proof.accuracy);
}

async function setTarget(accuracy) {
  try {
    await post("target", { accuracy });
    $("proof-dialog").close();
  } catch (error) {
    $("proof-note").textContent = `Not set: ${error.message}`;
  }
}

export function askForTarget() {
  $("proof-note").textContent = "";
  $("proof-dialog").showModal();
  $("target").select();
}

function start() {
  const share = Number(($("target").valueAsNumber / 100).toPrecision(10));
  if (share > 0 && share <= 1) setTarget(share);
  else $("proof-note").textContent = "Give a percentage above 0 and at most 100, such as 95.";
}

$("start-proof").onclick = start;
$("stop-proof").onclick = () => setTarget(null);
$("target").addEventListener("keydown", (event) => event.key === "Enter" && start());
