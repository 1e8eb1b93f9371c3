// The dialog that offers the session's files for download.

import { request } from "./api.js";
import { $, h } from "./dom.js";

// Judgements: the seconds that an export may take, and for which the browser keeps it for saving.
const [EXPORT_TIMEOUT, EXPORT_KEPT] = [3600, 60];

export function offerExports(session, outbox) {
  for (const button of document.querySelectorAll("[data-file]")) {
    const { file } = button.dataset;
    button.onclick = () => download(file, `${session.name.replace(/\.[^.]*$/, "")}.${file}`, outbox);
    if (file === "model.tow" && !session.hasModel) Object.assign(button, { disabled: true, textContent: "None, as the rows have no features" });
  }
}

async function download(file, name, outbox) {
  $("export-note").textContent = `Making ${name}…`;
  try {
    await outbox.flush(); // The file must have the last label too.
    const query = { least: ($("export-least").valueAsNumber || 0) / 100 };
    const href = URL.createObjectURL(await (await request(`export/${file}`, { query }, EXPORT_TIMEOUT)).blob());
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 1000 * EXPORT_KEPT);
    $("export-note").textContent = `${name} is in your downloads.`;
  } catch (error) {
    $("export-note").textContent = `Not exported: ${error.message}`;
  }
}
