// An event as a card.

const NO_CLIP = "The clip did not come with this page. It is in the folder clips, beside the original report.";

/** A video's controls would hide part of the picture, so it appears only when asked for. */
function playable(still, makeVideo) {
  const play = async ({ currentTarget }) => {
    const card = currentTarget.closest("article");
    currentTarget.replaceWith(await makeVideo());
    card.focus({ preventScroll: true });
  };
  return el("button.play", { onclick: play, ariaLabel: "Play the clip" }, still);
}

function eventPicture(event) {
  const poster = api.thumbnail(event);
  const still = poster && el("img", { src: poster, alt: event.reason, loading: "lazy" });
  if (!event.clip || api.lacksClips) return still;
  const onerror = ({ target }) => target.replaceWith(el("div", still, el("p.text.warn", api.isServed ? "The clip is gone." : NO_CLIP)));
  return playable(still, () => el("video", { src: api.media(event.clip), poster, controls: true, autoplay: true, playsInline: true, onerror }));
}

function eventText(event) {
  const isScored = ["unusual", "moment"].includes(event.kind);
  const facts = [views.size > 1 && event.camera,
    event.source !== event.camera && (event.start_time ? `${event.source} at ${position(event.start_s)}` : event.source),
    event.is_absorbed && "now taken for normal",
    event.is_ongoing ? "still going on" : event.kind !== "moment" && `lasts ${length(event.end_s - event.start_s)}`];
  return el("div.text",
    el("div.title", el("span", when(event)),
      isScored ? el(event.kind === "unusual" ? "span.alarm" : "span.soft", `score ${event.peak_score.toFixed(2)}`) : el("span.warn", spoken(event.kind))),
    el("p", event.reason),
    event.is_recurring && !event.verdict && el("p.warn", "Its like has come on three days or more. It alerts until you mark it normal."),
    el("p.soft", facts.filter(Boolean).join(" · ")),
    !api.lacksClips && event.evidence.slice(0, 3).map((path) => el("p.soft", el("a", { href: api.media(path), download: "" }, "Original video"))),
    event.kind !== "moment" && el("div.row", event.verdict && el("b.grow", `Marked ${event.verdict}`), api.isServed && eventButtons(event)));
}

function eventButtons(event) {
  const saying = (label, verdict) => button(label, ({ target }) => giveVerdict(target.closest(".event"), verdict));
  return [...(event.verdict ? [saying("Undo", null)] : [event.kind === "unusual" && saying("This is normal", "normal"), saying("Real", "real")]),
    event.track_id && button("Similar", () => search({ like: event.id }))];
}

function eventCard(event) {
  return updateCard(el("article.card.event", { tabIndex: 0, id: `event-${event.id}` }), event);
}

/** A clip that has been started is left alone, whatever else has changed. */
function updateCard(card, event) {
  if (JSON.stringify(card.event) === JSON.stringify(event)) return card;
  const hadFocus = card.contains(document.activeElement);
  if (card.querySelector("video")) card.lastChild.replaceWith(eventText(event));
  else card.replaceChildren(eventPicture(event) || "", eventText(event));
  card.classList.toggle("change", event.is_change);
  card.classList.toggle("normal", event.verdict === "normal");
  if (hadFocus && !card.contains(document.activeElement)) card.focus({ preventScroll: true });
  return Object.assign(card, { event });
}

async function giveVerdict(card, verdict) {
  updateCard(card, await api.setVerdict(card.event.id, verdict)).focus({ preventScroll: true });
  await refresh();
}
