// A page of a queue's jobs, or of a stream's entries.
import { actionButton } from "./actions.js";
import { changed } from "./address.js";
import { h, isInUse } from "./dom.js";
import { bytes, clock, count, duration, plural, sentence } from "./format.js";
import { get, keyOf, Refusal, urlOf } from "./node.js";
import { notice, pageLink, queueLink, tag } from "./parts.js";

const pageJobs = 20, maxColouredPieces = 1000;
const orders = {
  ready: "From the left of the list.", leased: "Oldest lease first.", delayed: "Soonest first.", dead: "Oldest first.",
  entries: "Newest first.", unread: "Oldest first.", pending: "Oldest first.",
};

// tabsOf gives each state's label and its number of jobs.
function tabsOf(queue, params) {
  if (queue.Role === "stream") {
    const group = queue.Groups.find((g) => g.ID === params.group) ?? queue.Groups.toSorted((a, b) => b.Lag + b.Pending - a.Lag - a.Pending)[0];
    const whose = (label) => `${label}: ${group.Text}`;
    return { group, tabs: { entries: ["Entries", queue.Length], ...(group && { unread: [whose("Unread"), group.Lag], pending: [whose("Pending"), group.Pending] }) } };
  }
  const tabs = { ready: ["Ready", queue.Ready], leased: ["Leased", queue.Leased], delayed: ["Delayed", queue.Delayed] };
  if (queue.Role !== "dead-letters") tabs.dead = ["Dead", queue.Dead];
  return { tabs };
}

export async function loadJobs(queue, params, status, before) {
  const { tabs, group } = tabsOf(queue, params), state = Object.hasOwn(tabs, params.state) ? params.state : Object.keys(tabs)[0];
  const place = { ...keyOf(queue), state, offset: params.offset, after: params.after, group: group?.ID };
  if (status.Access === "no-payloads") return { place, problem: "this console shows no payloads" };
  // Jobs must not move while someone reads one, or aims at its button.
  const isHeld = () => before?.Jobs?.length > 0 && (before.Heavy || isInUse("#jobs") || document.querySelector("dialog[open]"));
  try {
    const page = isHeld() ? undefined : await get("jobs", place);
    return !page || isHeld() ? { ...before, isHeld: true } : { ...page, place, at: Date.now() };
  } catch (error) {
    if (error instanceof Refusal) return { place, problem: error.message };
    throw error;
  }
}

// The node has laid the JSON out already, and this only colours it.
function coloured(json) {
  const pieces = json.split(/("(?:[^"\\]|\\.)*":?)/);
  return pieces.length > maxColouredPieces ? json : pieces.map((piece, i) => (i % 2 ? h(piece.endsWith(":") ? "span.key" : "span.string", piece) : piece));
}

function content(job, place) {
  const { Format, Text, ShownBytes, Bytes } = job.Payload;
  return [
    h("pre", { class: Format, tabindex: 0 }, Format === "json" ? coloured(Text) : Text),
    h("p.quiet", ShownBytes < Bytes && `The first ${bytes(ShownBytes)} of ${bytes(Bytes)}. `,
      h("a", { href: urlOf("payload", { ...place, offset: job.Index, job: job.ID }), download: "payload" }, "Download")),
  ];
}

function factsOf({ Deliveries, LeftMillis, AgeMillis, Consumer, Payload }, state) {
  return [
    LeftMillis !== null && `${state === "leased" ? "lease ends" : "due"} in ${duration(LeftMillis)}`,
    AgeMillis !== null && (state === "pending" ? `with ${Consumer} for ${duration(AgeMillis)}` : `${duration(AgeMillis)} old`),
    Deliveries > 0 && (Deliveries === 1 ? "1 delivery" : `${count(Deliveries)} deliveries`),
    Payload && bytes(Payload.Bytes),
  ].filter(Boolean).join(" · ");
}

const verbs = { dead: ["retry", "delete"], delayed: ["promote", "cancel"] };

function jobItem(job, key, queue, { place }, context) {
  const { Payload } = job, label = queue.Role === "stream" ? job.ID : count(job.Index + 1);
  const line = !Payload ? h("span.quiet", "deleted from the stream") : Payload.Bytes === 0 ? h("span.quiet", "(empty)") : Payload.Line;
  // In a shared dead-letter list, a job of another queue is acted on from that queue's page.
  const isForeign = place.state === "dead" && job.Queue && job.Queue.ID !== queue.ID, isStray = place.state === "dead" && !job.Queue;
  const buttons = isForeign ? h("span.about.from", "from ", queueLink(job.Queue, { state: "dead" }))
    : [isStray && h("span.about.from", "queue unknown"), (isStray ? ["delete"] : verbs[place.state])?.map((verb) => actionButton(verb, queue, context, { job, label }))];
  return h("li", { key },
    h("details", h("summary", h("span.place", label), h("code", Payload?.Format === "binary" && [tag("plain", "binary"), " "], line), h("span.about", factsOf(job, place.state))),
      Payload && content(job, place)),
    h("div.buttons", buttons));
}

function jobList(queue, page, context) {
  const seen = new Map(), keyFor = ({ ID }) => `${page.place.state} ${ID} ${seen.set(ID, (seen.get(ID) ?? 0) + 1).get(ID)}`;
  return h("ol", { id: "jobs" }, page.Jobs.map((job) => jobItem(job, keyFor(job), queue, page, context)));
}

function footer(queue, page, total, { refresh }) {
  const { Jobs, More, place, isHeld, at } = page, offset = Number(place.offset ?? 0), to = (offset) => changed({ offset: offset || undefined });
  const pages = queue.Role === "stream"
    ? [pageLink("First", place.after && changed({ after: undefined })), pageLink("Next", More && changed({ group: place.group, after: Jobs.at(-1).ID }))]
    : [pageLink("First", offset > 0 && to(0)), pageLink("Previous", offset > 0 && to(Math.max(offset - pageJobs, 0))),
      pageLink("Next", More && to(offset + Jobs.length)), pageLink("Last", More && to(Math.max(total - pageJobs, offset + Jobs.length)))];
  return h("div.footer",
    h("p.quiet", Jobs.length > 0 && [queue.Role !== "stream" && !isHeld && `${count(offset + 1)}–${count(offset + Jobs.length)} of ${count(Math.max(total, offset + Jobs.length))}. `, orders[place.state]],
      isHeld && [` Held still as of ${clock(at)}. `, h("button.link", { onclick: () => refresh(true) }, "Reload")]),
    (More || offset > 0 || place.after) && h("nav", { "aria-label": "Pages of jobs" }, pages));
}

export function jobsView(queue, page, context) {
  const { tabs } = tabsOf(queue, context.params), { state } = page.place, total = state === "dead" ? queue.DeadLetters : tabs[state]?.[1] ?? 0;
  const tab = ([name, [label, jobs]]) => h("a", { key: name, href: changed({ state: name, group: page.place.group, offset: undefined, after: undefined }), "aria-current": name === state && "true" },
    h("bdi", label), " ", h("b", jobs === null ? "?" : count(jobs)));
  const isPast = page.place.offset > 0 || page.place.after;
  return h("section.card", { key: "jobs", id: "job-card", tabindex: -1, "aria-label": "Jobs" },
    h("div.heading.tabbed", h("nav.tabs", { "aria-label": "State of the jobs" }, Object.entries(tabs).map(tab)),
      state === "dead" && h("div.buttons", ["retry-all", "delete-all"].map((verb) => actionButton(verb, queue, context, { count: queue.Dead })))),
    state === "dead" && total > queue.Dead &&
      notice("note", "Queues share the list ", queueLink(queue.DeadLetter), `. Of its ${plural(total, "dead letter")}, this queue has ${count(queue.Dead)}.`),
    page.problem ? h("p.empty", `${sentence(page.problem)}.`) : [
      page.Jobs.length ? jobList(queue, page, context) : h("p.empty", isPast ? "Nothing is this far back any more." : "None."),
      (page.Jobs.length > 0 || isPast) && footer(queue, page, total, context),
    ]);
}
