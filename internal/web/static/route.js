// The address, which holds all that a page shows: #/PAGE/ID?QUERY.
import { queryString } from "./client.js";

/** @typedef {{page: string, id: string, query: Record<string, string | undefined>}} Route */

/** @returns {Route} */
export function here() {
  const [, page = "", id = "", query = ""] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page, id: new URLSearchParams(`id=${id}`).get("id") ?? "", query: Object.fromEntries(new URLSearchParams(query)) };
}

/** @param {string} page @param {string} [id] @param {import("./client.js").Query} [query] */
export const link = (page, id = "", query = {}) => `#/${page}${id && "/"}${encodeURIComponent(id)}${queryString(query)}`;

/** This page with other parameters, from its first item unless they say otherwise.
 * @param {import("./client.js").Query} changes */
export function varied(changes) {
  const { page, id, query } = here();
  return link(page, id, { ...query, first: "", at: "", ...changes });
}

/** Goes to an address without adding to the history. @param {string} address */
export function replace(address) {
  history.replaceState(null, "", address);
  dispatchEvent(new Event("hashchange"));
}

/** Has the page read its data again. */
export const refresh = () => dispatchEvent(new Event("refresh"));
