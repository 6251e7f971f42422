// The steps of a conversation, for its trace and for the chat.
import { button, dialog, iconButton } from "./actions.js";
import { get } from "./client.js";
import { h } from "./dom.js";
import { count, duration, spaced, spend } from "./format.js";
import { icon } from "./icons.js";
import { markdown } from "./markdown.js";
import { badge, banner, diff, dotted, prose, toneOf, verbatim, when } from "./parts.js";
import { link } from "./route.js";

/** @typedef {import("./dom.js").Child} Child */

/** @param {number} seq */
async function showEntry(seq) {
  const { text, entry } = await get("entry", { seq });
  dialog(`Entry ${seq}`, text && verbatim(text), h("details.fold", { open: !text }, h("summary", "As it is stored"), verbatim(JSON.stringify(entry, null, 2)))).classList.add("wide");
}

/** @param {Api.Step} step */
const rest = (step) => step.cut && button("Show all of it", () => showEntry(step.seq), "quiet");

/** @param {string} label @param {string | undefined} text */
const folded = (label, text) => text && h("details.fold", h("summary", label), verbatim(text));

/** @param {Api.Step | undefined} step */
const remarks = (step) => [
  step?.skills?.map((skill) => h("p.remark", icon("skills"), h("span", `Skill ${skill.action}: `, h("a", { href: link("skills", skill.id) }, skill.name)), skill.tier && badge(skill.tier))),
  step?.subagents?.map((child) => h("p.remark", icon("next"), h("a", { href: link("conversations", child.conversation) }, `Subagent ${child.name}`))),
  step?.notices?.map((notice) => banner(notice)),
];

/** @param {string} text @param {string} [note] */
export const said = (text, note) => h("div.said", h("p", text), note && h("small", note));

/** @param {string} status @param {Child} name @param {Child} gist @param {Child} note @param {...Child} body */
const unfolding = (status, name, gist, note, ...body) =>
  h("details.call", h("summary", h("i", { class: `dot ${toneOf(status)}` }), h("strong", name), h("code.line", gist),
    !["ok", "running"].includes(status) && badge(status), h("small", note)), h("div.inside", body));

/** @param {Api.Step} step @param {boolean} [live] whether a call with no result is known to be running */
export function call(step, live = false) {
  const { result } = step;
  return [
    unfolding(result?.status ?? (live ? "running" : "no result yet"), step.tool, step.gist, result && duration((result.ms ?? 0) / 1000),
      verbatim(step.text ?? ""), rest(step), result && [verbatim(result.text || "No output."), result.diff && diff(result.diff), rest(result)]),
    remarks(result),
  ];
}

/** @param {Api.Step} step @param {boolean} full @returns {Child} */
function body(step, full) {
  const text = step.text ?? "";
  switch (step.kind) {
    case "request":
      return [said(text), remarks(step), full && folded("What Assay attached", step.aside), rest(step)];
    case "steer":
      return said(text, "Added during the turn");
    case "imported":
      return [step.status === "user" ? said(text, step.speaker) : [h("small", step.speaker), markdown(text)], rest(step)];
    case "reply":
      return [folded("Reasoning", step.aside), markdown(text), rest(step), full && h("small", dotted(spend(step.usage), duration((step.ms ?? 0) / 1000)))];
    case "call":
      return call(step);
    case "check":
      return unfolding(step.status ?? "", "check", text.split("\n")[0], "", verbatim(text), rest(step));
    case "nudge":
      return folded("Assay told the model", text);
    case "compaction":
      return [h("p.remark", icon("context"), "The context was shortened here."), folded("Summary", step.aside)];
    case "turn_end":
      return [text && banner(text, step.status === "done" || step.status === "cancelled" ? "warn" : "bad"), remarks(step),
        h("p.ending", h("span", dotted(count(step.steps ?? 0, "step"), spend(step.usage), when(step.time))))];
  }
  return [h("p.remark", icon(text ? "evolution" : "braces"), h("span", text ? prose(text) : spaced(step.kind))), rest(step)];
}

/** @param {Api.Step[]} all @param {{full?: boolean, at?: number}} [options] full adds what Assay attached, costs and stored entries */
export const steps = (all, { full = false, at } = {}) =>
  all.map((step) => {
    const sought = at !== undefined && (step.seq === at || step.result?.seq === at);
    return h("li", { class: `step ${step.undone ? "undone" : ""}`, "data-key": step.seq, "data-sought": sought },
      h("div.grow", step.undone && badge("undone"), body(step, full)), full && iconButton("braces", `Entry ${step.seq}`, () => showEntry(step.seq)));
  });
