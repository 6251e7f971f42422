// Requests to the server, with the session's token.

/** @typedef {Record<string, string | number | undefined>} Query */

const TOKEN = "assay.session";

/** A request that the server turned down. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasSession = () => localStorage.getItem(TOKEN) !== null;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Leaves out what is empty. @param {Query} query */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value);
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

function endSession() {
  localStorage.removeItem(TOKEN);
  dispatchEvent(new Event("loggedout"));
}

/** @param {string} path @param {RequestInit & {headers?: Record<string, string>}} init */
async function request(path, init) {
  const headers = { ...init.headers, Authorization: `Bearer ${localStorage.getItem(TOKEN)}` };
  const response = await fetch(`api/${path}`, { ...init, headers }).catch((error) => {
    throw init.signal?.aborted ? error : new Error("Assay does not answer. `assay dashboard` starts it.");
  });
  if (response.ok) return response;
  /** @type {{error?: {message: string}}} */
  const body = await response.json().catch(() => ({}));
  if (response.status === 401 && !(path === "session" && init.method === "POST")) endSession();
  throw new Refusal(response.status, body.error?.message ?? `The server answered ${response.status} ${response.statusText}.`);
}

/** @template {keyof Api.Reads} Path
 * @param {Path} path @param {Query} [query] @param {AbortSignal} [signal] @returns {Promise<Api.Reads[Path]>} */
export async function get(path, query = {}, signal) {
  return (await request(path + queryString(query), { signal })).json();
}

/** @template [T=Api.Done] @param {string} path @param {object} body @returns {Promise<T>} */
export async function post(path, body) {
  return (await request(path, { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } })).json();
}

/** @param {{key: string} | {ticket: string}} proof */
export async function logIn(proof) {
  /** @type {{token: string}} */
  const session = await post("session", proof);
  localStorage.setItem(TOKEN, session.token);
}

export async function logOut() {
  await request("session", { method: "DELETE" }).finally(endSession);
}

/** Yields a run's events after the one numbered. EventSource could not send the token.
 * @param {string} run @param {number} after @param {AbortSignal} signal @returns {AsyncGenerator<[number, Api.RunEvent]>} */
export async function* runEvents(run, after, signal) {
  const response = await request(`runs/${encodeURIComponent(run)}/events`, { signal, headers: { "Last-Event-ID": String(after) } });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("id: ")) after = Number(line.slice(4));
      else if (line.startsWith("data: ")) yield [after, JSON.parse(line.slice(6))];
    }
  }
}

/** @param {number} millis */
export const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));
