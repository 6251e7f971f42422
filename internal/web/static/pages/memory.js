// The user's rules, and what Assay remembers.
import { ask, button, change, dialog, field, iconButton } from "../actions.js";
import { get } from "../client.js";
import { h } from "../dom.js";
import { badge, banner, card, dotted, heading, nothing, pager, searchBox, tabs, when } from "../parts.js";
import { link } from "../route.js";

const addDirective = () =>
  ask("Add a directive", [
    field("Rule", h("textarea", { name: "text", rows: 3, required: true }), "It goes word for word into every request."),
    field("Commands to refuse (optional)", h("textarea.mono", { name: "deny", rows: 2, placeholder: "docker *" }), "One pattern a line. They are refused even with `--yes`."),
  ], "Add", ({ text, deny }) => change("directive", { text, deny: deny.split("\n").map((line) => line.trim()).filter(Boolean) }));

/** @param {Api.Directive} rule */
const directiveRow = (rule) =>
  h("div", { class: `row ${rule.removed ? "past" : ""}`, "data-key": rule.id },
    h("div.grow", h("p.words", rule.text), h("small", dotted(`Rule ${rule.id}`, when(rule.added), !!rule.deny?.length && ["refuses", rule.deny.map((pattern) => [" ", h("code", pattern)])]))),
    rule.removed ? [badge("removed"), when(rule.removed)]
      : iconButton("trash", `Remove rule ${rule.id}`, () => ask("Remove this directive?", h("blockquote.words", rule.text), "Remove", () => change("directive/remove", { id: rule.id }), "danger")));

/** @param {Api.Memory} [old] */
const state = (old) =>
  ask(old ? "Correct a fact" : "State a fact", field("Fact", h("textarea", { name: "text", rows: 3, required: true }, old?.text), "It is recalled when a request bears on it."),
    "Save", ({ text }) => change("memory", { id: old?.id ?? 0, text }));

/** @param {Api.Memory} m */
const forget = (m) =>
  ask("Erase this for good?", [h("blockquote.words", m.text), h("p", "Its earlier versions are erased too.")], "Erase", () => change("memory/forget", { id: m.id ?? 0, text: m.text }), "danger");

/** @param {number} id */
async function why(id) {
  const story = await get("memory", { id });
  const box = dialog("Where this came from",
    h("div.rows", story.history?.toReversed().map((m) =>
      h("div.row", h("div.grow", h("p.words", m.text), h("small", dotted(m.kind, m.date && when(m.date)))), badge(m.status === "current" ? "enabled" : m.status, m.status)))),
    story.evidence.length ? h("h3", "Evidence") : nothing("It cites no message."),
    h("div.rows", story.evidence.map((cited) => h("a.row", { href: link("conversations", cited.conversation, { at: cited.entry }), on: { click: () => box.close() } },
      h("div.grow", h("span.line", cited.text), h("small", dotted(cited.speaker, when(cited.time))))))));
}

/** @param {Api.Memory} m */
function memoryRow(m) {
  const { id } = m;
  const current = m.status === "current";
  return h("div", { class: `row ${current ? "" : "past"}`, "data-key": id ?? m.text },
    h("div.grow", h("p.words", m.text), h("small", dotted(m.kind, m.note && `always in context (${m.note})`, m.date && when(m.date)))),
    !current && badge(m.status),
    h("div.tools", !!id && iconButton("conversations", "Source and changes", () => why(id)),
      !!id && current && !m.note && iconButton("edit", "Correct", () => state(m)), iconButton("trash", "Erase", () => forget(m))));
}

/** @param {Api.Question} q */
function question(q) {
  /** @param {boolean} accept */
  const answer = (accept) => () => change("memory/answer", { number: q.id, accept });
  return h("div.verdict.warn", { "data-key": q.id }, h("strong", "Does this still hold?"), h("blockquote.words", q.stands), h("p", `Lately: ${q.observed}`),
    h("div.actions", button("Keep it", answer(false)), button(q.directive ? "Remove the rule" : "Change it", answer(true))));
}

/** @type {import("../main.js").Page} */
export async function memory({ query }) {
  const shelf = await get("memories", query);
  const rules = shelf.directives.filter((rule) => query.all || !rule.removed);
  return [
    heading("Memory", "Your directives outrank all else, and only you can change them.", tabs("all", [["", "Current"], ["1", "With changes"]])),
    shelf.warnings.map((warning) => banner(warning)), shelf.questions.map(question),
    card("Directives", button("Add a directive", addDirective, "", "plus"),
      rules.length ? h("div.rows", rules.map(directiveRow)) : nothing("No rules yet. One such as “Never push to main” holds in every conversation.")),
    card("Notes and facts", button("State a fact", () => state(), "", "plus"), (shelf.total > 0 || query.q) && searchBox("Search memory"),
      shelf.total ? h("div.rows", shelf.items.map(memoryRow)) : nothing(query.q ? "Nothing matches." : "Nothing is remembered yet. Assay notes what you tell it about yourself and your projects.")),
    pager(shelf),
  ];
}
