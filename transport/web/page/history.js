// A queue's history, as far back as the node has it.
import { changed } from "./address.js";
import { chart } from "./chart.js";
import { h } from "./dom.js";
import { clock, compact, count, duration, rate } from "./format.js";

// Each span has its seconds, its label, and the seconds between the node's samples.
const spans = [[300, "5 min", 2], [3600, "1 h", 20], [86400, "24 h", 300]];

export const spanOf = (params) => spans.find(([seconds]) => seconds === Number(params.span)) ?? spans[0];

function charts(queue, samples, window) {
  const series = (label, field) => ({ label, points: samples.map((s) => ({ at: s.At, value: s[field] })) });
  const flow = (label, field) => ({
    label, points: samples.slice(1).map((s, i) => ({ at: s.At, value: (1000 * Math.max(s[field] - samples[i][field], 0)) / (s.At - samples[i].At) })),
  });
  const depths = queue.Role === "stream" ? [series(queue.GroupCount ? "lag" : "length", "Ready"), series("pending", "Leased")]
    : [series("ready", "Ready"), series("leased", "Leased"), series("delayed", "Delayed"), series("dead", "Dead")];
  const unitOf = (peak) => [86_400_000, 3_600_000, 60_000].find((unit) => peak >= 2 * unit) ?? 1000;
  return h("div.charts",
    chart(queue.Role === "stream" ? "Entries" : "Jobs", depths, { ...window, format: count, axis: compact }),
    queue.Rates && chart("Per second", [flow("in", "Pushed"), flow("out", "Popped")], { ...window, format: rate, axis: compact }),
    queue.OldestMillis !== null && chart("Oldest job", [series("age", "OldestMillis")], { ...window, format: duration, unitOf }));
}

export function historyView(queue, { params, status }) {
  const [seconds, , step] = spanOf(params), skew = queue.receivedAt - queue.Now;
  const samples = (queue.History ?? []).map((s) => ({ ...s, At: s.At + skew })), to = queue.receivedAt, start = to - 1000 * seconds;
  const first = samples[0]?.At ?? to, isShort = first > start + 2000 * step;
  return h("section.card.history",
    h("div.heading", h("h2", "History"), isShort && h("span.quiet", `${status.Name} has followed this queue since ${clock(first)}.`),
      h("nav.switch", { "aria-label": "Span of history" },
        spans.map(([span, label]) => h("a", { href: changed({ span }), "aria-current": span === seconds && "true" }, label)))),
    charts(queue, samples, { from: Math.max(start, Math.min(first, to - 30_000)), to, gapMillis: 1000 * (2 * step + 6) }));
}
