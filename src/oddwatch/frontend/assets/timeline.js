// A camera's scores over time. Each zoom asks `api` for that stretch at the screen's resolution.

class Timeline {
  constructor(camera, onPick) {
    Object.assign(this, { camera, events: [], level: 1, request: 0, range: null });
    this.holder = el("div.plot");
    this.readout = el("span.soft.grow");
    const button = (label, title, onclick) => el("button", { onclick, title, ariaLabel: title }, label);
    this.node = el("div", this.holder, el("div.row", this.readout,
      button("‹", "Earlier", () => this.move(1, -0.5)), button("›", "Later", () => this.move(1, 0.5)),
      button("+", "Zoom in", () => this.move(0.4, 0)), button("−", "Zoom out", () => this.move(2.5, 0)),
      button("All", "Show everything", () => this.show(null))));
    this.onPick = onPick;
  }

  get shown() { return this.range ?? [this.camera.start_s, Math.max(this.camera.end_s, this.camera.start_s + 1)]; }

  async show(range = this.range) {
    this.range = range;
    const request = ++this.request, [from, to] = this.shown;
    const { times_s, scores } = await api.timeline(this.camera.name, from, to, Math.max(this.holder.clientWidth, 300));
    if (request !== this.request) return;
    this.chart ??= this.create();
    this.chart.setData([times_s, scores], false);
    this.chart.setScale("x", { min: from, max: to });
    this.describe();
  }

  move(zoom, shift) {
    const [from, to] = this.shown, { start_s, end_s } = this.camera;
    const span = Math.max((to - from) * zoom, 2);
    const start = Math.max(start_s, Math.min((from + to - span) / 2 + shift * span, end_s - span));
    this.show(span >= end_s - start_s ? null : [start, start + span]);
  }

  mark(events, level = 1) {
    Object.assign(this, { events, level });
    this.chart?.redraw();
  }

  date(time) { return uPlot.tzDate(new Date((time + this.camera.utc_offset_s) * 1000), "Etc/UTC"); }

  describe(index = null) {
    if (index === null) return (this.readout.textContent = "Drag to zoom. Click a shaded stretch to see its event.");
    const [time, score] = this.chart.data.map((series) => series[index]);
    const clip = this.camera.recording_starts.findLast(([start]) => start <= time);
    const when = clip ? `${clip[1]} at ${position(time - clip[0])}` : uPlot.fmtDate("{YYYY}-{MM}-{DD} {HH}:{mm}:{ss}")(this.date(time));
    this.readout.textContent = `${when}: ${score === null ? "not judged" : `score ${score.toFixed(2)}`}`;
  }

  create() {
    const { has_clock, recording_starts } = this.camera;
    const clockTicks = (_, ticks, __, ___, step) =>
      ticks.map((t) => uPlot.fmtDate(step >= 86400 ? "{D} {MMM}" : step >= 60 ? "{HH}:{mm}\n{D} {MMM}" : "{HH}:{mm}:{ss}")(this.date(t)));
    const steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 604800];
    const chart = plot(this.holder, {
      height: 190,
      tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
      scales: { x: { time: false }, y: { range: (_, __, high) => [0, Math.max(1.3 * this.level, (high ?? 0) * 1.08)] } },
      axes: [{
        space: 80, incrs: steps, values: has_clock ? clockTicks : (_, ticks) => ticks.map(position),
        splits: (_, __, from, to, step) => {
          const first = Math.ceil((from + this.camera.utc_offset_s) / step) * step - this.camera.utc_offset_s;
          return Array.from({ length: Math.max(Math.floor((to - first) / step) + 1, 0) }, (_, n) => first + n * step);
        },
      }, { size: 36 }],
      series: [{}, scoreSeries()],
      cursor: { y: false, drag: { x: true, setScale: false }, bind: { dblclick: () => () => this.show(null) } },
      hooks: {
        drawClear: [(chart) => {
          if (recording_starts.length < 100) for (const [start] of recording_starts.slice(1)) shade(chart, start, start, colour("soft") + "55");
          for (const event of this.events) shade(chart, event.axis_s, endOf(event), colour(event.kind === "unusual" ? "alarm" : "warn") + "30");
        }],
        draw: [(chart) => drawAlarmLevel(chart, this.level)],
        setCursor: [(chart) => this.chart && this.describe(chart.cursor.idx)],
        setSelect: [(chart) => {
          const { left, width } = chart.select;
          if (width > 4) this.show([left, left + width].map((x) => chart.posToVal(x, "x")));
          chart.setSelect({ width: 0, height: 0 }, false);
        }],
      },
    }, [[], []]);
    chart.over.addEventListener("click", ({ offsetX }) => {
      const [from, to] = [offsetX - 4, offsetX + 4].map((x) => chart.posToVal(x, "x"));
      const event = this.events.find((one) => one.axis_s <= to && endOf(one) >= from);
      if (event) this.onPick(event);
    });
    return chart;
  }
}

const endOf = (event) => event.axis_s + event.end_s - event.start_s;
