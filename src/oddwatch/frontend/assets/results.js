// The results page: a summary and a timeline for each camera, then the events.

const PAGE_SIZE = 24;
const views = new Map();
const list = el("div.grid", { id: "events" }), moments = el("div.grid", { id: "moments" });
const heading = el("h1"), gapsCard = el("div"), eventsTitle = el("h2"), momentsPart = el("div"), filters = el("div.row");
const more = el("button", { hidden: true, onclick: () => showEvents(list.children.length) }, "Show more");
const filter = { order: "score" };
const spoken = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

function when(event) {
  if (!event.start_time) return position(event.start_s);
  const [, day, time, zone] = event.start_time.match(/(.*)T([\d:]+)[.\d]*(.*)/);
  return `${day} ${time} ${zone === "Z" ? "UTC" : zone}`;
}

function cameraView(camera) {
  const view = {
    image: el("img", { alt: "", hidden: !camera.picture, ...(camera.picture && { src: camera.picture }) }),
    summary: el("div"), days: el("div"), stateText: el("b"), heat: el("input", { type: "checkbox", checked: true }),
    timeline: new Timeline(camera, showEvent),
  };
  view.relearn = el("button", { onclick: () => confirm("Forget this model and learn the new view?") && api.relearn(camera.name) }, "Learn this view");
  view.state = el("p.row", { hidden: true }, view.stateText, view.relearn, el("label.soft", view.heat, " heat map"));
  view.node = el("section.card.padded",
    el("div.camera-head", view.image, el("div", el("h3", camera.name), view.state, view.summary)),
    view.timeline.node, api.isServed && sensitivityControl(view.timeline, refresh), view.days);
  return view;
}

const isWhole = (camera) => camera.analysed_s &&
  !(camera.gaps || camera.trouble_events || camera.trouble_s || camera.skipped_s || camera.not_recorded_s);

function describeCamera(view, camera) {
  const gaps = [camera.gaps && `${camera.gaps} unreadable`, camera.not_recorded_s && `${length(camera.not_recorded_s)} not recorded`,
    camera.skipped_s && `${length(camera.skipped_s)} skipped`];
  const share = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : "-");
  const facts = {
    "Time analysed": length(camera.analysed_s), Recordings: camera.clips, Gaps: gaps.filter(Boolean).join(", ") || "none",
    "Something moving": `${share(camera.active_s, camera.analysed_s)} of the time`, "Unusual events": camera.unusual_events,
  };
  view.summary.replaceChildren(
    el(`p.headline.${camera.unusual_events ? "alarm" : isWhole(camera) ? "calm" : "warn"}`, camera.headline),
    el("dl.facts", Object.entries(facts).map(([name, value]) => el("div", el("dt", name), el("dd", value)))),
    ...camera.notes.map((note) => el("p.soft", note)));
  if (camera.days.length > 1) view.days.replaceChildren(el("details", { open: view.days.firstChild?.open ?? camera.days.length <= 7 }, el("summary", "By day"),
    table([["Day", "Analysed", "Something moving", "Unusual events"],
      ...camera.days.map((day) => [day.date, length(day.analysed_s), share(day.active_s, day.analysed_s), day.unusual_events])])));
}

function describeGaps({ gaps, gap_count, loss_count }) {
  const title = loss_count ? `${counted(loss_count, "part")} of the footage could not be analysed` : `${counted(gap_count, "pause")} or skipped stretch${gap_count === 1 ? "" : "es"}`;
  gapsCard.replaceChildren(gap_count ? el("details.card.padded", { open: gapsCard.firstChild?.open ?? loss_count > 0 },
    el(loss_count ? "summary.warn" : "summary", title), el("ul", gaps.map((gap) => el("li", gap.reason))),
    gap_count > gaps.length && el("p.soft", `And ${gap_count - gaps.length} more, listed in events.json.`)) : "");
}

function eventCard(event) {
  const poster = event.thumbnail && api.media(event.thumbnail);
  const still = poster && el("img", { src: poster, alt: event.reason, loading: "lazy" });
  // A video's controls would hide part of the picture, so it appears only when asked for.
  const play = ({ currentTarget }) => {
    currentTarget.replaceWith(el("video", { src: api.media(event.clip), poster, controls: true, autoplay: true, playsInline: true }));
    card.focus({ preventScroll: true });
  };
  const picture = event.clip ? el("button.play", { onclick: play, ariaLabel: "Play the clip" }, still) : still;
  const isScored = ["unusual", "moment"].includes(event.kind);
  const facts = [views.size > 1 && event.camera, event.source !== event.camera && event.source,
    event.is_absorbed && "now taken for normal",
    event.is_ongoing ? "still going on" : event.kind !== "moment" && `lasts ${length(event.end_s - event.start_s)}`];
  const card = el("article.card.event", { tabIndex: 0, id: `event-${event.id}`, event }, picture, el("div.text",
    el("div.title", el("span", when(event)),
      isScored ? el(event.kind === "unusual" ? "span.alarm" : "span.soft", `score ${event.peak_score.toFixed(2)}`) : el("span.warn", spoken(event.kind))),
    el("p", event.reason),
    event.is_recurring && !event.verdict && el("p.warn", "Its like has come on three days or more. It alerts until you mark it normal."),
    el("p.soft", facts.filter(Boolean).join(" · ")),
    event.evidence.slice(0, 3).map((path) => el("p.soft", el("a", { href: api.media(path), download: "" }, "Original video"))),
    api.isServed && event.kind !== "moment" && el("div.row", event.verdict
      ? [el("span.soft.grow", `Marked ${event.verdict}`), el("button", { onclick: () => giveVerdict(card, null) }, "Undo")]
      : [event.kind === "unusual" && el("button", { onclick: () => giveVerdict(card, "normal") }, "This is normal"),
         el("button", { onclick: () => giveVerdict(card, "real") }, "Real")])));
  card.classList.toggle("change", event.is_change);
  card.classList.toggle("normal", event.verdict === "normal");
  return card;
}

async function giveVerdict(card, verdict) {
  const updated = eventCard(await api.setVerdict(card.event.id, verdict));
  card.replaceWith(updated);
  updated.focus();
  await refresh();
}

const isInUse = (card, events) => !events.some(({ id }) => id === card.event.id) &&
  (card.contains(document.activeElement) || card.querySelector("video")?.paused === false);

async function showEvents(offset = 0, limit = PAGE_SIZE, isRefresh = false) {
  const asked = JSON.stringify(filter);
  const { events, total } = await api.events({ ...filter, limit, offset });
  if (asked !== JSON.stringify(filter)) return;
  // Cards that have not changed are left alone, so that a refresh never interrupts a clip.
  const cards = events.map((event) => {
    const old = document.getElementById(`event-${event.id}`);
    return old && JSON.stringify(old.event) === JSON.stringify(event) ? old : eventCard(event);
  });
  if (!offset) [...list.children].forEach((card, n) => {
    if (isRefresh && isInUse(card, events)) cards.splice(n, 0, card);
    else if (!cards.includes(card)) card.remove();
  });
  cards.forEach((card, n) => list.children[offset + n] === card || list.insertBefore(card, list.children[offset + n] ?? null));
  more.hidden = list.children.length >= total;
  const beyond = !api.isServed && data.event_count > data.events.length ? `, of ${data.event_count.toLocaleString("en")} in events.json` : "";
  eventsTitle.textContent = total ? counted(total, "event") + beyond : "No events";
}

async function showEvent(event) {
  if (!document.getElementById(`event-${event.id}`)) list.prepend(eventCard(event));
  const card = document.getElementById(`event-${event.id}`);
  card.scrollIntoView({ block: "center" });
  card.focus({ preventScroll: true });
}

function buildFilters({ cameras, cues }) {
  const set = (key, value) => { filter[key] = value; showEvents(); };
  const choice = (key, label, options) => el("select", { ariaLabel: label, onchange: ({ target }) => set(key, target.value) },
    options.map(([value, text]) => el("option", { value, selected: value === filter[key] }, text)));
  const moment = (key, label) => el("label.soft", `${label} `, el("input", { type: "datetime-local",
    onchange: ({ target }) => set(key, target.value ? Date.parse(`${target.value}Z`) / 1000 - cameras[0].utc_offset_s : undefined) }));
  filters.replaceChildren(...[
    choice("order", "Order", [["score", "Strangest first"], ["time", "In order of time"], ["newest", "Newest first"]]),
    cameras.length > 1 && choice("camera", "Camera", [["", "All cameras"], ...cameras.map(({ name }) => [name, name])]),
    choice("cue", "Reason", [["", "All reasons"], ...cues.map((cue) => [cue, spoken(cue)])]),
    api.isServed && choice("verdict", "Review", [["", "Reviewed or not"], ["none", "Not reviewed"], ["real", "Real"], ["normal", "Normal"]]),
    ...(cameras.some((camera) => camera.has_clock) ? [moment("from_s", "From"), moment("to_s", "to")] : []),
  ].filter(Boolean));
}

async function refresh() {
  const overview = await api.overview(), { cameras } = overview;
  const total = cameras.reduce((sum, camera) => sum + camera.unusual_events, 0);
  const analysed = cameras.reduce((sum, camera) => sum + camera.analysed_s, 0);
  const hasCaveat = overview.loss_count || !cameras.every(isWhole);
  heading.textContent = total ? `${counted(total, "unusual event")} in ${length(analysed)} of footage`
    : hasCaveat ? "No unusual event so far, but not everything was analysed" : `Nothing unusual in ${length(analysed)} of footage`;
  for (const camera of cameras) {
    if (!views.has(camera.name)) gapsCard.before(views.set(camera.name, cameraView(camera)).get(camera.name).node);
    const view = views.get(camera.name);
    view.timeline.camera = camera;
    describeCamera(view, camera);
  }
  describeGaps(overview);
  if (filters.dataset.cues !== String(overview.cues)) buildFilters(overview);
  filters.dataset.cues = String(overview.cues);
  await showEvents(0, Math.min(Math.max(list.children.length, PAGE_SIZE), 1000), true);
  filters.hidden = !overview.event_count;
  const { events: best } = await api.events({ kind: "moment", limit: PAGE_SIZE });
  moments.replaceChildren(...best.map(eventCard));
  momentsPart.hidden = !best.length;
  for (const [name, { timeline }] of views) {
    await timeline.show();
    const { events } = await api.events({ camera: name, limit: 1000 });
    if (!timeline.isTrying) timeline.mark(events.filter((event) => event.kind !== "lighting"));
  }
}

function onKey({ key, target, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey || target.closest("input, select, dialog")) return;
  const cards = [...page.querySelectorAll(".event")], card = target.closest(".event"), video = card?.querySelector("video");
  if (key === "j" || key === "k") cards[Math.max(cards.indexOf(card) + (key === "j" ? 1 : -1), 0)]?.focus();
  if (key === "p" && video) video.paused ? video.play() : video.pause();
  else if (key === "p") card?.querySelector(".play")?.click();
  const verdict = { n: "normal", r: "real", u: null }[key];
  if (api.isServed && card && verdict !== undefined) giveVerdict(card, verdict);
}

async function start() {
  momentsPart.append(el("h2", "Top moments"), el("p.soft", "The highest scores that made no event."), moments);
  page.append(el("p.card.warn", { id: "problem", hidden: true, role: "alert" }), el("div.brand", "oddwatch"), api.isServed ? problemList : "", heading, gapsCard,
    eventsTitle, filters, list, el("div.row", more), momentsPart,
    el("footer", "A score of 1 is the alarm level, and means the same in every recording. Unusual is not the same as wrong: watch the clip. ",
      `Keys: j and k move, p plays${api.isServed ? ", n marks normal, r real, u undoes" : ""}.`));
  document.addEventListener("keydown", onKey);
  await refresh();
  if (!api.isServed) return;
  if (location.hash.startsWith("#event-")) showEvent(await api.event(location.hash.slice(7)));
  for (let tick = 1, isLive = await followLive(views); isLive; tick++) {
    await new Promise((resume) => setTimeout(resume, 1000));
    if (!document.hidden) await Promise.allSettled([followLive(views), tick % 5 || refresh()]);
  }
}

start();
