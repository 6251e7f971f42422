// What surrounds the pages: the login, the menu and the keys.
import { dialog, field, form, iconButton } from "./actions.js";
import { logIn, logOut } from "./client.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { banner, prose, table } from "./parts.js";
import { link } from "./route.js";

/** @type {{page: import("./icons.js").IconName, title: string, key: string, group?: string}[]} */
export const menu = [
  { page: "overview", title: "Overview", key: "o" },
  { page: "chat", title: "Chat", key: "c" },
  { page: "conversations", title: "Conversations", key: "h", group: "Work" },
  { page: "board", title: "Board", key: "b" },
  { page: "cron", title: "Scheduled jobs", key: "j" },
  { page: "skills", title: "Skills", key: "s", group: "Learning" },
  { page: "proposals", title: "Proposals", key: "p" },
  { page: "evolution", title: "Evolution", key: "e" },
  { page: "memory", title: "Memory", key: "m" },
  { page: "context", title: "Context", key: "x", group: "Budget" },
  { page: "usage", title: "Cost and time", key: "u" },
];

const THEME = "assay.theme";
const root = document.documentElement;
const systemIsDark = () => matchMedia("(prefers-color-scheme: dark)").matches;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

/** A switch back to the system's own theme follows the system again. */
function switchTheme() {
  const dark = !(root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark());
  root.dataset.theme = dark === systemIsDark() ? "" : dark ? "dark" : "light";
  localStorage.setItem(THEME, root.dataset.theme);
}

const brand = () => h("a.brand", { href: link("overview") }, h("img", { src: "mark.svg", alt: "", width: 26, height: 26 }), "Assay");

/** @param {string} problem @param {() => void} entered */
export const login = (problem, entered) =>
  h("main.login", h("div.card", brand(), h("h1", "Log in"),
    h("p", prose("Run `assay dashboard` for a link that logs you in, or enter the key.")), problem && banner(problem),
    form(field("Key", h("input", { name: "key", type: "password", required: true, autocomplete: "current-password" }), "`assay serve key` prints it."),
      h("button.button.primary", "Log in"), ({ key }) => logIn({ key }).then(entered))));

/** @param {boolean} [open] */
function openMenu(open) {
  const isOpen = document.body.classList.toggle("menu-open", open);
  document.querySelector(".top .tool")?.setAttribute("aria-expanded", String(isOpen));
}

/** @param {Api.Identity} who @param {HTMLElement} main */
export const frame = (who, main) => [
  h("button.skip.button", { on: { click: () => main.querySelector("h1")?.focus() } }, "Skip to the page"),
  h("div.top", brand(), iconButton("menu", "Menu", () => openMenu())),
  h("aside.side", brand(),
    h("nav", { "aria-label": "Pages", on: { click: () => openMenu(false) } },
      menu.map(({ page, title, group }) => [group && h("h2", group), h("a", { href: link(page), "data-page": page }, icon(page), title)])),
    h("footer", h("div.grow", h("strong.line", { title: `Profile ${who.profile}` }, who.profile !== "default" && `${who.profile} · `, who.model), h("small.status")),
      iconButton("theme", "Light or dark", switchTheme), iconButton("leave", "Log out", () => logOut().finally(() => openMenu(false))))),
  h("div.offline", banner("Assay does not answer, so this page may be out of date. It keeps trying.", "bad")),
  main,
];

/** @param {string} page */
export function markPage(page) {
  for (const item of document.querySelectorAll("[data-page]")) item.ariaCurrent = item.getAttribute("data-page") === page ? "page" : null;
  document.title = `${menu.find((item) => item.page === page)?.title ?? "Not found"} · Assay`;
}

/** @param {boolean} live */
export function markLive(live) {
  document.body.classList.toggle("unreachable", !live);
  document.querySelector(".side .status")?.replaceChildren(live ? "Live" : "Reconnecting");
}

function showKeys() {
  const keys = [["/", "Search this page"], ...menu.map(({ key, title }) => [`g ${key}`, title])];
  dialog("Keys", table(["Keys", "Go to"], keys.map(([key, does]) => [key.split(" ").map((one) => [h("kbd", one), " "]), does])));
}

let lastKey = "";
addEventListener("keydown", (event) => {
  if (event.key === "Escape") openMenu(false);
  if (event.ctrlKey || event.metaKey || event.altKey || (event.target instanceof Element && event.target.closest("input, textarea, select, dialog"))) return;
  const item = lastKey === "g" && menu.find(({ key }) => key === event.key);
  const search = event.key === "/" && document.querySelector("input[type=search]");
  lastKey = event.key;
  if (item) location.hash = link(item.page);
  else if (search instanceof HTMLElement) search.focus();
  else if (event.key === "?") showKeys();
  else return;
  event.preventDefault();
});
