// Requests to the node that served the page.
import { queryOf } from "./address.js";

const patienceMillis = 8000, actionPatienceMillis = 30_000;

// Refusal is an answer in the node's own words. Any other error is the browser's, and is not shown.
export class Refusal extends Error {}

// A relative address would inherit any password in this page's, which fetch refuses.
export const urlOf = (path, params = {}) => new URL(`api/${path}${queryOf(params)}`, location.origin + location.pathname).href;
export const keyOf = ({ DB, ID }) => ({ db: DB, name: ID });

async function request(url, options) {
  const response = await fetch(url, options);
  if (response.ok) return response.json();
  const isOwn = response.headers.get("Cross-Origin-Resource-Policy") && response.headers.get("Content-Type")?.startsWith("text/plain");
  throw isOwn ? new Refusal((await response.text()).trim()) : new Error(response.statusText);
}

export const get = (path, params) => request(urlOf(path, params), { signal: AbortSignal.timeout(patienceMillis) });

// post sends an action once. Its id lets the node see through a second attempt that the browser makes by itself.
export async function post(queue, action, instance) {
  const body = JSON.stringify({ ...action, Instance: instance, ID: crypto.getRandomValues(new Uint32Array(4)).join("-") });
  try {
    return await request(urlOf("action", keyOf(queue)),
      { method: "POST", headers: { "Content-Type": "application/json" }, body, signal: AbortSignal.timeout(actionPatienceMillis) });
  } catch (error) {
    return error instanceof Refusal ? { Ending: "refused", Reason: error.message } : { Ending: "unknown", Reason: "the node did not answer" };
  }
}
