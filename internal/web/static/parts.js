// The pieces that pages are made of.
import { h, valueOf } from "./dom.js";
import { ago, amount, minute, revealed, spaced } from "./format.js";
import { icon } from "./icons.js";
import { here, link, replace, varied } from "./route.js";

/** @typedef {import("./dom.js").Child} Child */

/** @param {Child} title @param {Child} about @param {...Child} actions */
export const heading = (title, about, ...actions) =>
  h("header.heading", h("div", h("h1", { tabindex: -1 }, title), about && h("p", about)), h("div.actions", actions));

/** @param {string} address @param {string} title */
export const back = (address, title) => h("a.back", { href: address }, icon("back"), title);

/** @param {string} title @param {Child} aside @param {...Child} body */
export const card = (title, aside, ...body) =>
  h("section.card", { "data-key": title }, h("header", h("h2", title), aside && h("div.aside", aside)), body);

/** @param {string} label @param {Child} value @param {Child} [note] */
export const stat = (label, value, note) => h("div.stat", h("span", label), h("strong", value), note && h("small", note));

/** Assay's own words, in which `this` is something to type. @param {string} text */
export const prose = (text) => text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? h("code", part) : part));

/** @param {import("./icons.js").IconName} name @param {string} title @param {string} advice @param {...Child} actions */
export const empty = (name, title, advice, ...actions) => h("div.empty", icon(name), h("strong", title), h("p", prose(advice)), actions);

/** @param {string} text */
export const nothing = (text) => h("p.nothing", prose(text));

/** @param {string} text @param {"warn" | "bad"} [tone] */
export const banner = (text, tone = "warn") => h("div.banner", { class: `banner ${tone}` }, icon("warning"), h("p", prose(text)));

const tones = {
  core: "core", recommended: "recommended", experimental: "experimental", quarantined: "quarantined",
  good: "pass ok done green improved approve accepted sent enabled stated completed created",
  bad: "fail failed error red refused reject halted check_failed blocked interrupted",
  warn: "stale cancelled paused late no_improvement proposed held",
  busy: "running unfinished ready",
};
const toneByWord = new Map(Object.entries(tones).flatMap(([tone, words]) => words.split(" ").map((word) => [word, tone])));

/** The class that colours a tier or a status. @param {string} word */
export const toneOf = (word) => toneByWord.get(word) ?? "plain";

/** @param {string} word @param {string} [label] */
export const badge = (word, label = spaced(word)) => h("span", { class: `badge ${toneOf(word)}` }, label);

/** @param {string | number} time RFC 3339, or Unix seconds */
export function when(time) {
  const date = new Date(typeof time === "number" ? time * 1000 : time);
  return h("time", { datetime: date.toISOString(), title: minute(date) }, ago(date));
}

/** Joins what is there with dots. @param {...Child} parts */
export const dotted = (...parts) => parts.filter(Boolean).map((part, i) => [i > 0 && " · ", part]);

/** A heading that starts with # is that of a column of numbers. @param {string[]} headings @param {Child[][]} rows */
export function table(headings, rows) {
  /** @param {number} i */
  const look = (i) => ({ class: headings[i].startsWith("#") && "number" });
  return h("div.scroll", { tabindex: 0 }, h("table",
    h("thead", h("tr", headings.map((name, i) => h("th", { scope: "col" }, look(i), name.replace("#", ""))))),
    h("tbody", rows.map((cells) => h("tr", cells.map((cell, i) => h("td", look(i), cell)))))));
}

/** @param {Api.Page<unknown>} page */
export function pager({ first, size, total, items }) {
  /** @param {string} label @param {number} to @param {boolean} possible */
  const turn = (label, to, possible) => h("a.button", possible ? { href: varied({ first: to }) } : { "aria-disabled": "true" }, label);
  return total > size && h("nav.pager", { "aria-label": "Pages" },
    h("span", `${amount(first + 1)}–${amount(first + items.length)} of ${amount(total)}`),
    turn("Previous", first - size, first > 0), turn("Next", first + size, first + size < total));
}

/** Links that set a parameter of the address. @param {string} name @param {[value: string, label: Child][]} choices */
export const tabs = (name, choices) =>
  h("nav.tabs", { "aria-label": name }, choices.map(([value, label]) =>
    h("a", { href: varied({ [name]: value }), "aria-current": value === (here().query[name] ?? "") && "true" }, label)));

/** @param {string} label @param {[value: string, label: string][]} choices @param {string} chosen @param {(value: string) => void} choose */
export const select = (label, choices, chosen, choose) =>
  h("select", { "aria-label": label, on: { change: (event) => choose(valueOf(event)) } },
    choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));

let typing = 0;
addEventListener("hashchange", () => clearTimeout(typing));

/** A field that sets the parameter q. @param {string} label */
export function searchBox(label) {
  /** @param {Event} event */
  function input(event) {
    const address = varied({ q: valueOf(event) });
    clearTimeout(typing);
    typing = setTimeout(() => replace(address), 180);
  }
  return h("label.search", icon("search"),
    h("input", { type: "search", value: here().query.q ?? "", placeholder: label, "aria-label": label, maxlength: 400, on: { input } }), h("kbd", "/"));
}

/** @param {string} text */
export const verbatim = (text) => h("pre.verbatim", { tabindex: 0 }, revealed(text));

/** Shows a unified diff, with the numbers of its lines. @param {string} text */
export function diff(text) {
  let [before, after, leftBefore, leftAfter] = [0, 0, 0, 0];
  return h("div.diff", { tabindex: 0 }, revealed(text).trimEnd().split("\n").map((line) => {
    const inHunk = leftBefore > 0 || leftAfter > 0;
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (hunk) [before, leftBefore, after, leftAfter] = hunk.slice(1).map((n) => Number(n ?? 1));
    if (hunk || !inHunk || line.startsWith("\\")) return h("div.meta", h("span"), h("span"), h("code", line));
    const [added, removed] = [line.startsWith("+"), line.startsWith("-")];
    if (!added) leftBefore--;
    if (!removed) leftAfter--;
    return h(added ? "div.added" : removed ? "div.removed" : "div.same", h("span", !added && before++), h("span", !removed && after++), h("code", line));
  }));
}

/** @param {Api.Conversation} c */
export const conversationRow = (c) =>
  h("a.row", { href: link("conversations", c.id), "data-key": c.id },
    h("div.grow", h("strong.line", c.title || `Untitled ${c.purpose}`), h("small.line", dotted(`${c.turns} ${c.turns === 1 ? "turn" : "turns"}`, c.owner?.person, c.folder.split("/").pop()))),
    c.purpose !== "chat" && badge(c.purpose), when(c.updated));
