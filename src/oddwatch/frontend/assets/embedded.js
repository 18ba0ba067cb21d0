// The data interface over what is embedded in the page. served.js is its twin over HTTP.

const api = {
  isServed: false,
  overview: async () => data.overview,

  async events({ camera, kind, cue, from_s, to_s, order, limit, offset = 0 }) {
    const found = data.events.filter((event) =>
      (kind ? event.kind === kind : event.kind !== "moment") && (!camera || event.camera === camera) &&
      (!cue || (event.cues[0] ?? event.kind) === cue) &&
      event.axis_s + event.end_s - event.start_s >= (from_s ?? -Infinity) && event.axis_s <= (to_s ?? Infinity));
    if (order === "time") found.sort((a, b) => a.camera.localeCompare(b.camera) || a.axis_s - b.axis_s);
    if (order === "newest") found.sort((a, b) => b.axis_s - a.axis_s);
    return { events: found.slice(offset, offset + limit), total: found.length };
  },

  // uPlot itself keeps the extremes of each pixel, so everything can be handed over.
  timeline: async (camera) => data.timelines[data.overview.cameras.findIndex(({ name }) => name === camera)],

  media: (path) => (path.startsWith("data:") ? path : path.split("/").map(encodeURIComponent).join("/")),
};
