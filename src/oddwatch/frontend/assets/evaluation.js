// The evaluation report.

const PALETTE = ["accent", "alarm", "calm", "warn"];
const rocHolder = el("div"), clipHolders = data.clips.map(() => el("div"));
const figures = table(data.table), [, ...names] = data.table[0];
figures.classList.add("figures");

page.replaceChildren(
  el("div.brand", "oddwatch evaluation"), el("h1", `${names[0]} on ${data.dataset}: live AUC ${data.table[1][1]}`),
  el("div.card.padded", figures, el("ul", data.conclusions.map((line) => el("li", line)), data.notes.map((line) => el("li.warn", line))),
    el("p.soft", "Live scores use past frames only. Offline figures stretch each clip by its own extremes, which needs the future; they serve only to compare with papers.")),
  el("h2", "ROC curves, live"), el("div.card.padded", { style: "max-width: 560px" }, rocHolder),
  el("h2", `${names[0]} over time`), el("p.soft", "Shaded stretches are labelled anomalous. Time is in seconds."),
  el("div.grid", data.clips.map((clip, n) => el("div.card.padded", el("h3", clip.name), clipHolders[n]))),
  ...data.cases.filter(({ cases }) => cases.length).flatMap(({ title, cases }) => [
    el("h2", title),
    el("div.grid.narrow", cases.map(({ picture, caption }) => el("figure", el("img", { src: picture, alt: "" }), el("figcaption", caption)))),
  ]),
);

plot(rocHolder, {
  height: 440, legend: { show: true, live: false }, cursor: { show: false },
  scales: { x: { time: false, range: [0, 1] }, y: { range: [0, 1.005] } },
  axes: [{ label: "False positive rate" }, { label: "True positive rate" }],
  series: [{}, ...names.map((label, n) => ({ label, width: 2, stroke: colour(label === "difference" ? "soft" : PALETTE[n % 4]) }))],
}, data.roc);

// One scale for all clips, because a live score means the same in each.
const known = data.clips.flatMap((clip) => clip.scores).filter((score) => score !== null);
const low = known.reduce((a, b) => Math.min(a, b)), high = known.reduce((a, b) => Math.max(a, b), data.has_alarm_level ? 1.2 : -Infinity);
data.clips.forEach((clip, n) => plot(clipHolders[n], {
  height: 150, scales: { x: { time: false }, y: { range: [low, high > low ? high : low + 1] } },
  axes: [{ size: 26 }, { size: 44 }], series: [{}, scoreSeries()],
  hooks: {
    drawClear: [(chart) => clip.truth.forEach(([from, to]) => shade(chart, from, to, colour("alarm") + "28"))],
    draw: [(chart) => data.has_alarm_level && drawAlarmLevel(chart)],
  },
}, [clip.times, clip.scores]));
