// A camera's scores over time. Each zoom asks `api` for that stretch at the screen's resolution.

class Timeline {
  constructor(camera, onPick) {
    Object.assign(this, { camera, events: [], level: 1, request: 0, range: null });
    this.holder = el("div.plot");
    this.readout = el("span.soft.grow");
    const tool = (label, title, onclick) => button(label, onclick, { title, ariaLabel: title });
    this.node = el("div", this.holder, el("div.row", this.readout,
      tool("‹", "Earlier", () => this.move(1, -0.5)), tool("›", "Later", () => this.move(1, 0.5)),
      tool("+", "Zoom in", () => this.move(0.4, 0)), tool("−", "Zoom out", () => this.move(2.5, 0)),
      tool("All", "Show everything", () => this.show(null))));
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

  /** A point of the timeline, on the clock and in its file, as far as those are known. */
  name(time) {
    const [start, source, duration] = this.camera.recording_starts.findLast(([start]) => start <= time) ?? [];
    const place = source && time <= start + duration && `${source} at ${position(time - start)}`;
    return [this.camera.has_clock && clock.format(time), place].filter(Boolean).join(", ") || position(time);
  }

  describe(index = null) {
    if (index === null) return (this.readout.textContent = "Drag to zoom. Click to see that moment.");
    const at = this.chart.posToVal(this.chart.cursor.left, "x");
    const [time, score] = this.chart.data.map((series) => series[index]);
    const gap = this.camera.unwatched.find(({ start_s, end_s }) => start_s <= at && at <= end_s);
    if (gap) return (this.readout.textContent = gap.reason);
    this.readout.textContent = `${this.name(time)}: ${score === null ? "not judged" : `score ${score.toFixed(2)}`}`;
  }

  create() {
    const { has_clock, recording_starts } = this.camera;
    const clockTicks = (_, ticks, __, ___, step) =>
      ticks.map((t) => clock.format(t, step >= 86400 ? "{D} {MMM}" : step >= 60 ? "{HH}:{mm}\n{D} {MMM}" : "{HH}:{mm}:{ss}"));
    const steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 604800];
    const chart = plot(this.holder, {
      height: 190,
      scales: { x: { time: false }, y: { range: (_, __, high) => [0, Math.max(1.3 * this.level, (high ?? 0) * 1.08)] } },
      axes: [{
        space: 80, incrs: steps, values: has_clock ? clockTicks : (_, ticks) => ticks.map(position),
        ...(has_clock && { splits: (_, __, from, to, step) => clock.ticks(from, to, step) }),
      }, { size: 36 }],
      series: [{}, scoreSeries()],
      cursor: { y: false, drag: { x: true, setScale: false }, bind: { dblclick: () => () => this.show(null) } },
      hooks: {
        drawClear: [(chart) => {
          if (recording_starts.length < 100) for (const [start] of recording_starts.slice(1)) shade(chart, start, start, colour("soft") + "55");
          for (const gap of this.camera.unwatched) shade(chart, gap.start_s, gap.end_s, colour("soft") + "40");
          for (const event of this.events) shade(chart, event.axis_s, endOf(event), colour(event.isPreview ? "accent" : event.kind === "unusual" ? "alarm" : "warn") + "30");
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
    let pressedAt;
    chart.over.addEventListener("pointerdown", ({ clientX }) => (pressedAt = clientX));
    chart.over.addEventListener("pointerup", ({ clientX, offsetX }) => {
      if (Math.abs(clientX - pressedAt) > 4) return; // a drag, which zooms
      const [from, time, to] = [offsetX - 4, offsetX, offsetX + 4].map((x) => chart.posToVal(x, "x"));
      this.onPick(time, this.events.find((one) => !one.isPreview && one.axis_s <= to && endOf(one) >= from));
    });
    return chart;
  }
}

const endOf = (event) => event.axis_s + event.end_s - event.start_s;
