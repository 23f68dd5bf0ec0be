// Pieces that several screens show.
import { queueAddress } from "./address.js";
import { h } from "./dom.js";
import { bytes, count, plural } from "./format.js";

export const unknown = h("span.quiet", { title: "not known" }, "–");
export const notice = (level, ...text) => h("p.notice", { class: level }, text);
export const tag = (level, text) => h("span.tag", { class: level }, text);
export const numberCell = (value, classes = "") => h(`td.number${classes}`, value ? count(value) : h("span.quiet", "0"));
export const readyOf = ({ Ready, AtLeast }) => `${count(Ready)}${AtLeast ? "+" : ""}`;
export const facts = (pairs) => h("dl.facts", pairs.filter(Boolean).map(([name, value]) => h("div", h("dt", name), h("dd", value))));
export const tile = (label, value, ...more) => h("div.tile", h("dt", label), h("dd.figure", value), h("dd.quiet", more));
export const card = (heading, ...body) => h("section.card", { key: heading }, h("div.heading", h("h2", heading)), body);

export const nameText = (text) => (text === "" ? h("span.quiet", "(empty name)") : h("bdi.name", text));
export const queueLink = (queue, params) => [h("a", { href: queueAddress(queue, params) }, nameText(queue.Text)), queue.DB > 0 && [" ", tag("plain", `db ${queue.DB}`)]];

// pageLink keeps its place, and so the focus, when it leads nowhere.
export const pageLink = (text, href) => h("a.button", { key: text, href: href || location.hash || "#/", "aria-disabled": !href && "true" }, text);

const roles = { "stream": "stream", "dead-letters": "dead-letter list", "archive": "archive" };

export function tagsOf(row) {
  const troubles = {
    held: tag("critical", `${count(row.Held)} held`),
    full: tag("critical", "full"),
    stalled: tag("warning", "stuck"),
    dead: tag("warning", plural(row.Dead, "dead letter")),
    paused: tag("note", "paused"),
    unread: tag("plain", "never read"),
  };
  return [roles[row.Role] && tag("plain", roles[row.Role]), ...(row.Troubles ?? []).map((trouble) => troubles[trouble])].map((t) => t && [" ", t]);
}

export const nearlyFull = 0.85;

// limitsOf gives the limits that are in force.
export const limitsOf = (status) => [
  { label: "Memory", setting: "maxmemory", used: status.UsedBytes, most: status.MaxBytes },
  { label: "Backlog on disk", setting: "maxdisk", used: status.BacklogBytes, most: status.MaxBacklogBytes },
].filter(({ most }) => most > 0 && most < 2 ** 60);

export const limitTile = ({ label, setting, used, most }) => tile(label, [bytes(used), " ", h("small", `of ${bytes(most)}`)],
  h("progress", { value: used / most, class: used >= nearlyFull * most && "warning", "aria-label": `Share of ${setting} in use` }));
