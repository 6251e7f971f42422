// The chat. The journal gives what is past, and a run's events give the turn that is under way.
import { button, change, pressed, toast } from "../actions.js";
import { Refusal, get } from "../client.js";
import { h, update, valueOf } from "../dom.js";
import { count, revealed, spend } from "../format.js";
import { icon } from "../icons.js";
import { markdown } from "../markdown.js";
import { banner, dotted, prose, verbatim, when } from "../parts.js";
import { here, link, refresh, replace } from "../route.js";
import { call, said, steps } from "../steps.js";
import { Turn } from "./chat_turn.js";

/** The conversation on the screen. @type {{id: string, record?: Api.Trace, turn?: Turn, following?: AbortController}} */
let open = { id: "" };
/** What has been typed and not sent, by conversation. @type {Map<string, string>} */
const drafts = new Map();
let atBottom = true;
let painting = 0;
let reloading = 0;

const editor = () => /** @type {HTMLTextAreaElement | null} */ (document.querySelector(".composer textarea"));

/** @param {string} text */
function setDraft(text) {
  drafts.set(open.id, text);
  const box = editor();
  if (box && box.value !== text) box.value = text;
}

/** Puts words back in the editor, ahead of what is there. @param {string | undefined} text */
const giveBack = (text) => setDraft([text, drafts.get(open.id)].filter(Boolean).join("\n"));

function keepAtBottom() {
  const log = document.querySelector(".log");
  if (log && atBottom) log.scrollTop = log.scrollHeight;
}

/** Streamed text redraws only the live turn, once a frame at most. @param {boolean} recorded */
function changed(recorded) {
  if (recorded) {
    clearTimeout(reloading);
    reloading = setTimeout(refresh, 30);
  }
  cancelAnimationFrame(painting);
  painting = requestAnimationFrame(() => {
    const element = document.querySelector(".steps.live");
    if (element && open.turn) update(element, live(open.turn));
    keepAtBottom();
  });
}

/** Only the chat on the screen is followed, since a browser allows a server few connections. @param {string} id @param {Turn} [turn] */
function show(id, turn) {
  open.following?.abort();
  open = { id, turn, record: id === open.id ? open.record : undefined, following: new AbortController() };
  if (open.following) void turn?.follow(open.following.signal, changed);
}

async function send() {
  const text = drafts.get(open.id)?.trim();
  if (!text) return;
  const { id, turn, record } = open;
  setDraft("");
  atBottom = true;
  try {
    if (turn && !turn.end) return await turn.steer(text).then(() => changed(false));
    const last = record?.items.at(-1);
    const started = await Turn.start(id, text, last?.result?.seq ?? last?.seq ?? 0);
    if (open.id !== id || here().page !== "chat") return;
    const typedSince = drafts.get(id) ?? "";
    drafts.delete(id);
    show(started.conversation, started);
    drafts.set(open.id, typedSince);
    replace(link("chat", open.id));
  } catch (error) {
    if (open.id === id) giveBack(text);
    else drafts.set(id, text);
    throw error;
  }
}

/** @param {Turn} turn @param {Api.Approval} approval */
function approvalCard(turn, approval) {
  /** @param {string} choice */
  const answer = (choice) => () => turn.answer(approval, choice);
  return h("li.approval", { role: "alert", "data-key": approval.request_id }, h("strong", icon("warning"), `Allow ${approval.tool}?`), h("p", prose(revealed(approval.description))), verbatim(approval.command),
    h("div.actions", button("Allow once", answer("once"), "primary"), button("In this chat", answer("session")), button("Always", answer("always")), button("Deny", answer("deny"), "danger")));
}

/** @param {Turn} turn */
function live(turn) {
  const recorded = open.record?.items.filter((step) => step.seq > turn.after) ?? [];
  const request = recorded.find((step) => step.kind === "request");
  const heard = recorded.filter((step) => step.kind === "steer");
  let steers = 0;
  /** @param {import("./chat_turn.js").Piece} piece */
  function shown(piece) {
    if (piece.kind === "text") return markdown(piece.text);
    if (piece.kind === "steer") {
      const n = steers++;
      return said(turn.steers[n] ?? heard[n]?.text ?? "…", heard[n] ? "Added during the turn" : "Waits for the next step");
    }
    const step = recorded.findLast((one) => one.call_id === piece.id);
    return call(step ?? { seq: 0, time: "", kind: "call", tool: piece.tool, gist: piece.preview, text: piece.preview }, true);
  }
  return [
    request ? steps([request]) : turn.message && h("li.step", { "data-key": "sent" }, h("div.grow", said(turn.message))),
    turn.pieces.map((piece, i) => h("li.step", { "data-key": `piece ${i}` }, h("div.grow", shown(piece)))),
    turn.approvals.map((approval) => approvalCard(turn, approval)),
    !turn.approvals.length && h("li.working", { role: "status" }, h("i.dot.busy"), turn.stopping ? "Stopping" : "Working"),
  ];
}

/** @param {Turn | undefined} turn */
function composer(turn) {
  const submit = pressed(send);
  /** @param {KeyboardEvent} event */
  function keydown(event) {
    if (event.key === "Escape" && turn) void pressed(() => turn.stop())(event);
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    void submit(event);
  }
  return h("div.composer",
    h("textarea", {
      rows: 1, "data-focus": matchMedia("not (pointer: coarse)").matches, "aria-label": "Message", placeholder: turn ? "Steer the turn" : "Message Assay",
      on: { keydown, input: (event) => drafts.set(open.id, valueOf(event)) },
    }),
    turn && button("Stop", () => turn.stop(), "", "stop"),
    h("button.button.primary.send", { "aria-label": turn ? "Steer" : "Send", on: { click: submit } }, icon("send")));
}

/** @param {Api.Identity} who @param {Api.Conversation[]} recent for a screen with no room for them at the side */
const welcome = (who, recent) =>
  h("div.welcome", h("img", { src: "mark.svg", alt: "", width: 44, height: 44 }), h("strong", "What shall we work on?"),
    h("p", "This chat has the same tools, guards and memory as the terminal. It works in ", h("code", who.workspace), "."),
    recent.length > 0 && h("div.card.rows", recent.slice(0, 3).map((c) => h("a.row", { href: link("chat", c.id) }, h("span.grow", h("span.line", c.title || "Untitled")), when(c.updated)))));

/** A rating is evidence only for a turn that used a skill. @param {Api.Trace} record */
function rating({ items, conversation }) {
  const lastTurn = items.slice(items.findLastIndex((step) => step.kind === "request"));
  /** @param {boolean} good */
  const rate = (good) => () => change("rating", { conversation: conversation.id, good });
  return lastTurn.some((step) => step.skills ?? step.result?.skills) &&
    h("div.rating", h("small", "Did the skill work?"), button("Good", rate(true), "quiet", "check"), button("Bad", rate(false), "quiet", "cross"));
}

/** Takes the journal's word in place of a turn that has ended. @param {Turn} turn */
function settle(turn) {
  const recorded = open.record?.items.some((step) => step.seq > turn.after && step.kind === "request");
  if (turn.end?.error && !recorded) toast(turn.end.error, true);
  giveBack(recorded ? turn.end?.pending_steer : turn.message);
  open.turn = undefined;
}

/** @param {string} id */
async function load(id) {
  if (id !== open.id || open.following?.signal.aborted) show(id, Turn.left(id));
  const state = open;
  const ended = state.turn?.end && state.turn;
  const record = id ? await get("trace", { id, first: -1 }).catch((error) => {
    if (!(error instanceof Refusal && state.turn)) throw error; // a new conversation is stored with its first entry
  }) : undefined;
  if (state !== open) return;
  if (record && record.total >= (open.record?.total ?? 0)) open.record = record;
  if (ended && open.turn === ended) settle(ended);
  if (ended && !open.record) {
    drafts.set("", drafts.get(id) ?? "");
    replace(link("chat"));
  }
}

/** @type {import("../main.js").Page} */
export async function chat({ id }, who) {
  const [recent] = await Promise.all([get("conversations", { scope: "here" }), load(id)]);
  const { record, turn } = open;
  /** @param {Event} event */
  function scroll({ target }) {
    if (target instanceof Element) atBottom = target.scrollHeight - target.scrollTop - target.clientHeight < 60;
  }
  return [
    h("section.talk",
      h("header", h("div.grow", h("h1.line", { tabindex: -1 }, record?.conversation.title || "New chat"),
        h("small.line", dotted(who.model, record && count(record.conversation.turns, "turn"), spend(record?.usage)))),
      record && h("a.button", { href: link("conversations", id) }, "Trace"), id && h("a.button", { href: link("chat") }, icon("plus"), "New")),
      h("div.log", { tabindex: 0, "aria-label": "Messages", on: { scroll } },
        !id && welcome(who, recent.items),
        !!record?.first && h("p.ending", h("a", { href: link("conversations", id) }, "Earlier steps are in the trace")),
        h("ol.steps", { "data-key": "past" }, steps(record?.items.filter((step) => !turn || step.seq <= turn.after) ?? [])),
        turn ? h("ol.steps.live", { "data-key": turn.run }, live(turn)) : record && rating(record)),
      h("footer", record && !record.continuable
        ? banner("This conversation was not held in the dashboard's workspace. Go on with it in a terminal, or serve its folder with `--workspace`.")
        : [composer(turn), h("small", turn ? "Enter adds your words before the next step. Escape stops the turn." : "Enter sends, and Shift+Enter starts a line. /NAME loads a skill.")])),
    recent.total > 0 && h("nav.recent", { "aria-label": "Recent chats" }, h("h2", "Recent"), recent.items.map((c) =>
      h("a", { href: link("chat", c.id), "data-key": c.id, "aria-current": c.id === id && "page" }, h("span.line", c.title || "Untitled"), when(c.updated)))),
  ];
}

addEventListener("drawn", (event) => {
  if (here().page !== "chat") return open.following?.abort();
  atBottom ||= event instanceof CustomEvent && event.detail;
  setDraft(drafts.get(open.id) ?? "");
  keepAtBottom();
});
