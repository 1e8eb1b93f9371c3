// The dialogs of export and of help.

import { request } from "./api.js";
import { $, h } from "./dom.js";

export function setUpDialogs(session, outbox) {
  for (const button of document.querySelectorAll("[data-close]")) button.onclick = () => button.closest("dialog").close();
  for (const button of document.querySelectorAll("[data-file]")) {
    const { file } = button.dataset;
    button.onclick = () => download(file, `${session.name.replace(/\.[^.]*$/, "")}.${file}`, outbox);
    if (file === "model.tow" && !session.hasModel) Object.assign(button, { disabled: true, textContent: "None, as the rows have no features" });
  }
}

async function download(file, name, outbox) {
  $("export-note").textContent = `Making ${name}…`;
  try {
    await outbox.flush(); // so that the file has the last label too
    const href = URL.createObjectURL(await (await request(`export/${file}`, {}, 3600)).blob());
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    $("export-note").textContent = `${name} is in your downloads.`;
  } catch (error) {
    $("export-note").textContent = `Not exported: ${error.message}`;
  }
}
