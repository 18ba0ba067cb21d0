// Live cameras' pictures and states.

const problemList = el("div");
let statuses = [], isReachable = true;

function liveParts(view) {
  const change = (question, action) => async () => {
    if (!confirm(question)) return;
    await action(view.timeline.camera.name);
    await refresh();
  };
  const parts = {
    text: el("b"), age: el("span.warn"), heat: el("input", { type: "checkbox", checked: true }),
    relearn: button("Learn this view", change(RELEARN, api.relearn)),
    undo: button("Back to the old view", change("Go back to the earlier model, zones and examples?", api.undoRelearn)),
  };
  view.state.replaceChildren(el("p.row", parts.text, parts.age, parts.relearn, parts.undo, el("label.soft", parts.heat, " heat map")));
  return parts;
}

const RELEARN = "Learn this view afresh? The old view's model, the zones drawn here and the examples of normal are set aside, and it does not alert while it learns. "
  + "Zones in the configuration stay, so check that they still fit. You can undo this.";

function stateOf(status) {
  if (!isReachable) return ["Unknown: oddwatch cannot be reached", "warn"];
  if (status.is_alarmed) return ["Something unusual is going on", "alarm"];
  return [status.detail, { watching: "calm", learning: "learning" }[status.state] ?? "warn"];
}

function showStatus(view, status) {
  const { text, age, relearn, undo, heat } = (view.live ??= liveParts(view));
  [text.textContent, text.className] = stateOf(status);
  const isOld = !isReachable || !["watching", "learning", "trouble"].includes(status.state);
  age.textContent = isOld && status.picture_s ? `Old picture, from ${clock.format(status.picture_s)}` : "";
  relearn.hidden = !isReachable || (!status.detail.startsWith("Camera trouble") && !status.detail.includes("was learned on"));
  undo.hidden = !isReachable || !view.timeline.camera.can_undo_relearning;
  view.image.classList.add("live");
  view.image.classList.toggle("old", isOld);
  if (isReachable && status.has_picture && view.image.complete && isInSight(view)) Object.assign(view.image, { hidden: false, src: api.picture(status.name, heat.checked) });
}

/** Keeps each live camera's picture and state fresh, and says so when it cannot. */
async function followLive() {
  try {
    const { cameras, problems } = await api.status();
    problemList.replaceChildren(...Object.values(problems).map((problem) => el("p.card.padded.warn", { role: "alert" }, problem)));
    [statuses, isReachable] = [cameras, true];
  } catch {
    isReachable = false;
  }
  for (const [name, view] of views) {
    const status = statuses.find((one) => one.name === name);
    if (status) showStatus(view, status);
    else if (isWatch) {
      view.state.replaceChildren(el("b.warn", `Not watched since ${clock.format(view.timeline.camera.end_s)}`));
      view.image.classList.add("old");
      view.live = undefined;
    }
  }
  const exceptions = statuses.filter((status) => stateOf(status)[1] !== "calm");
  if (cameraList.closest("details")) cameraStates.replaceChildren(...exceptions.slice(0, 3).map((status) => el(`p.${stateOf(status)[1]}`, `${status.name}: ${stateOf(status)[0]}`)),
    exceptions.length > 3 ? el("p.warn", `And ${exceptions.length - 3} more.`) : "");
}

/** If no camera has anything else to tell yet. */
function learningHeadline() {
  const learning = statuses.filter((status) => status.state === "learning");
  return learning.length && statuses.every((status) => ["learning", "connecting"].includes(status.state)) && learning.map((status) => status.detail).sort().at(-1);
}
