// Buttons, dialogs and what they tell the user afterwards.
import { messageOf, post } from "./client.js";
import { h, own, update } from "./dom.js";
import { icon } from "./icons.js";
import { banner, prose } from "./parts.js";
import { refresh } from "./route.js";

/** @typedef {import("./dom.js").Child} Child */

/** A failure stays until it is dismissed. @param {string} text @param {boolean} [failed] */
export function toast(text, failed = false) {
  const note = h("div", { class: `toast ${failed ? "bad" : "good"}`, role: failed && "alert" },
    icon(failed ? "warning" : "check"), h("p", prose(text)), iconButton("cross", "Dismiss", () => note.remove()));
  const shelf = document.getElementById("toasts");
  shelf?.append(note);
  if (shelf && shelf.children.length > 3) shelf.children[0].remove();
  if (!failed) setTimeout(() => note.remove(), 4000 + 40 * text.length);
}

/** Sends a change, says what came of it, and shows the page as it then is. @param {string} path @param {object} body */
export async function change(path, body) {
  const done = await post(path, body).finally(refresh);
  toast([done.said, ...(done.news ?? [])].join("\n"));
}

/** A handler that takes no second press while it works, and reports its failure. @param {() => unknown} work */
export const pressed = (work) => async (/** @type {Event} */ event) => {
  const control = own(event);
  // The second half of a double click could land on whatever has taken the first one's place.
  if (control.hasAttribute("aria-busy") || (event instanceof MouseEvent && event.detail > 1 && control.matches(".button"))) return;
  control.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    toast(messageOf(error), true);
  }
  control.removeAttribute("aria-busy");
};

/** @param {string} label @param {() => unknown} work @param {"" | "primary" | "danger" | "quiet"} [look] @param {import("./icons.js").IconName} [symbol] */
export const button = (label, work, look = "", symbol) =>
  h("button", { type: "button", class: `button ${look}`, "data-key": label, on: { click: pressed(work) } }, symbol && icon(symbol), label);

/** @param {import("./icons.js").IconName} symbol @param {string} label @param {() => unknown} work */
export const iconButton = (symbol, label, work) =>
  h("button.tool", { type: "button", title: label, "aria-label": label, on: { click: pressed(work) } }, icon(symbol));

/** @param {string} text */
export const copyButton = (text) => navigator.clipboard && iconButton("copy", "Copy", () => navigator.clipboard.writeText(text).then(() => toast("Copied.")));

/** @param {string} title @param {...Child} body */
export function dialog(title, ...body) {
  const box = /** @type {HTMLDialogElement} */ (h("dialog", { "aria-label": title, on: { close: () => box.remove() } },
    h("h2", title), body, iconButton("cross", "Close", () => box.close())));
  document.body.append(box);
  box.showModal();
  return box;
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", prose(hint)));

/** A form that keeps what was typed if it is refused.
 * @param {Child} fields @param {Child} buttons @param {(values: Record<string, string>) => Promise<unknown>} send */
export function form(fields, buttons, send) {
  const problem = h("div.problem", { role: "alert" });
  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (element.hasAttribute("aria-busy")) return;
    element.setAttribute("aria-busy", "true");
    const values = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(element, event.submitter)));
    await send(values).catch((error) => update(problem, banner(messageOf(error), "bad")));
    element.removeAttribute("aria-busy");
  }
  const element = /** @type {HTMLFormElement} */ (h("form", { on: { submit } }, fields, problem, h("footer", buttons)));
  return element;
}

/** Asks in a dialog, which closes once send has succeeded.
 * @param {string} title @param {Child} fields @param {string} verb @param {(values: Record<string, string>) => Promise<unknown>} send @param {"primary" | "danger"} [look]
 * @returns {HTMLDialogElement} */
export function ask(title, fields, verb, send, look = "primary") {
  const buttons = [button("Cancel", () => box.close()), h("button", { class: `button ${look}` }, verb)];
  const box = dialog(title, form(fields, buttons, (values) => send(values).then(() => box.close())));
  return box;
}
