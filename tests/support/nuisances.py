"""What makes people switch detectors off, as filters over (grey picture, time) pairs.

Each starts 3 s in, so that the footage before it is clean.
"""

import cv2
import numpy as np

ONSET_S = 3.0


def _bytes(picture):
    return np.clip(picture, 0, 255).astype(np.uint8)


def _blob(shape, x, y, radius):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    distance = np.hypot(columns - x * shape[1], rows - y * shape[0]) / (radius * shape[1])
    return np.exp(-(distance**2)).astype(np.float32)


def _after_onset(change):
    def nuisance(frames):
        random = np.random.default_rng(0)
        for picture, time_s in frames:
            if time_s >= ONSET_S:
                picture = _bytes(change(picture.copy(), time_s - ONSET_S, random))
            yield picture, time_s

    return nuisance


@_after_onset
def exposure_jumps(picture, time_s, random):
    return picture * (1.4, 0.65, 1.0)[int(time_s / 4) % 3]


@_after_onset
def lights_on(picture, time_s, random):
    return picture * (1 + 0.7 * _blob(picture.shape, 0.35, 0.5, 0.3)) + 8


@_after_onset
def headlights(picture, time_s, random):
    beam = _blob(picture.shape, time_s % 5 / 2 - 0.4, 0.65, 0.13)
    return picture * (1 + 0.6 * beam) + 45 * beam


@_after_onset
def cloud_shadows(picture, time_s, random):
    shade = _blob(picture.shape, time_s % 12 / 7 - 0.4, 0.5, 0.3)
    return picture * (1 - 0.45 * np.minimum(1.6 * shade, 1))


@_after_onset
def infrared(picture, time_s, random):
    lamp = 0.55 + 0.5 * _blob(picture.shape, 0.5, 0.6, 0.5)
    return 255 * (picture / 255) ** 0.7 * lamp + random.normal(0, 2, picture.shape)


@_after_onset
def night_noise(picture, time_s, random):
    return picture * 0.6 + random.normal(0, 6, picture.shape)


@_after_onset
def insects(picture, time_s, random):
    height, width = picture.shape
    glow = np.zeros(picture.shape, np.float32)
    for phase in (0.0, 2.0):
        track = [
            (
                int(width * (0.5 + 0.3 * np.sin(2.3 * t + phase) + 0.12 * np.sin(9.1 * t))),
                int(height * (0.5 + 0.3 * np.cos(1.7 * t + phase) + 0.12 * np.sin(11.3 * t))),
            )
            for t in (time_s, time_s + 0.02)
        ]
        cv2.line(glow, *track, 170, max(2, width // 70))
    return picture + cv2.GaussianBlur(glow, (0, 0), width / 250)


@_after_onset
def spider_web(picture, time_s, random):
    height, width = picture.shape
    glow = np.zeros(picture.shape, np.float32)
    sway = 0.02 * np.sin(5 * time_s) + 0.01 * np.sin(13 * time_s)
    for anchor in (0.55, 0.7):
        strand = [(anchor, 0), (anchor + 0.15 + sway, 0.4), (1, 0.7)]
        cv2.polylines(glow, [np.int32(np.array(strand) * (width, height))], False, 90, width // 110)
    return picture + cv2.GaussianBlur(glow, (0, 0), width / 150)


@_after_onset
def rain(picture, time_s, random):
    height, width = picture.shape
    streaks = np.zeros(picture.shape, np.uint8)
    for x, y in random.integers((width, height), size=(120, 2)).tolist():
        cv2.line(streaks, (x, y), (x + width // 120, y + height // 14), 55, 1, cv2.LINE_AA)
    return cv2.add(picture, streaks)


@_after_onset
def snow(picture, time_s, random):
    height, width = picture.shape
    for x, y, fall in np.random.default_rng(1).random((70, 3)):
        centre = (
            int(width * ((x + 0.03 * time_s + 0.01 * np.sin(3 * time_s + 9 * y)) % 1)),
            int(height * ((y + (0.25 + 0.4 * fall) * time_s) % 1)),
        )
        cv2.circle(picture, centre, max(1, width // 300), 235, -1, cv2.LINE_AA)
    return picture


@_after_onset
def swaying_trees(picture, time_s, random):
    height, width = picture.shape
    rows, columns = np.mgrid[:height, :width].astype(np.float32)
    crown = _blob(picture.shape, 0.12, 0.15, 0.13) + _blob(picture.shape, 0.9, 0.12, 0.1)
    sway = width / 110 * crown * np.sin(4 * time_s + rows / height * 9, dtype=np.float32)
    return cv2.remap(
        picture, columns + sway, rows + sway / 3, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )


@_after_onset
def camera_shake(picture, time_s, random):
    height, width = picture.shape
    dx, dy = width / 250 * (np.sin(np.array([7.0, 11.0]) * time_s) + random.normal(0, 0.4, 2))
    shift = np.float32([[1, 0, dx], [0, 1, dy]])
    return cv2.warpAffine(picture, shift, (width, height), borderMode=cv2.BORDER_REPLICATE)


@_after_onset
def key_frame_pulses(picture, time_s, random):
    if time_s % 2 >= 0.1:
        return picture
    return cv2.imdecode(cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 12))[1], 0)


def burned_in_clock(frames):
    for picture, time_s in frames:
        minutes, seconds = divmod(int(time_s) + 595, 60)
        text, size = f"03:{minutes:02}:{seconds:02}", picture.shape[1] / 520
        for colour, weight in ((0, 3), (255, 1)):
            corner = (8, picture.shape[0] // 10)
            picture = cv2.putText(
                picture.copy(), text, corner, 0, size, colour, weight, cv2.LINE_AA
            )
        yield picture, time_s


def repeated_frames(frames):
    """The picture stalls for 0.3 s in every 1.5 s, then catches up."""
    shown = None
    for picture, time_s in frames:
        if time_s % 1.5 < 1.2:
            shown = picture
        yield shown, time_s


def dropped_frames(frames):
    """0.3 s in every 2 s goes missing, and the timestamps close over the hole."""
    frames = list(frames)
    kept = [picture for picture, time_s in frames if time_s % 2 < 1.7]
    return zip(kept, (time_s for _, time_s in frames), strict=False)


ALL = {
    "exposure jumps": exposure_jumps,
    "lights on": lights_on,
    "headlights": headlights,
    "cloud shadows": cloud_shadows,
    "infrared": infrared,
    "night noise": night_noise,
    "insects": insects,
    "spider web": spider_web,
    "rain": rain,
    "snow": snow,
    "swaying trees": swaying_trees,
    "camera shake": camera_shake,
    "key-frame pulses": key_frame_pulses,
    "burned-in clock": burned_in_clock,
    "repeated frames": repeated_frames,
    "dropped frames": dropped_frames,
}


def lamp_shadows(frames, sprites, depth=0.3):
    """Each sprite's, from a lamp in mid-picture. They swing round as their casters pass it."""
    for picture, time_s in frames:
        height, width = picture.shape[:2]
        shade = np.zeros((height, width), np.float32)
        for sprite in (s for s in sprites if s.start_s <= time_s < s.end_s):
            x, y = sprite.position(time_s)
            tip = x + 0.9 * np.clip(x - 0.5, -0.25, 0.25), y + 0.16
            ends = [np.int32(np.array(end) * (width, height)) for end in ((x, y), tip)]
            cv2.line(shade, *ends, depth, height // 25)
        yield (
            _bytes(picture * (1 - cv2.GaussianBlur(shade, (0, 0), width / 200))[..., None]),
            time_s,
        )
