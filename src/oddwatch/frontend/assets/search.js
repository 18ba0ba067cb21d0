// Asking by drawing on the picture, and the matches.

const QUESTIONS = { area: "What entered this area?", line: "What crossed this line?", changed: "When did this area change?" };
const matchesPart = el("section", { id: "matches", hidden: true });

async function askAbout(camera) {
  const sketch = new Sketch(await cameraPicture(camera), [], () => {}), complaint = el("p.warn", { role: "alert" });
  const select = (ariaLabel, pairs) => el("select", { ariaLabel }, pairs.map(([value, text]) => el("option", { value }, text)));
  const kind = select("Question", Object.entries(QUESTIONS));
  const what = select("Name", [["", "Anything"], ...camera.labels.map((label) => [label, spoken(label)])]);
  const [from, to] = [0, 1].map(() => el("input", { type: "datetime-local" }));
  kind.onchange = () => {
    Object.assign(sketch, { isLine: kind.value === "line", corners: kind.value === "line" ? sketch.corners.slice(0, 2) : sketch.corners });
    what.disabled = kind.value === "changed";
    sketch.draw();
  };

  async function ask() {
    const name = what.disabled ? "" : what.value;
    if (sketch.corners.length < 2 && !name) return (complaint.textContent = "Draw on the picture first.");
    await search({ [kind.value]: sketch.drawn.join(" "), what: name, camera: camera.name, from: from.value, to: to.value && `${to.value}:59.999` })
      .then(() => dialog.close(), (error) => (complaint.textContent = error.message));
  }

  const dialog = openDialog(el("h3", `Search ${camera.name}`), el("p.soft", "Drag on the picture, or tap corners."), sketch.canvas, complaint,
    el("div.row", kind, camera.labels.length > 0 && what, camera.has_clock && [el("label.soft", "From ", from), el("label.soft", "to ", to)]),
    el("div.row", button("Clear", () => { sketch.corners = []; sketch.draw(); }), el("span.grow"), button("Cancel", () => dialog.close()), button("Find", ask)));
  sketch.tint = "#2f8cff";
  sketch.draw();
}

async function search(question, limit = PAGE_SIZE) {
  const { matches, counts, has_more, notes } = await api.find({ ...question, limit });
  const ways = Object.entries(counts), crossings = ways.reduce((sum, [, count]) => sum + count, 0);
  const title = ways.length ? `${counted(crossings, "crossing")}: ${ways.map(([way, count]) => `${count} ${way}`).join(", ")}`
    : question.like ? "The most similar tracks" : `${has_more ? "The first " : ""}${counted(matches.length, question.changed ? "change" : "track")}`;
  const words = Object.entries(question).filter(([, value]) => value).map(([name, value]) => `--${name} '${value.replaceAll("'", "'\\''")}'`);
  matchesPart.replaceChildren(el("div.row", el("h2.grow", title), button("Close", () => (matchesPart.hidden = true))),
    ...notes.map((note) => el("p.warn", note)), el("div.grid", matches.map(matchCard)),
    el("div.row", has_more && limit < MAX_PAGE && button("More matches", () => search(question, Math.min(2 * limit, MAX_PAGE)))),
    matches.length && !isWatch ? el("p.soft", "As one video: ", el("code", `oddwatch summary RESULTS ${words.join(" ")}`)) : "");
  matchesPart.hidden = false;
  if (limit === PAGE_SIZE) matchesPart.scrollIntoView();
}

function matchPicture(match) {
  const { picture } = views.get(match.camera).timeline.camera;
  const [left, top, right, bottom] = match.box.map((part) => 100 * part);
  if (match.before) return el("div.pair", ["before", "after"].map((name) => el("figure", el("img", { src: match[name], alt: "" }), el("figcaption", spoken(name)))));
  // Without the footage, the camera's own picture at least shows where.
  const image = el("img", { alt: "", loading: "lazy", src: isWatch ? picture : api.still(match.camera, match.axis_s + match.clearest_s - match.start_s) });
  image.addEventListener("error", () => picture && (image.src = picture), { once: true });
  return el("div.boxed", image, el("span", { style: `inset: ${top}% ${100 - right}% ${100 - bottom}% ${left}%` }));
}

function matchCard(match) {
  const picture = matchPicture(match);
  const facts = [match.source !== match.camera && `${match.source} at ${position(match.start_s)}`,
    match.end_s > match.start_s && `lasts ${length(match.end_s - match.start_s)}`];
  return el("article.card.event", { tabIndex: 0 }, isWatch ? picture : playable(picture, () => footagePlayer(match.camera, Math.max(match.axis_s - 2, match.axis_s - match.start_s))),
    el("div.text", el("div.title", el("span", when(match)), el("span", [match.label, match.direction].filter(Boolean).join(", "))),
      el("p.soft", facts.filter(Boolean).join(" · ")), match.track_id && el("div.row", button("Similar", () => search({ like: match.track_id })))));
}
