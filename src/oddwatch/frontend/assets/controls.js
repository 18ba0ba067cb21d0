// What only a served page can do: live pictures, zones and sensitivity.

// Nobody can tap the very edge, and a sliver left there would still alert.
const snapped = (part) => (part < 0.03 ? 0 : part > 0.97 ? 1 : +part.toFixed(3));

async function editZones(camera) {
  const { fixed, ...zones } = await api.zones(camera.name);
  const picture = el("img", { src: camera.picture }), canvas = el("canvas");
  await picture.decode();
  Object.assign(canvas, { width: picture.naturalWidth, height: picture.naturalHeight });
  const kind = el("select", { ariaLabel: "Kind of zone" },
    el("option", { value: "ignore" }, "Ignore this area"), el("option", { value: "watch" }, "Watch only this area"));
  let corners = [];

  function draw() {
    const context = canvas.getContext("2d");
    context.drawImage(picture, 0, 0);
    const shapes = [...["ignore", "watch"].flatMap((name) => [...fixed[name], ...zones[name]].map((p) => [name, p])), [kind.value, corners]];
    for (const [name, polygon] of shapes) {
      const points = polygon.map(([x, y]) => [x * canvas.width, y * canvas.height]);
      const path = new Path2D(points.length ? `M${points.join("L")}Z` : "");
      const tint = name === "ignore" ? "#ff4030" : "#30d070";
      Object.assign(context, { fillStyle: tint + "55", strokeStyle: tint, lineWidth: 2 });
      context.fill(path);
      context.stroke(path);
      for (const [x, y] of points) context.strokeRect(x - 2, y - 2, 4, 4);
    }
  }

  function finish() {
    if (corners.length >= 3) zones[kind.value].push(corners);
    corners = [];
  }

  const button = (label, action) => el("button", { onclick: async () => { await action(); draw(); } }, label);
  canvas.onclick = ({ offsetX, offsetY }) => {
    corners.push([offsetX / canvas.clientWidth, offsetY / canvas.clientHeight].map(snapped));
    draw();
  };
  kind.onchange = draw;
  const dialog = el("dialog.card", { onclose: () => dialog.remove() },
    el("h3", `Zones of ${camera.name}`),
    el("p.soft", "Tap the corners of an area. Zones apply at once, to what was found before too."),
    fixed.ignore.length + fixed.watch.length > 0 && el("p.soft", "Those from the configuration or the command stay until they are removed there."), canvas,
    el("div.row", kind, button("Next area", finish), button("Undo corner", () => corners.pop()),
      button("Clear all", () => { corners = []; zones.ignore = []; zones.watch = []; }), el("span.grow"),
      button("Cancel", () => dialog.close()),
      button("Save", async () => { finish(); dialog.close(); await api.setZones(camera.name, zones); await refresh(); })));
  page.append(dialog);
  dialog.showModal();
  draw();
}

function sensitivityControl(timeline, onChange) {
  const name = timeline.camera.name, outcome = el("span.soft.grow"), list = el("ul.soft");
  const slider = el("input", { type: "range", min: -2, max: 2, step: 0.05, value: Math.log2(timeline.camera.sensitivity), ariaLabel: "Sensitivity" });
  const chosen = () => +(2 ** slider.value).toFixed(2);
  const apply = el("button", { hidden: true }, "Use this");
  outcome.textContent = String(timeline.camera.sensitivity);
  slider.oninput = () => (outcome.textContent = String(chosen()));
  slider.onchange = async () => {
    const sensitivity = chosen(), { events, total } = await api.whatIf(name, sensitivity, ...timeline.shown);
    if (sensitivity !== chosen()) return;
    timeline.isTrying = true;
    timeline.mark(events, timeline.camera.sensitivity / sensitivity);
    outcome.textContent = `${sensitivity} would give ${counted(total, "event")} in the stretch shown.`;
    list.replaceChildren(...events.slice(0, 8).map((event) => el("li", `${when(event)}: ${event.reason}`)));
    apply.hidden = false;
  };
  apply.onclick = async () => {
    await api.setSensitivity(name, chosen());
    [apply.hidden, timeline.isTrying, outcome.textContent] = [true, false, String(chosen())];
    list.replaceChildren();
    onChange();
  };
  return el("div", el("div.row", el("label", "Sensitivity ", slider), outcome, apply,
    el("button", { onclick: () => editZones(timeline.camera) }, "Zones")), list);
}

const problemList = el("div");

/** Keeps each live camera's picture and state fresh. Returns whether there are any. */
async function followLive(views) {
  const { cameras, problems } = await api.status();
  problemList.replaceChildren(...Object.values(problems).map((problem) => el("p.card.padded.warn", { role: "alert" }, problem)));
  for (const status of cameras) {
    const view = views.get(status.name);
    if (!view) continue;
    view.state.hidden = false;
    view.stateText.textContent = status.detail;
    view.stateText.className = status.state === "watching" ? "calm" : "warn";
    view.relearn.hidden = status.state !== "trouble" && !status.detail.includes("was learned on");
    view.image.classList.add("live");
    if (status.has_picture && view.image.complete) Object.assign(view.image, { hidden: false, src: api.picture(status.name, view.heat.checked) });
  }
  return cameras.length > 0;
}
