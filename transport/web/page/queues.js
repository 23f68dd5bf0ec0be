// The screen of all queues.
import { changed } from "./address.js";
import { sparkline } from "./chart.js";
import { h, isInUse } from "./dom.js";
import { count, duration, plural, rate } from "./format.js";
import { get } from "./node.js";
import { limitsOf, limitTile, numberCell, pageLink, queueLink, readyOf, tagsOf, tile, unknown } from "./parts.js";

const typingMillis = 200;
const keyOf = (row) => `${row.DB}/${row.ID}`;

export const title = () => "";

export async function load({ params }, status, before) {
  if (!status.Summary.Counted) return {};
  const { search, db, only, sort, reverse, offset } = params;
  const listing = await get("queues", { search, db, only, sort, reverse, offset });
  if (before?.listing && isInUse("#queues tbody")) {
    // No row may move from under the pointer.
    const places = new Map(before.listing.Rows.map((row, place) => [keyOf(row), place]));
    listing.Rows.sort((a, b) => (places.get(keyOf(a)) ?? places.size) - (places.get(keyOf(b)) ?? places.size));
  }
  return { listing };
}

function tiles(status) {
  const { Counted, Known, Queues, Ready, Leased, Delayed, Rates } = status.Summary;
  return h("dl.tiles",
    tile("Ready jobs", Counted ? count(Ready) : unknown, Counted && `${count(Leased)} leased, ${count(Delayed)} delayed`),
    tile("Jobs per second", Rates ? [rate(Rates.In), h("small", " in "), rate(Rates.Out), h("small", " out")] : unknown, Counted && `over ${plural(Queues, "queue")}`),
    Known ? limitsOf(status).map(limitTile) : tile("Memory", unknown));
}

// go replaces the address, so that Back does not lead through every letter that was typed.
const go = (params) => location.replace(changed({ ...params, offset: undefined }));
let typing;

function controls({ search, db, only }, { Databases }) {
  const select = (label, name, value, options) => h("select", { key: name, "aria-label": label, value: value ?? "", onchange: (e) => go({ [name]: e.target.value }) },
    options.map(([value, text]) => h("option", { value }, text)));
  const box = document.getElementById("search"), databases = [...new Set([...Databases.map(String), db].filter(Boolean))];
  return h("div.controls",
    h("input", {
      id: "search", type: "search", placeholder: "Search by name", "aria-label": "Search by name", autocomplete: "off", spellcheck: "false",
      // An answer to what was typed earlier must not replace what is being typed now.
      value: box && box === document.activeElement ? box.value : search ?? "",
      oninput: ({ target }) => {
        clearTimeout(typing);
        typing = setTimeout(() => target.isConnected && go({ search: target.value }), typingMillis);
      },
    }),
    select("Which queues", "only", only, [["", "All queues"], ["stalled", "Stuck"], ["dead", "With dead letters"], ["held", "With held jobs"], ["full", "Full"],
      ["paused", "Paused"], ["unread", "Never read"]]),
    (databases.length > 1 || db) && select("Database", "db", db, [["", "All databases"], ...databases.map((n) => [n, `Database ${n}`])]));
}

const columns = [
  ["name", "Queue", ""], ["ready", "Ready", ".number"], ["oldest", "Oldest", ".number"], ["in", "In/s", ".number"], ["out", "Out/s", ".number"],
  ["leased", "Leased", ".number.wide"], ["delayed", "Delayed", ".number.wide"], ["dead", "Dead", ".number.wide"], ["waiting", "Waiters", ".number.wide"],
];

// A heading's link sorts by its column, then the other way, and then puts trouble first again.
function heading([sort, label, classes], params) {
  const isSorted = params.sort === sort, ascends = (sort === "name") !== Boolean(params.reverse);
  const next = !isSorted ? { sort, reverse: undefined } : params.reverse ? { sort: undefined, reverse: undefined } : { reverse: 1 };
  return h(`th${classes}`, { scope: "col", "aria-sort": isSorted && (ascends ? "ascending" : "descending") }, h("a", { href: changed({ ...next, offset: undefined }) }, label));
}

function queueRow(row) {
  const rateCell = (value) => h("td.number", value === undefined ? unknown : value ? rate(value) : h("span.quiet", "0"));
  return h("tr", { key: keyOf(row) },
    h("th", { scope: "row" }, queueLink(row), tagsOf(row)),
    row.AtLeast ? h("td.number", readyOf(row)) : numberCell(row.Ready),
    h("td.number", { class: row.Troubles?.includes("stalled") && "late" }, row.Ready && row.OldestMillis !== null ? duration(row.OldestMillis) : h("span.quiet", "–")),
    rateCell(row.Rates?.In), rateCell(row.Rates?.Out),
    [row.Leased, row.Delayed, row.Dead, row.Waiting].map((value) => numberCell(value, ".wide")),
    h("td.trend", sparkline(row.Trend ?? [])));
}

function footer({ Rows, Offset, PageRows, Matching, Queues, LeftOut, CountedMillis }, { sort }) {
  const others = Matching - Rows.length, unmatched = Queues - Matching - LeftOut;
  const said = [
    others ? `${count(Offset + 1)}–${count(Offset + Rows.length)} of ${plural(Matching, "queue")}; ${count(others)} on other pages.` : `${plural(Matching, "queue")}.`,
    unmatched > 0 && `${count(unmatched)} more ${unmatched === 1 ? "does" : "do"} not match.`,
    LeftOut > 0 && `${count(LeftOut)} more are not listed now, and are found only by their exact names.`,
    !sort && Matching > 1 && "Trouble comes first, then depth.",
    CountedMillis >= 5000 && `Found and sorted ${duration(CountedMillis)} ago.`,
  ];
  const page = (offset) => changed({ offset: offset || undefined });
  return h("div.footer", h("p.quiet", said.filter(Boolean).join(" ")), others > 0 && h("nav", { "aria-label": "Pages" },
    pageLink("Previous", Offset > 0 && page(Math.max(Offset - PageRows, 0))), pageLink("Next", Offset + PageRows < Matching && page(Offset + PageRows))));
}

function body(listing, { params, status }) {
  if (!listing) {
    return h("p.empty", status.Summary.Known ? "Counting the queues…"
      : `${status.Name} has not caught up with the cluster, so it cannot tell which queues there are. This does not mean that they are gone.`);
  }
  if (listing.Queues === 0) return h("p.empty", "No lists or streams yet. ", h("code", "RPUSH jobs hello"), " makes one.");
  return [
    listing.Rows.length === 0 ? h("p.empty", "No queue matches.") : h("table", { id: "queues" },
      h("thead", h("tr", columns.map((column) => heading(column, params)), h("th.trend", { scope: "col" }, "Ready, last 2 min"))),
      h("tbody", listing.Rows.map(queueRow))),
    footer(listing, params),
  ];
}

export const view = ({ listing }, context) => [
  tiles(context.status),
  h("section.card", h("div.heading", h("h1", "Queues"), listing && controls(context.params, listing)), body(listing, context)),
];
