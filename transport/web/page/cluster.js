// The screen of the members.
import { h } from "./dom.js";
import { count } from "./format.js";
import { card, facts, limitsOf, limitTile, tag, tile, unknown } from "./parts.js";

export const title = () => "Cluster";
export const load = async () => ({});

function memberRow(member) {
  const role = member.Up ? tag(member.Role === "leader" ? "note" : "plain", member.Role) : tag("critical", "unreachable");
  const cell = (selector, label, value) => h(selector, { "data-label": label }, value);
  return h("tr", { key: member.PeerAddress }, h("th", { scope: "row" }, h("bdi", member.Name), " ", role),
    cell("td", "Clients connect to", member.Address || unknown), cell("td", "Peers connect to", member.PeerAddress),
    cell("td.number", "Supports version", member.Up ? member.Supports : unknown), cell("td.number", "Entries behind", member.Up ? count(member.Lag) : unknown));
}

export function view(_, { status }) {
  const { Known } = status.Summary;
  return [
    h("h1.unseen", "Cluster"),
    h("dl.tiles",
      tile("Keys", Known ? count(status.Keys) : unknown, Known ? "in all databases" : "not known until this node catches up"),
      Known && limitsOf(status).map(limitTile),
      tile("Clients", count(status.Clients), `of ${status.Name}; ${count(status.BlockedClients)} blocked`)),
    card("Members", status.Members?.length
      ? h("table.labelled",
        h("thead", h("tr", h("th", "Name"), h("th", "Clients connect to"), h("th", "Peers connect to"), h("th.number", "Supports version"), h("th.number", "Entries behind"))),
        h("tbody", status.Members.map(memberRow)))
      : h("p.empty", "This node has not found its cluster yet.")),
    card("This node", facts([
      ["Release", status.Version], ["Cluster version", status.ClusterVersion], ["Term", count(status.Term)], ["Elections seen", count(status.LeaderChanges)],
      ["Entries committed", Known ? count(status.CommitIndex) : unknown], ["Entries applied", count(status.AppliedIndex)], ["Entries in the snapshot", count(status.SnapshotIndex)],
    ])),
  ];
}
