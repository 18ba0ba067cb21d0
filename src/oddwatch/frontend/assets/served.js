// The data interface over HTTP. embedded.js is its twin inside a report.

async function request(path, query = {}, method = "GET", body = undefined) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const problem = document.getElementById("problem");
  try {
    const response = await fetch(`api/${path}?${new URLSearchParams(given)}`, {
      signal: path === "status" ? AbortSignal.timeout(4000) : undefined,
      method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" },
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(typeof answer.detail === "string" ? answer.detail : response.statusText);
    if (method !== "GET" || problem.dataset.offline) problem.hidden = true;
    return answer;
  } catch (error) {
    problem.dataset.offline = error instanceof TypeError || error.name === "TimeoutError" ? "yes" : "";
    Object.assign(problem, { hidden: false, textContent: problem.dataset.offline ? "oddwatch cannot be reached." : error.message });
    throw Object.assign(error, { isShown: true });
  }
}

function unlessShown(error) {
  if (!error.isShown) throw error;
}

/** Says that something worked, for a few seconds. */
function notify(text) {
  const notice = el("p.card.padded.notice", { role: "status" }, text);
  page.append(notice);
  setTimeout(() => notice.remove(), 6000);
}

const api = {
  isServed: true,
  overview: (pictures) => request("overview", { pictures }),
  events: (filter) => request("events", filter),
  event: (id) => request(`events/${encodeURIComponent(id)}`),
  timeline: (camera, from_s, to_s, buckets) => request("timeline", { camera, from_s, to_s, buckets }),
  media: (path) => path.split("/").map(encodeURIComponent).join("/"),
  thumbnail: ({ thumbnail }) => thumbnail && api.media(thumbnail),
  cues: (camera) => camera.cues,
  find: (question) => request("find", question),
  moment: (camera, axis_s) => request("moment", { camera, axis_s }),
  still: (camera, axis_s) => `api/still?${new URLSearchParams({ camera, axis_s })}`,
  footage: (camera, axis_s) => `api/footage?${new URLSearchParams({ camera, axis_s })}`,
  status: () => request("status"),
  picture: (camera, heat) => `api/picture?${new URLSearchParams({ camera, heat, at: Date.now() })}`,
  setVerdict: (id, verdict) => request(`events/${id}/verdict`, {}, "PUT", { verdict }),
  whatIf: (camera, sensitivity, from_s, to_s) => request("what-if", { camera, sensitivity, from_s, to_s }),
  setSensitivity: (camera, sensitivity) => request("sensitivity", { camera }, "PUT", { sensitivity }),
  relearn: (camera) => request("relearn", { camera }, "POST"),
  undoRelearn: (camera) => request("relearn", { camera }, "DELETE"),
  zones: (camera) => request("zones", { camera }),
  setZones: (camera, zones) => request("zones", { camera }, "PUT", zones),
};
