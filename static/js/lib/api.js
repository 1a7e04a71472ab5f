// The one way to the REST API. A request that has a `title` is an action, and is shown as a curl call.

import { record } from "./curl.js";
import { leave, saveBlob } from "./dom.js";

const ROOT = "/api/v1";

class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

function address(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null)).toString();
  return ROOT + path + (search && `?${search}`);
}

/** The fields at fault are named as any option is, so that a page can lead to them. */
const wording = ({ detail, errors }) =>
  errors?.map((fault) => `\`${fault.field}\` ${fault.detail.replace(/\.?$/, ".")}`).join(" ") ?? detail;

/**
 * `shown` stands in for `json` in the curl call, where that holds a secret.
 * A sign-in that has expired leads to the sign-in page and back, unless the call may be `anonymous`.
 */
export async function send(method, path, options = {}) {
  const { title, query, json, shown = json, form, output, signal, anonymous } = options;
  const url = address(path, query);
  if (title) record(title, { method, url, json: shown, form, output });
  const body = form ? new FormData() : JSON.stringify(json);
  for (const name in form) body.append(name, form[name]);
  const headers = json ? { "Content-Type": "application/json" } : {};
  const response = await fetch(url, { method, headers, body, signal }).catch((error) => {
    throw signal?.aborted
      ? error
      : new Problem(0, "The server cannot be reached. Check that it is running, then try again.");
  });
  if (response.ok) return response;
  if (response.status === 401 && !anonymous)
    await leave(`/signin?${new URLSearchParams({ next: location.href.slice(location.origin.length) })}`);
  const problem = await response.json().catch(() => ({}));
  throw new Problem(response.status, wording(problem) ?? `The server answered with status ${response.status}.`);
}

const verb = (method) => async (path, options) => {
  const response = await send(method, path, options);
  return response.status === 204 ? null : response.json();
};

export const api = {
  get: verb("GET"),
  post: verb("POST"),
  put: verb("PUT"),
  patch: verb("PATCH"),
  delete: verb("DELETE"),
};

/** Save a reply as the file `options.output`, and return its headers. */
export async function download(method, path, options) {
  const response = await send(method, path, options);
  saveBlob(await response.blob(), options.output);
  return response.headers;
}

/** Every item of a paged list. */
export async function everything(path, query = {}) {
  const items = [];
  for (;;) {
    const page = await api.get(path, { query: { ...query, offset: items.length } });
    items.push(...page.items);
    if (!page.items.length || items.length >= page.total) return items;
  }
}
