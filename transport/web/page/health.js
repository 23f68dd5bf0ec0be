// Says in words whether all is well.
import { listAddress } from "./address.js";
import { h } from "./dom.js";
import { bytes, clock, count, duration, plural, sentence } from "./format.js";
import { limitsOf, nearlyFull, queueLink } from "./parts.js";

// A finding has a level, a few words for the tab's title, and a sentence.
const finding = (level, brief, ...text) => ({ level, brief, text });
const list = (names) => new Intl.ListFormat("en-GB").format(names);
const are = (n) => (n === 1 ? "is" : "are");

function toleranceOf({ Members, Name }, isServing) {
  const voters = (Members ?? []).filter((m) => m.Voter), up = voters.filter((m) => m.Up).length;
  const needed = Math.floor(voters.length / 2) + 1, spare = up - needed;
  if (voters.length === 0) return "";
  if (spare < 0) return `${Name} reaches ${up} of ${plural(voters.length, "node")}, and the cluster needs ${needed}.`;
  if (voters.length === 1) return "This is the only node, so none can fail.";
  const state = `${up} of ${voters.length} nodes are up.`;
  if (!isServing) return state;
  return spare === 0 ? `${state} No more can fail without stopping the cluster.` : `${state} ${spare} can fail without stopping the cluster.`;
}

function* clusterFindings(status) {
  const { Name, Summary, ClusterVersion, SupportedVersion } = status, members = status.Members ?? [];
  for (const obstacle of status.Obstacles ?? []) yield finding("critical", obstacle.split(":")[0], `${sentence(obstacle)}.`);
  const down = members.filter((m) => !m.Up).map((m) => m.Name);
  if (down.length) yield finding("warning", `${list(down)} down`, `${list(down)} ${are(down.length)} down, or out of this node's reach.`);
  if (!Summary.Known) return;
  if (status.Obstacles?.length) yield finding("note", "", `The figures are from ${Name}'s own copy, which may be out of date.`);
  if (Summary.RefusedAt) {
    yield finding("critical", "pushes refused", `Pushes are being refused at a limit, last at ${clock(Date.now() - status.UnixMilli + Summary.RefusedAt)}.`);
  }
  for (const { label, setting, used, most } of limitsOf(status).filter((limit) => limit.used >= nearlyFull * limit.most)) {
    const share = `${Math.floor((100 * used) / most)}%`;
    yield finding(used >= most ? "critical" : "warning", `${share} of ${setting}`,
      `${label} is at ${share} of `, h("code", setting), ` (${bytes(most)}). At the limit, pushes are refused.`);
  }
  const outdated = ClusterVersion < SupportedVersion ? members.filter((m) => m.Supports < SupportedVersion) : [];
  if (outdated.length) {
    yield finding("note", "", `The cluster is at version ${ClusterVersion}; still to upgrade, or to bring back: ${outdated.map((m) => m.Name).join(", ")}.`);
  }
}

function* queueFindings({ Troubles }) {
  const { held, full, stalled, dead, paused, unread } = Troubles ?? {};
  const where = ({ Worst, Queues }, only, state) => [queueLink(Worst, { state }),
    Queues > 1 && [" and ", h("a", { href: listAddress({ only }) }, `${count(Queues - 1)} more`)]];
  const waited = ({ OldestMillis }) => OldestMillis > 0 && ` The oldest job has waited ${duration(OldestMillis)}.`;
  if (held) {
    yield finding("critical", plural(held.Jobs, "held job"),
      `${plural(held.Jobs, "job")} of `, where(held, "held"), ` ${are(held.Jobs)} held back by a key of another type.`);
  }
  if (full) yield finding("warning", `${plural(full.Queues, "queue")} full`, where(full, "full"), ` ${are(full.Queues)} at `, h("code", "max-length"), ", so pushes are refused.");
  if (stalled) {
    yield finding("warning", `${plural(stalled.Queues, "queue")} stuck`,
      where(stalled, "stalled"), ` ${are(stalled.Queues)} stuck.`, waited(stalled));
  }
  if (dead) yield finding("warning", plural(dead.Jobs, "dead letter"), `${plural(dead.Jobs, "dead letter")} in `, where(dead, "dead", "dead"), ".");
  if (paused) yield finding("note", "", where(paused, "paused"), ` ${are(paused.Queues)} paused.`);
  if (unread) yield finding("note", "", "Nothing has taken a job from ", where(unread, "unread"), ".", waited(unread));
}

export function assess({ status, at, stale, refusal }) {
  if (stale) {
    const headline = status ? `No news from ${status.Name} since ${clock(at)}` : "No news from this node";
    const detail = refusal ? `${sentence(refusal)}.` : `It is down or out of reach. ${status ? "This page shows its last news, and" : "This page"} keeps trying.`;
    return { level: "critical", headline, detail, briefs: [status ? `no news since ${clock(at)}` : "no news"], findings: [] };
  }
  const levels = ["critical", "warning", "note"], isServing = !status.Obstacles?.length;
  const findings = [...clusterFindings(status), ...queueFindings(status.Summary)].sort((a, b) => levels.indexOf(a.level) - levels.indexOf(b.level));
  const briefs = findings.map((f) => f.brief).filter(Boolean), detail = toleranceOf(status, isServing);
  if (!isServing) return { level: "critical", headline: `${status.Name} is not ready to serve clients`, detail, briefs, findings };
  if (briefs.length) return { level: findings[0].level, headline: `${plural(briefs.length, "thing")} ${briefs.length === 1 ? "needs" : "need"} attention`, detail, briefs, findings };
  return { level: status.Summary.Counted ? "good" : "note", headline: status.Summary.Counted ? "All is well" : "Counting the queues", detail, briefs, findings };
}

export const titleOf = ({ briefs }, names) => [briefs.length && `⚠ ${briefs.join(", ")}`, ...names, "raftlist"].filter(Boolean).join(" · ");

// healthView is brief on a queue's page, where that queue should come first.
export function healthView({ level, headline, detail, briefs, findings }, isBrief) {
  return h("div.health", { class: level },
    h("div.verdict", h("span.sign", { "aria-hidden": "true" }, { good: "✓", note: "…" }[level] ?? "!"), h("strong", { role: "status" }, headline),
      h("span", isBrief && findings.length && briefs.length ? [h("a", { href: "#/" }, briefs.join(", ")), ". "] : "", detail)),
    !isBrief && findings.length > 0 && h("ul", findings.map((f) => h("li", { class: f.level }, f.text))));
}
