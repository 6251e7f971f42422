// Conversations, their search, and the full trace of one.
import { get } from "../client.js";
import { h } from "../dom.js";
import { amount, count, spend } from "../format.js";
import { steps } from "../steps.js";
import { back, badge, conversationRow, dotted, empty, heading, pager, searchBox, tabs, when } from "../parts.js";
import { link } from "../route.js";

/** @param {string} text @param {string} query */
function marked(text, query) {
  const words = query.match(/[\p{L}\p{N}]{2,}/gu);
  return words ? text.split(new RegExp(`(${words.join("|")})`, "iu")).map((part, i) => (i % 2 ? h("mark", part) : part)) : text;
}

/** @param {string} q */
async function found(q) {
  const hits = await get("search", { q });
  if (!hits.length) return empty("search", "Nothing matches", "The search reads what you, the model and its tools said in your own conversations.");
  return h("div.card.rows", { "aria-label": `${amount(hits.length)} found` }, hits.map((hit) =>
    h("a.row", { href: link("conversations", hit.conversation, { at: hit.seq }), "data-key": hit.seq },
      h("div.grow", h("span", marked(hit.excerpt, q)), h("small.line", dotted(hit.speaker, hit.title))), when(hit.time))));
}

/** @param {import("../route.js").Route["query"]} query */
async function listed(query) {
  const page = await get("conversations", query);
  if (page.total) return [h("div.card.rows", page.items.map(conversationRow)), pager(page)];
  return empty("conversations", "No conversations yet", "Those from the terminal, chat apps and the API all show up here.", h("a.button.primary", { href: link("chat") }, "Start a chat"));
}

/** @type {import("../main.js").Page} */
export async function conversations({ query }) {
  const q = query.q?.trim();
  return [
    heading("Conversations", "Every message, call and result, as it was recorded."),
    h("div.toolbar", searchBox("Search messages"), !q && tabs("scope", [["", "Yours"], ["all", "Everything"]])),
    await (q ? found(q) : listed(query)),
  ];
}

/** @type {import("../main.js").Page} */
export async function trace({ id, query }) {
  const record = await get("trace", { ...query, id });
  const c = record.conversation;
  return [
    back(link("conversations"), "Conversations"),
    heading([c.title || `Untitled ${c.purpose}`, c.purpose !== "chat" && badge(c.purpose)],
      dotted(when(c.started), count(c.turns, "turn"), spend(record.usage), h("code", c.id), c.parent && h("a", { href: link("conversations", c.parent) }, "parent")),
      h("a.button", { href: link("context", c.id) }, "Context"), record.continuable && h("a.button.primary", { href: link("chat", c.id) }, "Continue")),
    h("div.toolbar", tabs("all", [["", "Messages and calls"], ["1", "Every entry"]]), h("small.line", c.folder)),
    pager(record),
    h("ol.steps.card", steps(record.items, { full: true, at: query.at ? Number(query.at) : undefined })),
    pager(record),
  ];
}
