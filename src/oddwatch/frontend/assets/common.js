"use strict";
// Building blocks for every page. Text only ever enters the page as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const page = document.getElementById("page");

/** el("p.soft", {onclick}, "text", child, [more]) */
function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (parts[0]?.constructor === Object) Object.assign(node, parts.shift());
  node.append(...parts.flat(2).filter((part) => part || part === 0));
  return node;
}

const button = (label, onclick, more = {}) => el("button", { onclick, ...more }, label);
const spoken = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
const isNarrow = matchMedia("(max-width: 600px)").matches;
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const pad = (number) => String(number).padStart(2, "0");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function position(seconds) {
  const whole = Math.floor(seconds + 1e-6);
  const hours = Math.floor(whole / 3600), minutes = Math.floor(whole / 60) % 60;
  return hours ? `${hours}:${pad(minutes)}:${pad(whole % 60)}` : `${minutes}:${pad(whole % 60)}`;
}

function length(seconds) {
  if (seconds < 59.95) return `${+seconds.toFixed(1)} s`;
  const minutes = Math.floor(Math.round(seconds) / 60);
  return minutes < 60 ? `${minutes} min ${Math.round(seconds) % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const table = ([header, ...rows]) =>
  el("div.scroll", el("table", el("tr", header.map((cell) => el("th", cell))),
    rows.map((row) => el("tr", row.map((cell) => el("td", cell))))));

/** A uPlot that fills `holder` and follows its width. */
function plot(holder, options, series) {
  const axis = { stroke: colour("soft"), grid: { stroke: colour("line"), width: 1 }, ticks: { show: false } };
  const axes = options.axes.map((own) => ({ ...axis, ...own }));
  const chart = new uPlot({ width: holder.clientWidth || 300, legend: { show: false }, ...options, axes }, series, holder);
  new ResizeObserver(() => chart.setSize({ width: holder.clientWidth, height: options.height })).observe(holder);
  return chart;
}

function shade(chart, from, to, fill) {
  const { top, left, width, height } = chart.bbox;
  const start = Math.max(chart.valToPos(from, "x", true), left);
  const end = Math.min(chart.valToPos(to, "x", true), left + width);
  chart.ctx.fillStyle = fill;
  if (end >= start) chart.ctx.fillRect(start, top, Math.max(end - start, 2), height);
}

function drawAlarmLevel(chart, level = 1) {
  const { ctx, bbox } = chart, y = Math.round(chart.valToPos(level, "y", true));
  ctx.save();
  Object.assign(ctx, { strokeStyle: colour("alarm"), fillStyle: colour("alarm"), lineWidth: uPlot.pxRatio });
  ctx.setLineDash([5 * uPlot.pxRatio, 4 * uPlot.pxRatio]);
  ctx.stroke(new Path2D(`M${bbox.left} ${y}h${bbox.width}`));
  Object.assign(ctx, { textAlign: "right", textBaseline: "bottom" });
  ctx.fillText("alarm level", bbox.left + bbox.width - 4, y - 3);
  ctx.restore();
}

const scoreSeries = () => ({ stroke: colour("accent"), fill: colour("accent") + "22", width: 1.5, points: { show: false } });
