// The board, and one of its tasks.
import { ask, button, change, dialog, field, form, iconButton, toast } from "../actions.js";
import { get, messageOf } from "../client.js";
import { h, own } from "../dom.js";
import { amount, capital, count, spaced } from "../format.js";
import { icon } from "../icons.js";
import { markdown } from "../markdown.js";
import { back, badge, banner, card, dotted, empty, heading, nothing, select, toneOf, verbatim, when } from "../parts.js";
import { link, refresh, replace } from "../route.js";

/** These columns show even when they are empty. */
const standing = ["ready", "running", "blocked", "done"];

/** @type {Api.Card | undefined} */
let dragged;
/** The tasks whose move has not been answered, as while their check runs. @type {Set<string>} */
const moving = new Set();

/** @param {Api.Card} task @param {string} to @param {string} [text] */
async function move(task, to, text = "") {
  moving.add(task.id);
  refresh();
  try {
    await change("task/move", { id: task.id, to, text });
  } finally {
    moving.delete(task.id);
    refresh();
  }
}

/** The way to move a task with a keyboard or a finger. @param {Api.Card} task */
function askMove(task) {
  const box = dialog(`Move “${task.title}”`, form(
    [field("Reason or result (optional)", h("input", { name: "text" })), task.check && h("small", "Done runs ", h("code", task.check), " first, and is refused if that is red.")],
    task.moves.map((to) => h("button.button", { name: "to", value: to }, h("i", { class: `dot ${toneOf(to)}` }), capital(to))),
    async ({ to, text }) => {
      await move(task, to, text);
      box.close();
      // The card is now another element, so the dialog cannot give the focus back.
      addEventListener("drawn", () => /** @type {HTMLElement | null} */ (document.querySelector(`.task[data-key="${CSS.escape(task.id)}"] .tool`))?.focus(), { once: true });
    }));
  /** @type {HTMLElement | null} */ (box.querySelector("footer button"))?.focus();
}

/** @param {string[]} profiles @param {string} board @param {Api.Task} [old] */
function askTask(profiles, board, old) {
  const before = { title: old?.title ?? "", body: old?.body ?? "", assignee: old?.assignee ?? "", check: old?.check ?? "", folder: old?.workspace_path ?? "" };
  const assignees = [...new Set(["", ...profiles, before.assignee])];
  const check = before.check.includes("\n") // an input would join its lines
    ? h("textarea.mono", { name: "check", rows: 3 }, before.check)
    : h("input.mono", { name: "check", value: before.check, placeholder: "make test" });
  const box = ask(old ? "Edit the task" : "New task", [
    field("Title", h("input", { name: "title", required: true, value: before.title })),
    field("Details", h("textarea", { name: "body", rows: 4 }, before.body)),
    field("Assignee", h("select", { name: "assignee" }, assignees.map((name) => h("option", { value: name, selected: name === before.assignee }, name || "Nobody")))),
    field("Check (optional)", check, "The task is done only when this command exits with 0."),
    field("Folder (optional)", h("input.mono", { name: "folder", value: before.folder, placeholder: "~/project" }), "With none, it gets an empty folder of its own."),
    !old && h("label.tick", h("input", { type: "checkbox", name: "triage" }), "Keep it in triage"),
  ], old ? "Save" : "Add", (values) => {
    // Only what was changed is sent: a check that is given again becomes the user's own.
    const changed = Object.keys(before).filter((name) => values[name] !== shown.get(name)).map((name) => [name, values[name]]);
    return change("task", { ...Object.fromEntries(changed), id: old?.id ?? "", board, triage: "triage" in values });
  });
  // A control alters the line ends that it is given, and that is no change of the user's.
  const shown = new FormData(box.querySelector("form") ?? undefined);
}

/** @param {Api.Card} task */
function taskCard(task) {
  /** @type {import("../dom.js").Handlers} */
  const on = {
    dragstart: (event) => {
      dragged = task;
      event.dataTransfer?.setData("text/plain", task.id);
      for (const lane of document.querySelectorAll(".lane")) lane.classList.toggle("open", task.moves.includes(lane.getAttribute("data-key") ?? ""));
    },
    dragend: endDrag,
  };
  return h("li", { class: `task ${moving.has(task.id) ? "moving" : ""}`, "data-key": task.id, draggable: "true", on },
    h("a", { href: link("board", task.id), draggable: "false" }, task.title),
    task.reason && h("small.line", task.reason),
    h("footer", h("small.grow.line", moving.has(task.id) ? "Moving…" : dotted(task.assignee || "unassigned", task.priority !== 0 && `P${task.priority}`, task.held && "held")),
      task.check && h("span.badge.plain", { title: task.check }, icon("check"), "check"), iconButton("move", `Move ${task.title}`, () => askMove(task))));
}

function endDrag() {
  dragged = undefined;
  for (const lane of document.querySelectorAll(".lane")) lane.classList.remove("open", "over");
}

/** @param {Api.Column} column */
function lane({ status, total, cards }) {
  /** @param {DragEvent} event */
  function admit(event) {
    if (!dragged?.moves.includes(status)) return;
    event.preventDefault();
    own(event).classList.add("over");
  }
  /** @param {DragEvent} event */
  function drop(event) {
    event.preventDefault();
    if (dragged) move(dragged, status).catch((error) => toast(messageOf(error), true));
    endDrag();
  }
  return h("section.lane", { "data-key": status, "aria-label": status, on: { dragenter: admit, dragover: admit, drop, dragleave: (event) => own(event).classList.remove("over") } },
    h("h2", h("i", { class: `dot ${status === "running" && !total ? "plain" : toneOf(status)}` }), capital(status), h("small", amount(total))),
    h("ul", cards.map(taskCard)), total > cards.length && nothing(`\`assay kanban list\` has ${amount(total - cards.length)} more.`));
}

/** @type {import("../main.js").Page} */
export async function board({ query }) {
  const view = await get("board", query);
  const add = () => askTask(view.profiles, view.board);
  const due = view.columns.some((column) => column.status === "ready" && column.cards.some((task) => task.assignee));
  return [
    heading("Board", "Drag a card, or use its Move button. A task with a check is done only when that is green.",
      view.boards.length > 1 && select("Board", view.boards.map((name) => [name, name]), view.board, (name) => replace(link("board", "", { board: name }))),
      button("New task", add, "primary", "plus")),
    due && !view.gateway && banner("No gateway is running, so ready tasks wait for `assay kanban dispatch` or `assay kanban daemon`."),
    view.columns.some((column) => column.total)
      ? h("div.lanes", view.columns.filter((column) => column.total || standing.includes(column.status)).map(lane))
      : empty("board", "The board is empty", "Add a task and give it to a profile, which works on it until its check is green."),
  ];
}

/** @param {string} label @param {Api.Task[]} tasks */
const related = (label, tasks) =>
  tasks.length > 0 && card(label, "", h("div.rows", tasks.map((t) => h("a.row", { href: link("board", t.id) }, h("span.grow.line", t.title), badge(t.status)))));

/** @type {import("../main.js").Page} */
export async function task({ id }) {
  const { task: t, parents, children, events, profiles } = await get("task", { id });
  const comment = () => ask("Add a comment", field("Comment", h("textarea", { name: "text", rows: 4, required: true }), "The task's worker reads it."), "Add", ({ text }) => change("task/comment", { id, text }));
  return [
    back(link("board", "", { board: t.board }), "Board"),
    heading([t.title, badge(t.status)], dotted(h("code", t.id), t.assignee || "unassigned", [`added by ${t.created_by} `, when(t.created_at)]),
      t.conversation && h("a.button", { href: link("conversations", t.conversation) }, "Open the trace"),
      button("Edit", () => askTask(profiles, t.board, t)), t.moves.length > 0 && button("Move", () => askMove(t), "primary", "move")),
    t.reason && banner(t.reason),
    h("div.pair.uneven",
      h("div.column",
        card("Details", dotted(t.workspace_kind, t.workspace_path), t.body ? markdown(t.body) : nothing("The title says it all.")),
        t.check && card("Check", t.agents_check && "Written by an agent", verbatim(t.check)),
        t.result && card("Result", "", markdown(t.result)), related("Waits for", parents), related("Holds up", children)),
      card(count(events.length, "event"), button("Comment", comment), h("div.rows", events.slice(-200).reverse().map((event) =>
        h("div.row", { "data-key": event.seq }, h("div.grow", h("p.words", event.text || capital(spaced(event.kind))), h("small", dotted(event.text && spaced(event.kind), event.author, when(event.time))))))))),
  ];
}
