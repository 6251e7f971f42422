// Changes to skills that wait for the user.
import { button, change } from "../actions.js";
import { get } from "../client.js";
import { h } from "../dom.js";
import { sentence } from "../format.js";
import { badge, banner, diff, dotted, empty, heading, pager, when } from "../parts.js";
import { link } from "../route.js";

/** @param {Api.Proposal} p */
function proposal(p) {
  /** @param {boolean} accept */
  const decide = (accept) => () => change("proposal", { number: p.number, accept });
  return h("section.card.proposal", { "data-key": p.number },
    h("header",
      h("div.grow", h("h2", h("a", { href: link("skills", p.id) }, p.skill), " ", badge(p.tier)),
        h("small", dotted(`Proposal ${p.number}, by the ${p.by}`, when(p.time), p.conversation && h("a", { href: link("conversations", p.conversation) }, "conversation")))),
      h("div.actions", button("Decline", decide(false)), !p.problem && button("Accept", decide(true), "primary", "check"))),
    p.reason && h("p", sentence(p.reason)),
    p.archives.length > 0 && banner(`Accepting archives ${p.archives.join(", ")}.`),
    p.problem && banner(`The change cannot be shown: ${p.problem}`, "bad"),
    p.diff && diff(p.diff));
}

/** @type {import("../main.js").Page} */
export async function proposals({ query }) {
  const page = await get("proposals", query);
  return [
    heading("Proposals", "The old version of a skill stays live until you accept the new one."),
    page.total ? page.items.map(proposal) : empty("proposals", "Nothing to review", "When the agent or the curator wants to change a skill that is yours or is trusted, the diff waits here."),
    pager(page),
  ];
}
