// The results page: a summary and a timeline for each camera, then the events.

const heading = el("h1"), cameraList = el("div");
// On a phone, the events come first and the rest waits to be opened.
const folded = (title, node) => (isNarrow ? el("details.card.folded", el("summary", title), node) : node);
const camerasTitle = el("span"), cameraStates = el("div"), filtersPart = folded("Filters", filters);

function headline({ cameras, loss_count }) {
  const sum = (key) => cameras.reduce((total, camera) => total + camera[key], 0);
  const finding = sum("unusual_events") ? `${counted(sum("unusual_events"), "unusual event")} in ${length(sum("analysed_s"))} of footage`
    : loss_count || !cameras.every(isWhole) ? "No unusual event so far, but not everything was analysed"
    : `Nothing unusual in ${length(sum("analysed_s"))} of footage`;
  const marked = ["real", "normal"].map((verdict) => sum(`marked_${verdict}`) && `${sum(`marked_${verdict}`)} marked ${verdict}`);
  return [finding, ...marked].filter(Boolean).join("; ");
}

async function refresh() {
  const overview = await api.overview(), { cameras } = overview;
  clock.offsets = overview.utc_offsets;
  if (overview.is_watch && !isWatch) filter.order = "newest"; // or a new event would hide behind stronger ones
  isWatch = overview.is_watch;
  const isUnjudged = api.isServed && !cameras.some((camera) => camera.analysed_s);
  heading.textContent = (isUnjudged && learningHeadline()) || headline(overview);
  camerasTitle.textContent = cameras.length === 1 ? "Camera and timeline" : `${cameras.length} cameras and their timelines`;
  if (cameras.some((camera) => camera.ignored_share)) camerasTitle.append(" (part of the picture is ignored)");
  for (const camera of cameras) {
    if (!views.has(camera.name)) cameraList.append(views.set(camera.name, cameraView(camera)).get(camera.name).node);
    const view = views.get(camera.name);
    view.timeline.camera = { ...camera, labels: overview.labels, unwatched: isWatch ? overview.gaps.filter((gap) => gap.camera === camera.name) : [] };
    describeCamera(view, camera);
  }
  describeGaps(overview);
  buildFilters(cameras);
  filtersPart.hidden = !overview.event_count && cameras.length < 2 && !cameras[0]?.marked_normal;
  await showEvents();
  for (const [name, { timeline }] of views) {
    await timeline.show();
    const { events } = await api.events({ camera: name, limit: isWatch && views.size > 4 ? 100 : MAX_PAGE, order: isWatch ? "newest" : "score" });
    if (!timeline.isTrying) timeline.mark(events.filter((event) => event.kind !== "lighting"));
  }
}

let refreshing = null;

async function start() {
  await api.prepare?.();
  page.replaceChildren(el("p.card.warn", { id: "problem", hidden: true, role: "alert" }), el("div.brand", "oddwatch"),
    api.isServed ? problemList : "", heading, cameraStates, folded(camerasTitle, cameraList), gapsCard, api.isServed ? matchesPart : "", eventsTitle,
    api.lacksClips ? el("p.soft", "The clips did not come with this page. To play them, keep the folder clips beside it.") : "",
    filtersPart, list, el("div.row", more), momentsPart,
    el("footer", "A score of 1 is the alarm level, and means the same in every recording. Unusual is not the same as wrong: watch the clip. ",
      `Keys: j and k move, p plays${api.isServed ? ", n marks normal, r real, u undoes" : ""}.`));
  document.addEventListener("keydown", onKey);
  if (api.isServed) await followLive();
  await refresh();
  if (!api.isServed) return;
  if (location.hash.startsWith("#event-")) showEvent(await api.event(location.hash.slice(7)));
  await followLive();
  for (let tick = 1; isWatch; tick++) {
    await new Promise((resume) => setTimeout(resume, 1000));
    if (document.hidden) continue;
    await followLive();
    // Not awaited, so that a slow or silent server cannot leave an old state on show.
    if (isReachable && tick % 5 === 0) refreshing ??= refresh().catch(() => {}).finally(() => (refreshing = null));
  }
}

start();
