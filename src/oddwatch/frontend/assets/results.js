// The results page: a summary and a timeline for each camera, then the events.

const heading = el("h1"), cameraList = el("div");
const camerasTitle = el("span"), cameraStates = el("div");
// On a phone, or with many cameras, the events come first and the rest waits to be opened.
const folded = (title, ...nodes) => el("details.card.folded", el("summary", title), nodes);
const filtersPart = isNarrow ? folded("Filters", filters) : filters;

function headline({ cameras, loss_count }) {
  const sum = (key) => cameras.reduce((total, camera) => total + camera[key], 0);
  const finding = sum("unusual_events") ? `${counted(sum("unusual_events"), "unusual event")} in ${length(sum("analysed_s"))} of footage`
    : loss_count || !cameras.every(isWhole) ? "No unusual event so far, but not everything was analysed"
    : `Nothing unusual in ${length(sum("analysed_s"))} of footage`;
  const marked = ["real", "normal"].map((verdict) => sum(`marked_${verdict}`) && `${sum(`marked_${verdict}`)} marked ${verdict}`);
  return [finding, ...marked].filter(Boolean).join("; ");
}

let refreshes = 0;

async function refresh() {
  const overview = await api.overview(views.size <= FEW_CAMERAS || ++refreshes % 12 === 0), { cameras } = overview;
  clock.offsets = overview.utc_offsets;
  if (overview.is_watch && !isWatch) filter.order = "newest"; // or a new event would hide behind stronger ones
  isWatch = overview.is_watch;
  const isUnjudged = api.isServed && !cameras.some((camera) => camera.analysed_s);
  heading.textContent = (isUnjudged && learningHeadline()) || headline(overview);
  camerasTitle.textContent = cameras.length === 1 ? "Camera and timeline" : `${cameras.length} cameras and their timelines`;
  if (cameras.some((camera) => camera.ignored_share)) camerasTitle.append(" (part of the picture is ignored)");
  if (!cameraList.closest("details") && (isNarrow || (isWatch && cameras.length > FEW_CAMERAS))) {
    cameraStates.after(folded(camerasTitle, cameraList));
  }
  for (const camera of cameras) {
    if (!views.has(camera.name)) cameraList.append(views.set(camera.name, cameraView(camera)).get(camera.name).node);
    const view = views.get(camera.name);
    view.timeline.camera = { ...camera, picture: camera.picture ?? view.timeline.camera.picture, labels: overview.labels, unwatched: isWatch ? overview.gaps.filter((gap) => gap.camera === camera.name) : [] };
    describeCamera(view, camera);
  }
  describeGaps(overview);
  buildFilters(cameras);
  filtersPart.hidden = !overview.event_count && cameras.length < 2 && !cameras[0]?.marked_normal;
  await showEvents();
  for (const view of views.values()) if (views.size <= FEW_CAMERAS || isInSight(view)) await showTimeline(view);
}

let isLoaded = false, refreshing = null;

async function load() {
  await refresh();
  if (isLoaded) return;
  isLoaded = true;
  document.getElementById("problem").hidden = true;
  await followLive();
  if (location.hash.startsWith("#event-")) showEvent(await api.event(location.hash.slice(7)));
}

/** Never waits for the results, so that a failed or silent request cannot leave an old state on show. */
async function follow() {
  for (let tick = 0; isWatch || !isLoaded; tick++) {
    if (!tick || !document.hidden) {
      await followLive();
      if (!isLoaded || (isReachable && tick % 5 === 0)) refreshing ??= load().catch(unlessShown).finally(() => (refreshing = null));
    }
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

async function start() {
  await api.prepare?.();
  page.replaceChildren(el("p.card.warn", { id: "problem", hidden: true, role: "alert" }), el("div.brand", "oddwatch"),
    api.isServed ? problemList : "", heading, cameraStates, cameraList, gapsCard, api.isServed ? matchesPart : "", eventsTitle,
    api.lacksClips ? el("p.soft", "The clips did not come with this page. To play them, keep the folder clips beside it.") : "",
    filtersPart, list, el("div.row", more), momentsPart,
    el("footer", "A score of 1 is the alarm level, and means the same in every recording. Unusual is not the same as wrong: watch the clip. ",
      `Keys: j and k move, p plays${api.isServed ? ", n marks normal, r real, u undoes" : ""}.`));
  document.addEventListener("keydown", onKey);
  await (api.isServed ? follow() : refresh());
}

start();
