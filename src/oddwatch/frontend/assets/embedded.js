// The data interface over what is embedded in the page. served.js is its twin over HTTP.

const pictures = new Map([...page.querySelectorAll("img")].map(({ id, src }) => [id, src]));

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

  media: (path) => path.split("/").map(encodeURIComponent).join("/"),
  thumbnail: ({ id }) => pictures.get(`picture-${id}`),
  cues: ({ name }) => data.events.filter((event) => event.camera === name && event.kind !== "moment").map((event) => event.cues[0] ?? event.kind),

  /** A report is often forwarded alone. Only trying a clip can tell. */
  async prepare() {
    const clip = data.events.find((event) => event.clip)?.clip;
    this.lacksClips = clip && await new Promise((resolve) => {
      setTimeout(resolve, 1000, false); // phones load no video unasked
      el("video", { preload: "metadata", onloadedmetadata: () => resolve(false), onerror: () => resolve(true), src: this.media(clip) });
    });
  },
};

/** A report cannot reach the footage, so it says where to look. */
function showMoment({ moment, timeline }, time, event) {
  moment.replaceChildren(el("p", el("b", timeline.name(time))), el("p.soft", "To see and play any moment here, run oddwatch review on the results folder."));
  if (event) showEvent(event);
}
