// Logs in, draws the page that the address names, and draws it again whenever the home changes.
import { button } from "./actions.js";
import { Refusal, get, hasSession, logIn, messageOf, pause } from "./client.js";
import { h, update } from "./dom.js";
import { board, task } from "./pages/board.js";
import { chat } from "./pages/chat.js";
import { context } from "./pages/context.js";
import { conversations, trace } from "./pages/conversations.js";
import { cron } from "./pages/cron.js";
import { evolution, evolutions } from "./pages/evolution.js";
import { memory } from "./pages/memory.js";
import { overview } from "./pages/overview.js";
import { proposals } from "./pages/proposals.js";
import { skill } from "./pages/skill.js";
import { skills } from "./pages/skills.js";
import { usage } from "./pages/usage.js";
import { banner, empty } from "./parts.js";
import { here, link } from "./route.js";
import { frame, login, markLive, markPage } from "./shell.js";

/** @typedef {(route: import("./route.js").Route, who: Api.Identity) => Promise<import("./dom.js").Child>} Page */

/** Each name has a page, and may have another for one item. @type {Map<string, Page[]>} */
const pages = new Map(Object.entries({
  overview: [overview], chat: [chat], conversations: [conversations, trace], board: [board, task], cron: [cron], skills: [skills, skill],
  proposals: [proposals], evolution: [evolutions, evolution], memory: [memory], context: [context], usage: [usage],
}));

const app = /** @type {HTMLElement} */ (document.getElementById("app"));
const main = h("main");
/** @type {Api.Identity | undefined} */
let who;
let shown = { place: "", address: "", sound: false };
let drawing = 0;
let watching = new AbortController();

/** @param {unknown} error @param {() => unknown} retry */
const failure = (error, retry) => empty("warning", "This cannot be shown", messageOf(error), button("Try again", retry));

async function draw() {
  if (!who) return;
  const route = here();
  const name = route.page || "overview";
  const [list, item = list] = pages.get(name) ?? [];
  const [turn, place, address] = [++drawing, `${name}/${route.id}`, location.hash];
  markPage(name);
  const skeleton = setTimeout(() => {
    if (turn !== drawing || place === shown.place) return;
    main.replaceChildren(h("div.page.loading", { role: "progressbar", "aria-label": "Loading" }, h("i"), h("i"), h("i")));
    shown = { place: "", address: "", sound: false };
  }, 200);
  let content, error;
  try {
    content = list ? await (route.id ? item : list)(route, who) : empty("search", "There is no such page", "", h("a.button", { href: link("overview") }, "Go to the overview"));
  } catch (thrown) {
    error = thrown;
  }
  clearTimeout(skeleton);
  if (turn !== drawing) return;
  const arrived = place !== shown.place;
  // What was shown stays while the server is away: the banner says so.
  if (error && !(error instanceof Refusal) && shown.sound && address === shown.address) return;
  update(main, h("div.page", { "data-key": place, "data-name": name }, error ? failure(error, draw) : content));
  if (arrived || route.query.first !== new URLSearchParams(shown.address.split("?")[1]).get("first")?.toString()) scrollTo(0, 0);
  if (arrived) /** @type {HTMLElement | null} */ (main.querySelector("[data-focus]") ?? main.querySelector("h1"))?.focus({ preventScroll: true });
  if (address !== shown.address) main.querySelector("[data-sought]")?.scrollIntoView({ block: "center" });
  shown = { place, address, sound: !error };
  dispatchEvent(new CustomEvent("drawn", { detail: arrived }));
}

/** Draws the page, and again after each change, until it is left or hidden. */
async function watch() {
  watching.abort();
  const { signal } = (watching = new AbortController());
  const library = ["skills", "proposals"].includes(here().page) ? 1 : 0;
  let since = "";
  if (who && document.hidden) return draw();
  while (who && !signal.aborted) {
    try {
      // The stamp comes first, so that no change falls between it and the drawing.
      const { stamp } = await get("changes", { since, library }, signal);
      markLive(true);
      const started = performance.now();
      if (stamp !== since || Date.now() - drawnAt > 55_000) await draw(); // times such as "2m ago" age
      if (since && stamp !== since) await pause(Math.max(300, 3 * (performance.now() - started)));
      since = stamp;
    } catch {
      if (signal.aborted) return;
      markLive(false);
      if (location.hash !== shown.address) await draw();
      await pause(2000);
    }
  }
}

let drawnAt = 0;
addEventListener("drawn", () => (drawnAt = Date.now()));

/** @param {string} problem */
function leave(problem) {
  who = undefined;
  shown = { place: "", address: "", sound: false };
  main.replaceChildren();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  app.replaceChildren(login(problem, enter));
  app.querySelector("input")?.focus();
}

async function enter() {
  const ticket = /^#ticket=(.*)$/.exec(location.hash)?.[1];
  let problem = "";
  if (ticket) {
    history.replaceState(null, "", link("overview"));
    await logIn({ ticket }).catch((error) => (problem = messageOf(error)));
  }
  try {
    if (!hasSession()) return leave(problem);
    who = await get("session");
    app.replaceChildren(...frame(who, main));
    void watch();
  } catch (error) {
    if (hasSession()) app.replaceChildren(h("main.login", h("div.card", banner(messageOf(error), "bad"), button("Try again", enter))));
    else leave(problem);
  }
}

addEventListener("hashchange", () => (location.hash.startsWith("#ticket=") ? enter() : watch()));
addEventListener("refresh", draw);
addEventListener("loggedout", () => leave(who ? "You are logged out. A restart of Assay does that too." : ""));
document.addEventListener("visibilitychange", () => (document.hidden ? watching.abort() : watch()));
void enter();
