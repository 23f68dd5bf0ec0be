// All that a screen shows is in the URL's fragment: #/?search=mail, #/cluster or #/queue/0/NAME?state=dead.
// Names can have any bytes, so they stay escaped as the node gave them, and are never decoded here.

export function current() {
  const [path, query] = location.hash.slice(1).split(/\?(.*)/s), [, screen, db, ...name] = path.split("/");
  const params = Object.fromEntries(new URLSearchParams(query));
  const group = query?.match(/(?:^|&)group=([^&]*)/)?.[1];
  return { path: path || "/", screen, queue: { DB: db, ID: name.join("/").replace(/[+&;#]/g, encodeURIComponent) }, params: { ...params, group } };
}

const escaped = new Set(["name", "group"]);

export function queryOf(params) {
  const given = Object.entries(params).filter(([name, value]) => value !== undefined && (value !== "" || escaped.has(name)));
  return given.map(([name, value], i) => `${i ? "&" : "?"}${name}=${escaped.has(name) ? value : encodeURIComponent(String(value).toWellFormed())}`).join("");
}

export const listAddress = (params) => `#/${queryOf(params)}`;
export const queueAddress = ({ DB, ID }, params = {}) => `#/queue/${DB}/${ID}${queryOf(params)}`;

// changed is the current address with some parameters replaced, or removed if they are undefined.
export function changed(params) {
  const now = current();
  return `#${now.path}${queryOf({ ...now.params, ...params })}`;
}
