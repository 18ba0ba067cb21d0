"""A network's workings on one window, as a picture."""

import cv2
import numpy as np
from torch import Tensor

from oddwatch.arrays import Array, Pixels
from oddwatch.detectors.networks.memory import distinct_patterns
from oddwatch.detectors.networks.scoring import Trained

_WIDTH, _CHART_HEIGHT, _CAPTION_HEIGHT = 400, 110, 26
_PAPER, _INK, _BAR = 250, (30, 30, 30), (40, 100, 200)


def draw_workings(trained: Trained, window: Array) -> Pixels:
    rebuilt = trained.rebuild(window)
    frame, output = window[-1], rebuilt.frames[0, -1].float().cpu().numpy()
    low, high = float(frame[0].min()), float(frame[0].max())
    error = np.max(list(trained.maps(frame, rebuilt).values()), axis=0)
    heat = cv2.applyColorMap(_to_bytes(error, 0, float(error.max())), cv2.COLORMAP_INFERNO)
    panels = [
        _panel("input", _to_bytes(frame[0], low, high)),
        _panel(
            "prediction" if trained.recipe.predicts else "reconstruction",
            _to_bytes(output[0], low, high),
        ),
        _panel(f"error, up to {error.max():.2f}", heat[..., ::-1]),
    ]
    charts = [
        _chart(f"attention, level {level}: oldest to newest", weights[0], 1.0)
        for level, weights in enumerate(rebuilt.attention, 1)
    ]
    for recall in rebuilt.recalls:
        use = recall.weights.mean(dim=(0, 1, 2)).sort(descending=True).values
        title = f"memory use: {len(use)} slots, {distinct_patterns(recall.weights):.1f} patterns"
        charts.append(_chart(title, use, float(use[0])))
    charts += [np.full_like(charts[0], _PAPER)] * (-len(charts) % 3) if charts else []
    return np.vstack(
        [np.hstack(panels), *(np.hstack(charts[n : n + 3]) for n in range(0, len(charts), 3))]
    )


def _to_bytes(grid: Array, low: float, high: float) -> Pixels:
    return np.asarray(((grid - low) / (high - low + 1e-9)).clip(0, 1) * 255).astype(np.uint8)


def _panel(title: str, picture: Pixels) -> Pixels:
    if picture.ndim == 2:
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
    height = round(_WIDTH * picture.shape[0] / picture.shape[1])
    picture = cv2.resize(
        np.ascontiguousarray(picture), (_WIDTH, height), interpolation=cv2.INTER_NEAREST
    )
    framed = np.pad(picture, ((_CAPTION_HEIGHT, 4), (4, 4), (0, 0)), constant_values=_PAPER)
    return cv2.putText(framed, title, (4, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, _INK, 1, cv2.LINE_AA)


def _chart(title: str, values: Tensor, top: float) -> Pixels:
    chart = np.full((_CHART_HEIGHT, _WIDTH, 3), 235, np.uint8)
    step = _WIDTH / len(values)
    for number, value in enumerate(values.tolist()):
        bar_top = _CHART_HEIGHT - max(1, round(value / top * _CHART_HEIGHT))
        chart[bar_top:, int(number * step) : int((number + 0.9) * step) + 1] = _BAR
    return _panel(title, chart)
