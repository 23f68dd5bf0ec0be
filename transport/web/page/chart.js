// Plots. Lines are drawn in a box of 100 by 100 that is stretched to fit, and labels are ordinary text.
import { h } from "./dom.js";
import { clock } from "./format.js";

const box = { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" };

// shape draws runs of [x, y], each from 0 to 1.
function shape(runs, series, isFilled) {
  const at = ([x, y]) => `${(100 * x).toFixed(2)} ${(100 - 100 * y).toFixed(2)}`;
  const line = (run) => `M${run.map(at).join("L")}h0`;
  return [
    isFilled && h("path.area", { class: series, d: runs.map((run) => `${line(run)}V100H${(100 * run[0][0]).toFixed(2)}Z`).join("") }),
    h("path.line", { class: series, d: runs.map(line).join("") }),
  ];
}

export function sparkline(values) {
  // A few jobs more or less are no mountain.
  const most = Math.max(...values, 10);
  return h("svg", box, values.length > 1 && shape([values.map((value, i) => [i / (values.length - 1), value / most])], "series1", true));
}

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= value);
}

// runsOf breaks a line where the node took no samples.
function runsOf(points, gapMillis) {
  const runs = [];
  points.forEach((point, i) => (i && point.at - points[i - 1].at <= gapMillis ? runs.at(-1).push(point) : runs.push([point])));
  return runs;
}

// chart plots each series, a label and points of { at, value }, between two times. Its scale goes to a round number of units.
export function chart(heading, series, { from, to, gapMillis, format, axis = format, unitOf = () => 1 }) {
  const peak = Math.max(0, ...series.flatMap(({ points }) => points.map((p) => p.value))), unit = unitOf(peak);
  const most = unit * roundUp(Math.max(peak / unit, 2)), x = (at) => Math.max(at - from, 0) / (to - from);
  const lines = series.map(({ points }, i) =>
    shape(runsOf(points, gapMillis).map((run) => run.map((p) => [x(p.at), p.value / most])), `series${i + 1}`, i === 0));
  const legend = series.map(({ label, points }, i) => h("li", { class: `series${i + 1}` }, label, " ", h("b", points.length ? format(points.at(-1).value) : "–")));
  return h("figure.chart", h("figcaption", h("h3", heading), h("ul", legend)),
    h("div.plot", { role: "img", "aria-label": `${heading}, at most ${format(peak)}` },
      h("div.scale", [most, most / 2, 0].map((value) => h("span", axis(value)))),
      h("svg", box, [0, 50, 100].map((y) => h("line", { x1: 0, x2: 100, y1: y, y2: y })), lines.reverse()),
      h("div.times", h("span", clock(from)), h("span", clock(to)))));
}
