// The list of events, its filters and its keys.

const PAGE_SIZE = 24, MAX_PAGE = 1000;
const list = el("div.grid", { id: "events" }), moments = el("div.grid", { id: "moments" });
const eventsTitle = el("h2"), filters = el("div.row"), filter = { order: "score" };
const momentsPart = el("div", el("h2", "Top moments"), el("p.soft", "The highest scores that made no event."), moments);
const more = button("Show more", () => showMore(), { hidden: true });
let wanted = PAGE_SIZE, latestAsking = 0;

/** Always from the first, because verdicts and new events shift any offset. */
async function firstEvents(count) {
  const events = [];
  for (;;) {
    const answer = await api.events({ ...filter, limit: Math.min(count - events.length, MAX_PAGE), offset: events.length });
    events.push(...answer.events);
    if (events.length >= Math.min(count, answer.total) || !answer.events.length) return { events, total: answer.total };
  }
}

const isInUse = (card) => card.contains(document.activeElement) || card.querySelector("video")?.paused === false;

/** Cards stay where they are if they can, since moving one would stop its clip. */
function fill(grid, events, keeps) {
  const old = new Map([...grid.children].map((card) => [card.event.id, card]));
  const cards = events.map((event) => (old.has(event.id) ? updateCard(old.get(event.id), event) : eventCard(event)));
  const listed = new Set(cards);
  [...old.values()].forEach((card, n) => listed.has(card) || (keeps(card) ? cards.splice(n, 0, card) : card.remove()));
  let next = null;
  for (const card of cards.reverse()) {
    if (!isInUse(card) && (card.parentNode !== grid || card.nextSibling !== next)) grid.insertBefore(card, next);
    next = card;
  }
}

async function showEvents(keeps = isInUse) {
  const asking = ++latestAsking, { camera, from_s, to_s } = filter;
  const [{ events, total }, best] = await Promise.all([firstEvents(wanted), api.events({ kind: "moment", camera, from_s, to_s, limit: PAGE_SIZE })]);
  if (asking !== latestAsking) return;
  fill(list, events, keeps);
  fill(moments, best.events, keeps);
  momentsPart.hidden = !best.events.length;
  more.hidden = events.length >= total;
  const beyond = !api.isServed && data.event_count > data.events.length ? `, of ${data.event_count.toLocaleString("en")} in events.json` : "";
  eventsTitle.textContent = total ? counted(total, "event") + beyond : "No events";
}

function showMore() {
  wanted += PAGE_SIZE;
  return showEvents();
}

function showEvent(event) {
  if (!document.getElementById(`event-${event.id}`)) list.prepend(eventCard(event));
  const card = document.getElementById(`event-${event.id}`);
  card.scrollIntoView({ block: "center" });
  card.focus({ preventScroll: true });
}

function setFilter(key, value) {
  filter[key] = value;
  wanted = PAGE_SIZE;
  offerCues();
  showEvents(() => false);
}

const options = (key, pairs) => pairs.map(([value, text]) => el("option", { value, selected: value === filter[key] }, text));
const choice = (key, label, pairs) => el("select", { ariaLabel: label, onchange: ({ target }) => setFilter(key, target.value) }, options(key, pairs));
const cueChoice = choice("cue", "Reason", []);

/** Only reasons that would find something, and the one that is chosen. */
function offerCues() {
  const cameras = [...views.values()].map(({ timeline }) => timeline.camera).filter(({ name }) => !filter.camera || name === filter.camera);
  const cues = [...new Set([...cameras.flatMap(api.cues), filter.cue].filter(Boolean))].sort();
  if (cueChoice.dataset.cues !== String(cues)) cueChoice.replaceChildren(...options("cue", [["", "All reasons"], ...cues.map((cue) => [cue, spoken(cue)])]));
  cueChoice.dataset.cues = String(cues);
}

/** From takes in all of its minute, and so does To. */
function timeChoice(key, label) {
  const onchange = ({ target: { value } }) => {
    const found = value && clock.moments(Date.parse(`${value}Z`) / 1000);
    setFilter(key, found ? (key === "from_s" ? found[0] : found.at(-1) + 59.999) : undefined);
  };
  return el("label.soft", `${label} `, el("input", { type: "datetime-local", onchange }));
}

function buildFilters(cameras) {
  const names = cameras.map(({ name }) => [name, name]);
  if (filters.dataset.cameras !== String(names)) filters.replaceChildren(...[
    choice("order", "Order", [["score", "Strangest first"], ["time", "In order of time"], ["newest", "Newest first"]]),
    cameras.length > 1 && choice("camera", "Camera", [["", "All cameras"], ...names]),
    cueChoice,
    api.isServed && choice("verdict", "Review", [["", "Reviewed or not"], ["none", "Not reviewed"], ["real", "Real"], ["normal", "Normal"]]),
    ...(cameras.some((camera) => camera.has_clock) ? [timeChoice("from_s", "From"), timeChoice("to_s", "to")] : []),
  ].filter(Boolean));
  filters.dataset.cameras = String(names);
  offerCues();
}

async function step(card, by) {
  if (by > 0 && card && card === list.lastChild && !more.hidden) await showMore();
  const cards = [...list.children, ...moments.children];
  cards[Math.max(cards.indexOf(card) + by, 0)]?.focus();
}

function onKey({ key, target, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey || target.closest("input, select, dialog")) return;
  const card = target.closest(".event"), video = card?.querySelector("video");
  if (key === "j" || key === "k") step(card, key === "j" ? 1 : -1);
  if (key === "p" && video) video.paused ? video.play() : video.pause();
  else if (key === "p") card?.querySelector(".play")?.click();
  const verdict = { n: "normal", r: "real", u: null }[key];
  if (api.isServed && card?.event && verdict !== undefined) giveVerdict(card, verdict);
}
