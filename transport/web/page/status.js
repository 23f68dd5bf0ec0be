const pollMillis = 1000, patienceMillis = 5000, plotMillis = 120_000, leastPlotMillis = 30_000;
// A relative address would inherit any password in this page's, which fetch refuses.
const source = new URL("overview.json", location.origin + location.pathname);
const byId = (id) => document.getElementById(id);
const count = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const rate = (value, signDisplay) => value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 10 ? 1 : 0, signDisplay });

function bytes(size) {
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), 6);
  return `${Number((size / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power]}`;
}

// All text enters the page here. Unchanged text is left alone, so that it stays selected.
function write(element, value) {
  const text = typeof value === "number" ? count(value) : value;
  if (element.textContent !== text) element.textContent = text;
}

function fill(row, values) {
  for (const cell of row.querySelectorAll("[data-field]")) {
    write(cell, values[cell.dataset.field]);
    cell.dataset.value = values[cell.dataset.field];
  }
}

// A Table keeps each item's row, and its samples, from one overview to the next.
class Table {
  entries = new Map();

  constructor(body, template) {
    this.body = byId(body);
    this.template = byId(template).content.firstElementChild;
  }

  show(items, identify, draw) {
    const earlier = this.entries;
    this.entries = new Map();
    items.forEach((item, place) => {
      const entry = earlier.get(identify(item)) ?? { row: this.template.cloneNode(true), samples: [] };
      this.entries.set(identify(item), entry);
      draw(item, entry);
      if (this.body.children[place] !== entry.row) this.body.insertBefore(entry.row, this.body.children[place] ?? null);
    });
    while (this.body.children.length > items.length) this.body.lastElementChild.remove();
  }
}

function plot(svg, points, now, span) {
  if (points.length === 0) return;
  const { width, height } = svg.viewBox.baseVal, values = points.map((p) => p.value);
  const least = Math.min(...values), most = Math.max(...values), low = Math.min(least, 0), high = Math.max(most, 0);
  const x = (p) => (width * (1 - (now - p.at) / span)).toFixed(1);
  const y = (value) => (height - 2 - ((height - 4) * (value - low)) / (high - low || 1)).toFixed(1);
  const line = "M" + points.map((p) => `${x(p)} ${y(p.value)}`).join("L");
  svg.querySelector(".line").setAttribute("d", line);
  svg.querySelector(".area").setAttribute("d", `${line}V${y(0)}H${x(points[0])}Z`);
  write(svg.querySelector("title"), `between ${rate(least)} and ${rate(most)}`);
}

function drawQueue(queue, { row, samples }, now, span) {
  if (samples.at(-1)?.at > now) samples.length = 0;
  if (samples.at(-1)?.at !== now) samples.push({ at: now, depth: queue.Ready, acknowledged: queue.Acknowledged });
  while (now - samples[0].at > plotMillis) samples.shift();
  // Only leases are counted, so a plain list shows how fast its length changes.
  const net = queue.Taken === 0;
  const change = (a, b) => (net ? b.depth - a.depth : Math.max(b.acknowledged - a.acknowledged, 0));
  const rates = samples.slice(1).map((s, i) => ({ at: s.at, value: (1000 * change(samples[i], s)) / (s.at - samples[i].at) }));
  plot(row.querySelector(".depth"), samples.map((s) => ({ at: s.at, value: s.depth })), now, span);
  plot(row.querySelector(".rate"), rates, now, span);
  row.querySelector(".rate").classList.toggle("net", net);
  fill(row, {
    ...queue, Name: queue.Name || '""', DB: queue.DB ? `db ${queue.DB}` : "",
    Rate: rates.length ? rate(rates.at(-1).value, net ? "exceptZero" : "auto") : "–", RateKind: net ? "net" : "acked",
  });
}

function drawMember(member, { row }) {
  row.classList.toggle("down", !member.Up);
  fill(row, member.Up ? member : { ...member, Role: "unreachable", Supports: "–", Lag: "–" });
}

function showHealth(obstacles) {
  write(byId("health"), obstacles.join("; ") || "ready");
  byId("health").classList.toggle("ready", obstacles.length === 0);
}

function showVersion({ ClusterVersion, SupportedVersion, Members }) {
  const outdated = ClusterVersion < SupportedVersion ? (Members ?? []).filter((m) => m.Supports < SupportedVersion) : [];
  write(byId("version"), ClusterVersion);
  write(byId("upgrade"), outdated.length ? `still to upgrade, or to bring back: ${outdated.map((m) => m.Name).join(", ")}` : "");
}

const members = new Table("members", "member"), queues = new Table("queues", "queue");
let opened = Infinity;

function show(overview) {
  const now = overview.UnixMilli;
  opened = Math.min(opened, now);
  const span = Math.min(Math.max(now - opened, leastPlotMillis), plotMillis);
  document.title = `${overview.Name} · raftlist`;
  write(byId("node"), `as seen by ${overview.Name} · ${overview.Version}`);
  write(byId("memory"), `${bytes(overview.UsedBytes)} of ${bytes(overview.MaxBytes)}`);
  write(byId("keys"), overview.Keys);
  write(byId("term"), overview.Term);
  write(byId("applied"), overview.AppliedIndex);
  showVersion(overview);
  showHealth(overview.Obstacles ?? []);
  members.show(overview.Members ?? [], (m) => m.PeerAddress, drawMember);
  queues.show(overview.Queues ?? [], (q) => `${q.DB} ${q.Name}`, (q, entry) => drawQueue(q, entry, now, span));
  byId("empty").hidden = queues.entries.size > 0;
}

async function poll() {
  try {
    const response = await fetch(source, { signal: AbortSignal.timeout(patienceMillis) });
    if (!response.ok) throw new Error(await response.text());
    show(await response.json());
    document.body.classList.remove("stale");
  } catch (error) {
    showHealth([`no news from this node: ${error.message}`]);
    document.body.classList.add("stale");
  }
  setTimeout(poll, pollMillis);
}

poll();
