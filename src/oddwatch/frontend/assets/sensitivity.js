// The controls under a timeline, and among them trying another sensitivity.

function cameraControls({ timeline }) {
  const { name } = timeline.camera, outcome = el("span.soft.grow", { role: "status" }), list = el("ul.soft");
  const slider = el("input", { type: "range", min: -2, max: 2, step: 0.05, value: Math.log2(timeline.camera.sensitivity), ariaLabel: "Sensitivity" });
  const chosen = () => +(2 ** slider.value).toFixed(2);
  const apply = button("Use this", use, { hidden: true });
  outcome.textContent = String(timeline.camera.sensitivity);
  slider.oninput = () => (outcome.textContent = String(chosen()));
  slider.onchange = async () => {
    const sensitivity = chosen(), { events, total } = await api.whatIf(name, sensitivity, ...timeline.shown);
    if (sensitivity !== chosen()) return;
    timeline.isTrying = true;
    // They are not stored, so they are shaded and listed but get no card.
    timeline.mark(events.map((event) => ({ ...event, isPreview: true })), timeline.camera.sensitivity / sensitivity);
    outcome.textContent = `${sensitivity} would give ${counted(total, "event")} in the stretch shown.`;
    list.replaceChildren(...events.slice(0, 8).map((event) => el("li", `Preview, ${when(event)}: ${event.reason}`)));
    apply.hidden = false;
  };

  async function use() {
    Object.assign(apply, { disabled: true, textContent: "Applying…" });
    slider.disabled = true;
    try {
      await api.setSensitivity(name, chosen());
      timeline.isTrying = false;
      await refresh();
      [apply.hidden, outcome.textContent] = [true, String(chosen())];
      list.replaceChildren();
      notify(`The sensitivity of ${name} is now ${chosen()}.`);
    } finally {
      Object.assign(apply, { disabled: false, textContent: "Use this" });
      slider.disabled = false;
    }
  }

  return el("div", el("div.row", el("label", "Sensitivity ", slider), outcome, apply,
    button("Search", () => askAbout(timeline.camera)), button("Zones", () => editZones(timeline.camera))), list);
}
