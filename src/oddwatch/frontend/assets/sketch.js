// Drawing on a camera's picture: drag a rectangle or a line, tap corners, or move a corner.

// Nobody can tap the very edge, and a sliver left there would still alert.
const snapped = (part) => (part < 0.03 ? 0 : part > 0.97 ? 1 : +part.toFixed(3));
const rectangle = ([[left, top], [right, bottom]]) => [[left, top], [right, top], [right, bottom], [left, bottom]];

class Sketch {
  /** A shape is { corners, tint, label, isFixed }. `onDrawn` is called when a drag has made one. */
  constructor(picture, shapes, onDrawn) {
    Object.assign(this, { picture, shapes, corners: [], tint: "#ff4030", isLine: false });
    this.canvas = el("canvas", { width: picture.naturalWidth || 640, height: picture.naturalHeight || 360 });
    let pressed, grabbed, isDrag;
    this.canvas.onpointerdown = (pointer) => {
      this.canvas.setPointerCapture(pointer.pointerId);
      [pressed, grabbed, isDrag] = [pointer, this.cornerNear(pointer), false];
    };
    this.canvas.onpointermove = (pointer) => {
      isDrag ||= pressed && Math.hypot(pointer.clientX - pressed.clientX, pointer.clientY - pressed.clientY) > 6;
      if (!pressed || !isDrag) return;
      if (grabbed) grabbed.splice(0, 2, ...this.place(pointer));
      else this.corners = [this.place(pressed), this.place(pointer)];
      this.draw();
    };
    this.canvas.onpointerup = (pointer) => {
      if (!pressed) return;
      if (!isDrag) this.corners = [...(this.isLine && this.corners.length > 1 ? [] : this.corners), this.place(pointer)];
      else if (!grabbed) onDrawn();
      pressed = null;
      this.draw();
    };
  }

  place({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map(snapped);
  }

  cornerNear({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    return [...this.shapes.filter((shape) => !shape.isFixed).flatMap((shape) => shape.corners), ...this.corners]
      .findLast(([x, y]) => Math.hypot(left + x * width - clientX, top + y * height - clientY) < 14);
  }

  /** What is being drawn. Two corners of an area make a rectangle. */
  get drawn() { return this.corners.length === 2 && !this.isLine ? rectangle(this.corners) : this.corners; }

  draw() {
    const context = this.canvas.getContext("2d"), { width, height } = this.canvas;
    context.fillStyle = "#444";
    context.fillRect(0, 0, width, height);
    if (this.picture.naturalWidth) context.drawImage(this.picture, 0, 0);
    for (const { corners, tint, label } of [...this.shapes, { corners: this.drawn, tint: this.tint }]) {
      const points = corners.map(([x, y]) => [x * width, y * height]);
      const path = new Path2D(points.length ? `M${points.join("L")}Z` : "");
      Object.assign(context, { fillStyle: tint + "55", strokeStyle: tint, lineWidth: 2, font: "bold 16px sans-serif" });
      context.fill(path);
      context.stroke(path);
      for (const [x, y] of points) context.strokeRect(x - 3, y - 3, 6, 6);
      context.fillStyle = "#fff";
      if (label) context.fillText(label, ...[0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length));
    }
  }
}

/** The latest picture of a live camera, or else the one from its learning. It may have none. */
async function cameraPicture(camera) {
  const picture = el("img");
  for (const src of [isWatch && api.picture(camera.name, false), camera.picture].filter(Boolean)) {
    picture.src = src;
    if (await picture.decode().then(() => true, () => false)) break;
  }
  return picture;
}

function openDialog(...parts) {
  const dialog = el("dialog.card", { onclose: () => dialog.remove() }, ...parts);
  page.append(dialog);
  dialog.showModal();
  return dialog;
}
