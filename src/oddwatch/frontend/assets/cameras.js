// Each camera's summary and timeline, and the gaps in the footage.

const views = new Map(), gapsCard = el("div");
const FEW_CAMERAS = 4; // of more, only those in sight are kept fresh
let isWatch = false;

function cameraView(camera) {
  const view = {
    image: el("img", { alt: "", hidden: !camera.picture, ...(camera.picture && { src: camera.picture }) }),
    state: el("div"), summary: el("div"), days: el("div"), moment: el("div.moment"),
    timeline: new Timeline({ ...camera, unwatched: [] }, (time, event) => showMoment(view, time, event)),
  };
  view.node = el("section.card.padded",
    el("div.camera-head", view.image, el("div", el("h3", camera.name), view.state, view.summary)),
    view.timeline.node, view.moment, api.isServed && cameraControls(view), view.days);
  new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && views.size > FEW_CAMERAS && showTimeline(view)).observe(view.node);
  return view;
}

function isInSight({ node }) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > 0 && top < innerHeight && node.closest("details")?.open !== false;
}

async function showTimeline({ timeline }) {
  await timeline.show();
  const { events } = await api.events({ camera: timeline.camera.name, limit: MAX_PAGE, order: isWatch ? "newest" : "score" });
  if (!timeline.isTrying) timeline.mark(events.filter((event) => event.kind !== "lighting"));
}

const isWhole = (camera) => camera.analysed_s &&
  !(camera.gaps || camera.trouble_events || camera.trouble_s || camera.skipped_s || camera.not_recorded_s);

function describeCamera(view, camera) {
  const gaps = [camera.gaps && `${camera.gaps} unreadable`, camera.not_recorded_s && `${length(camera.not_recorded_s)} not ${isWatch ? "watched" : "recorded"}`,
    camera.skipped_s && `${length(camera.skipped_s)} skipped`];
  const share = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : "-");
  const facts = {
    "Time analysed": length(camera.analysed_s), Recordings: camera.clips, Gaps: gaps.filter(Boolean).join(", ") || "none",
    "Something moving": `${share(camera.active_s, camera.analysed_s)} of the time`, "Unusual events": camera.unusual_events,
  };
  view.summary.replaceChildren(
    el(`p.headline.${camera.unusual_events ? "alarm" : isWhole(camera) ? "calm" : camera.headline.startsWith("Learning") ? "learning" : "warn"}`, camera.headline),
    el("dl.facts", Object.entries(facts).map(([name, value]) => el("div", el("dt", name), el("dd", value)))),
    ...camera.notes.map((note) => el(note.startsWith("Zones") ? "p.warn" : "p.soft", note)));
  if (camera.days.length > 1) view.days.replaceChildren(el("details", { open: view.days.firstChild?.open ?? camera.days.length <= 7 }, el("summary", "By day"),
    table([["Day", "Analysed", "Something moving", "Unusual events"],
      ...camera.days.map((day) => [day.date, length(day.analysed_s), share(day.active_s, day.analysed_s), day.unusual_events])])));
}

function describeGaps({ gaps, gap_count, loss_count }) {
  const title = loss_count ? `${counted(loss_count, "part")} of the footage could not be analysed`
    : isWatch ? `${gap_count} stretch${gap_count === 1 ? " was" : "es were"} not watched` : `${counted(gap_count, "pause")} or skipped stretch${gap_count === 1 ? "" : "es"}`;
  gapsCard.replaceChildren(gap_count ? el("details.card.padded", { open: gapsCard.firstChild?.open ?? ((loss_count > 0 || isWatch) && !isNarrow) },
    el(loss_count ? "summary.warn" : "summary", title), el("ul.gaps", gaps.map((gap) => el("li", gap.reason))),
    gap_count > gaps.length && el("p.soft", `And ${gap_count - gaps.length} more, `, api.isServed ? el("a", { href: "api/gaps" }, "all listed here") : "listed in events.json", ".")) : "");
}
