// A turn that is under way: one of the API's runs, followed through its events.
import { Refusal, pause, post, runEvents } from "../client.js";

/** @typedef {{kind: "text", text: string} | {kind: "call", id: string, tool: string, preview: string} | {kind: "steer"}} Piece */

/** @param {string} conversation */
const slot = (conversation) => `assay.run.${conversation}`;

export class Turn {
  /** @type {Piece[]} */
  pieces = [];
  /** @type {Api.Approval[]} */
  approvals = [];
  /** What this tab sent, for until the journal has it. @type {string[]} */
  steers = [];
  message = "";
  stopping = false;
  /** Set once it is over. @type {{error?: string, pending_steer?: string} | undefined} */
  end;
  #seen = 0;

  /** @param {string} conversation @param {string} run @param {number} after the last entry before the turn */
  constructor(conversation, run, after) {
    this.conversation = conversation;
    this.run = run;
    this.after = after;
  }

  /** @param {string} conversation "" for a new one @param {string} message @param {number} after */
  static async start(conversation, message, after) {
    /** @type {{run_id: string, session_id: string}} */
    const started = await post("runs", { input: message, session_id: conversation || undefined });
    localStorage.setItem(slot(started.session_id), `${started.run_id} ${after}`);
    return Object.assign(new Turn(started.session_id, started.run_id, after), { message });
  }

  /** The turn that this browser left running, as by a reload. @param {string} conversation */
  static left(conversation) {
    const [run, after] = localStorage.getItem(slot(conversation))?.split(" ") ?? [];
    return run ? new Turn(conversation, run, Number(after)) : undefined;
  }

  /** Follows the run to its end or until signal, and connects again after a break.
   * @param {AbortSignal} signal @param {(recorded: boolean) => void} changed told whether the journal has news too */
  async follow(signal, changed) {
    while (!this.end && !signal.aborted) {
      try {
        for await (const [id, event] of runEvents(this.run, this.#seen, signal)) {
          this.#seen = id;
          this.#apply(event);
          changed(event.event !== "message.delta");
        }
      } catch (error) {
        if (error instanceof Refusal && [401, 404].includes(error.status)) this.end = {};
      }
      if (!this.end) await pause(1000);
    }
    if (!this.end) return;
    localStorage.removeItem(slot(this.conversation));
    changed(true);
  }

  /** @param {Api.RunEvent} event */
  #apply(event) {
    const last = this.pieces.at(-1);
    switch (event.event) {
      case "message.delta":
        if (last?.kind === "text") last.text += event.delta;
        else this.pieces.push({ kind: "text", text: event.delta });
        break;
      case "tool.started":
        this.pieces.push({ kind: "call", id: event.call_id, tool: event.tool, preview: event.preview });
        break;
      case "run.steered":
        this.pieces.push({ kind: "steer" });
        break;
      case "approval.request":
        this.approvals.push(event);
        break;
      case "approval.responded":
      case "approval.expired":
        this.approvals = this.approvals.filter((approval) => approval.request_id !== event.request_id);
        break;
      case "run.stopping":
        this.stopping = true;
        break;
      case "run.completed":
      case "run.failed":
      case "run.cancelled":
        this.end = event;
    }
  }

  /** @param {string} input */
  async steer(input) {
    await post(`runs/${this.run}/steer`, { input });
    this.steers.push(input);
  }

  stop() {
    return post(`runs/${this.run}/stop`, {});
  }

  /** @param {Api.Approval} approval @param {string} choice */
  answer({ request_id }, choice) {
    return post(`runs/${this.run}/approval`, { request_id, choice });
  }
}
