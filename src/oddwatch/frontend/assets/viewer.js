// The footage itself, from any moment on.

/** It comes in short pieces, each fetched whole, since Safari would otherwise ask for ranges. */
async function footagePlayer(camera, time, onPlace = () => {}) {
  const video = el("video", { controls: true, autoplay: true, playsInline: true, poster: api.still(camera, time) });
  async function load(from) {
    const moment = await api.moment(camera, from), response = await fetch(api.footage(camera, from));
    if (!response.ok) return video.replaceWith(el("p.text.warn", (await response.json()).detail));
    URL.revokeObjectURL(video.src);
    video.src = URL.createObjectURL(await response.blob());
    video.ontimeupdate = () => onPlace(moment, video.currentTime);
    video.onended = () => moment.next_axis_s < views.get(camera).timeline.camera.end_s && load(moment.next_axis_s);
  }
  load(time);
  return video;
}

async function showMoment({ moment: holder, timeline }, time, event) {
  const { name, has_clock, end_s } = timeline.camera, title = el("b.grow");
  if (isWatch) {
    holder.replaceChildren(event ? "" : el("p.soft", `${timeline.name(time)}: no event. A watch keeps the video of events only.`));
    return event && showEvent(event);
  }
  const moment = await api.moment(name, Math.min(time, end_s - 0.05));
  const describe = ({ source, offset_s, axis_s }, later = 0) =>
    (title.textContent = `${has_clock ? `${clock.format(axis_s + later)}, ` : ""}${source} at ${position(offset_s + later)}`);
  describe(moment);
  const still = el("img", { alt: "What the camera saw", ...(moment.has_footage && { src: api.still(name, moment.axis_s) }) });
  holder.replaceChildren(el("article", { tabIndex: -1 },
    el("div.row", title, event && button("Its event", () => showEvent(event)), button("Close", () => holder.replaceChildren())),
    moment.axis_s > time + 1 && el("p.soft", "Nothing was recorded then. This is the next footage."),
    moment.has_footage ? playable(still, () => footagePlayer(name, moment.axis_s, describe)) : el("p.warn", "The file is no longer where it was scanned.")));
}
