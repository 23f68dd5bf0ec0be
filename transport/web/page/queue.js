// The screen of one queue or stream.
import { actionButton } from "./actions.js";
import { changed } from "./address.js";
import { h } from "./dom.js";
import { clock, count, duration, plural, rate } from "./format.js";
import { historyView, spanOf } from "./history.js";
import { jobsView, loadJobs } from "./jobs.js";
import { get, keyOf } from "./node.js";
import { card, facts, nameText, notice, numberCell, queueLink, readyOf, tag, tagsOf, tile, unknown } from "./parts.js";

export const title = ({ queue }) => queue.Text;

export async function load(address, status, before) {
  const queue = await get("queue", { ...keyOf(address.queue), span: spanOf(address.params)[0] });
  queue.receivedAt = Date.now();
  return { queue, page: await loadJobs(queue, address.params, status, before?.page) };
}

function header(queue, context) {
  const isPaused = queue.Troubles?.includes("paused");
  return h("div.title",
    h("div", h("a.back", { href: "#/" }, "← All queues"),
      h("h1", nameText(queue.FullName), queue.DB > 0 && [" ", tag("plain", `db ${queue.DB}`)], tagsOf(queue))),
    queue.Role !== "stream" && h("div.buttons",
      actionButton(isPaused ? "resume" : "pause", queue, context, { key: "pause" }),
      actionButton("purge", queue, context, { count: queue.Ready + queue.Delayed })));
}

function notices(queue, { status }) {
  const { Role, Type, Source } = queue, has = (trouble) => queue.Troubles?.includes(trouble);
  const isUnused = !Type && !queue.Leased && !queue.Delayed && !queue.DeadLetters && !queue.Waiting && queue.Totals.every((total) => total.Value === "0");
  return [
    isUnused && notice("note", `Database ${queue.DB} has no jobs under this name.`),
    Type && Type !== "list" && Type !== "stream" && notice("critical", `This key is a ${Type}, so no job can enter it. Rename that key to free the name.`),
    has("held") && notice("critical", `${plural(queue.Held, "job")} cannot enter this queue, its dead-letter list or its archive, because a key of another type has that name.`),
    has("full") && notice("critical", "This queue is at its ", h("code", "max-length"), ", so pushes are refused."),
    has("stalled") && notice("warning", Role === "stream" ? "The group that is furthest behind has read nothing for over a minute."
      : ["No job has left this queue for over a minute. ", queue.Waiting ? "" : "No worker is waiting on it."]),
    has("paused") && notice("note", "This queue is paused. Workers find it empty, and pushes still work."),
    Role === "dead-letters" && notice("note", Source
      ? ["These are the dead letters of ", queueLink(Source, { state: "dead" }), ". Retry them from there."]
      : "A policy sends dead letters to this list. Retry them from the pages of their queues."),
    Role === "archive" && Source && notice("note", "These are the finished jobs of ", queueLink(Source), "."),
    Role !== "stream" && status.ClusterVersion < 2 && notice("note", "Ages, rates and actions need cluster version 2. Upgrade every node."),
  ];
}

function tiles(queue) {
  const { Ready, OldestMillis, Rates } = queue;
  const flow = tile("Per second", Rates ? [rate(Rates.In), h("small", " in "), rate(Rates.Out), h("small", " out")] : unknown,
    Rates && Ready > 0 && Rates.Out > 1.1 * Rates.In && `empty in about ${duration(1000 * Math.ceil(Ready / (Rates.Out - Rates.In)))}`);
  if (queue.Role === "stream") {
    return h("dl.tiles", tile("Length", count(queue.Length), plural(queue.GroupCount, "group")),
      queue.GroupCount > 0 && [tile("Lag", readyOf(queue), "of the group furthest behind"), tile("Pending", count(queue.Leased), "read, and not acknowledged")], flow);
  }
  const waits = Ready > 0 && OldestMillis !== null;
  return h("dl.tiles", tile("Ready", count(Ready), `${count(queue.Leased)} leased, ${count(queue.Delayed)} delayed`),
    tile("Oldest job", waits ? duration(OldestMillis) : h("span.quiet", "–"), waits && `waiting since about ${clock(queue.receivedAt - OldestMillis).slice(0, -3)}`),
    flow, tile("Waiters", count(queue.Waiting), "clients blocked on this queue"));
}

function groups({ Groups, GroupCount }) {
  const link = (group, state, text) => h("a", { href: changed({ group: group.ID, state, after: undefined }) }, text);
  const row = (group) => h("tr", { key: group.ID }, h("th", { scope: "row" }, link(group, "pending", nameText(group.Text))), numberCell(group.Consumers),
    h("td.number", link(group, "unread", group.Lag === null ? "unknown" : count(group.Lag))), h("td.number", link(group, "pending", count(group.Pending))));
  return card("Groups", GroupCount === 0 ? h("p.empty", "This stream has no consumer group.") : [
    h("table", { id: "groups" }, h("thead", h("tr", h("th", "Group"), ["Consumers", "Lag", "Pending"].map((label) => h("th.number", label)))), h("tbody", Groups.map(row))),
    GroupCount > Groups.length && h("div.footer", h("p.quiet", `The first ${count(Groups.length)} of ${count(GroupCount)} groups, by name.`)),
  ]);
}

const durations = new Set(["lease", "dedup-window", "reclaim-after", "backoff", "backoff-max"]);

function settings(queue) {
  const policyValue = ({ Name, Value }) => {
    if (Name === "dead-letter") return queueLink(queue.DeadLetter);
    if (Name === "paused") return Value === "1" ? "yes" : "no";
    if (!(Value > 0)) return Value;
    return !durations.has(Name) ? count(Value) : Value % 1000 ? `${count(Value)} ms` : h("span", { title: `${count(Value)} ms` }, duration(Value));
  };
  return h("div.pair", card("Policy", facts(queue.Policy.map((field) => [[field.Name, field.From && field.From !== queue.Text && [" ", tag("plain", field.From)]], policyValue(field)]))),
    card("Totals", facts(queue.Totals.map(({ Name, Value }) => [Name, count(Value)]))));
}

export const view = ({ queue, page }, context) => [
  header(queue, context), notices(queue, context), tiles(queue), historyView(queue, context),
  queue.Role === "stream" && groups(queue), jobsView(queue, page, context), queue.Role !== "stream" && settings(queue),
];
