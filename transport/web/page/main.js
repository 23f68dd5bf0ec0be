// Asks the node for news, and shows the screen that the address names.
import { current } from "./address.js";
import * as cluster from "./cluster.js";
import { h, patch } from "./dom.js";
import { sentence } from "./format.js";
import { assess, healthView, titleOf } from "./health.js";
import { get, Refusal } from "./node.js";
import { notice } from "./parts.js";
import * as queue from "./queue.js";
import * as queues from "./queues.js";

const pollMillis = 2000, hiddenPollMillis = 15_000;
const byId = (id) => document.getElementById(id);
const screenOf = (address) => (address.screen === "queue" ? queue : address.screen === "cluster" ? cluster : queues);

// news is the node's last status, and when it came. shown is the screen on display: its address and its data, or its problem.
const news = { status: undefined, at: undefined, stale: false, refusal: undefined };
let shown = { address: current() }, timer, turn = 0;

function topView({ status }, screen) {
  const link = (href, text, isCurrent) => h("a", { href, "aria-current": isCurrent && "page" }, text);
  return [
    h("a.brand", { href: "#/" }, h("img", { src: "page/icon.svg", alt: "", width: 20, height: 20 }), "raftlist"),
    h("nav", { "aria-label": "Screens" }, link("#/", "Queues", screen !== cluster), link("#/cluster", "Cluster", screen === cluster)),
    status && h("span.quiet", h("span.seen", "as seen by "), status.Name, status.Access !== "full" && " · read-only"),
  ];
}

function render() {
  const { address, data, problem } = shown, screen = screenOf(address), health = assess(news);
  document.title = titleOf(health, [data && screen.title(data), news.status?.Name]);
  document.body.classList.toggle("stale", news.stale);
  patch(byId("top"), topView(news, screen));
  patch(byId("health"), healthView(health, screen === queue));
  patch(byId("screen"), h("div.stack", { key: address.path },
    problem && notice("warning", sentence(problem), ".", data && " The figures below are from before."),
    data && screen.view(data, { ...address, status: news.status, stale: news.stale, refresh })));
}

// refresh drops the answers to any earlier one. With changed, it also reloads what was being held still.
async function refresh(changed = false) {
  const mine = ++turn, address = current(), isSame = address.path === shown.address.path;
  clearTimeout(timer);
  let status, data, failure;
  try {
    status = await get("status", { hidden: document.hidden && news.status ? 1 : undefined });
    const before = isSame ? shown.data : undefined;
    // A hidden tab needs only its title.
    data = document.hidden && before && !changed ? before : await screenOf(address).load(address, status, changed ? undefined : before);
  } catch (error) {
    failure = error;
  }
  if (mine !== turn) return;
  const refusal = failure instanceof Refusal ? failure.message : undefined;
  Object.assign(news, status ? { status, at: Date.now(), stale: false } : { stale: true, refusal });
  const problem = status && failure && (refusal ?? "the node did not answer in time");
  shown = data || !isSame ? { address, data, problem } : { ...shown, problem };
  timer = setTimeout(refresh, document.hidden ? hiddenPollMillis : pollMillis);
  render();
  if (!isSame) {
    scrollTo(0, 0);
    byId("screen").focus({ preventScroll: true });
  }
}

addEventListener("hashchange", () => refresh(true));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("keydown", (event) => {
  const search = byId("search");
  if (event.key !== "/" || !search || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.focus();
  search.select();
});
refresh();
