// The editor of a camera's zones.

const ZONE_KINDS = { ignore: ["Ignore this area", "#ff4030"], watch: ["Watch only this area", "#30d070"] };

async function editZones(camera) {
  const [{ fixed, ...own }, picture] = await Promise.all([api.zones(camera.name), cameraPicture(camera)]);
  const shapesOf = (zones, isFixed) => Object.keys(ZONE_KINDS).flatMap((kind) => zones[kind].map((corners) => ({ kind, corners, isFixed })));
  const shapes = [...shapesOf(fixed, true), ...shapesOf(own, false)];
  const kindChoice = (ariaLabel, chosen, onchange) => el("select", { ariaLabel, onchange },
    Object.entries(ZONE_KINDS).map(([value, [text]]) => el("option", { value, selected: value === chosen }, text)));
  const kind = kindChoice("Kind of zone", "ignore", show), rows = el("div"), complaint = el("p.warn", { role: "alert" });
  const sketch = new Sketch(picture, shapes, finish);
  const acting = (label, action, more) => button(label, () => { action(); show(); }, more);

  function show() {
    const editable = shapes.filter((shape) => !shape.isFixed);
    for (const shape of shapes) Object.assign(shape, { tint: ZONE_KINDS[shape.kind][1], label: editable.indexOf(shape) + 1 });
    rows.replaceChildren(...editable.map((shape) => el("div.row", `Zone ${shape.label}`,
      kindChoice(`Zone ${shape.label}`, shape.kind, ({ target }) => { shape.kind = target.value; show(); }),
      acting("Remove", () => shapes.splice(shapes.indexOf(shape), 1), { ariaLabel: `Remove zone ${shape.label}` }))));
    sketch.tint = ZONE_KINDS[kind.value][1];
    sketch.draw();
  }

  /** False if what is drawn is no area yet. */
  function finish() {
    const isUnfinished = sketch.corners.length > 0 && new Set(sketch.drawn.map(String)).size < 3;
    complaint.textContent = isUnfinished ? "That is no area yet. Add a corner, or undo it." : "";
    if (sketch.corners.length && !isUnfinished) {
      shapes.push({ kind: kind.value, corners: sketch.drawn });
      sketch.corners = [];
    }
    show();
    return !isUnfinished;
  }

  async function save({ target }) {
    if (!finish()) return;
    const [ignore, watch] = Object.keys(ZONE_KINDS).map((name) => shapes.filter((shape) => shape.kind === name && !shape.isFixed).map(({ corners }) => corners));
    target.disabled = true;
    try {
      await api.setZones(camera.name, { ignore, watch });
    } catch (error) {
      return Object.assign(complaint, { textContent: error.message });
    } finally {
      target.disabled = false;
    }
    dialog.close();
    notify(`Saved ${counted(ignore.length + watch.length, "zone")} for ${camera.name}.`);
    await refresh();
  }

  const dialog = openDialog(el("h3", `Zones of ${camera.name}`),
    el("p.soft", "Drag a rectangle, or tap the corners of an area. Drag a corner to move it. Zones apply at once, to what was found before too."),
    shapes.some((shape) => shape.isFixed) && el("p.soft", "Those from the configuration or the command stay until they are removed there."),
    !picture.naturalWidth && el("p.warn", "This camera has sent no picture yet."), sketch.canvas, rows, complaint,
    el("div.row", kind, button("Next area", finish), acting("Undo corner", () => sketch.corners.pop()),
      acting("Clear all", () => { sketch.corners = []; shapes.splice(0, Infinity, ...shapes.filter((shape) => shape.isFixed)); }),
      el("span.grow"), button("Cancel", () => dialog.close()), button("Save", save)));
  show();
}
