"""The tracker's rules.

Each thing is expected where its velocity takes it, and claims the cells that fit its place and
its velocity best. So things that cross keep their identities, and those that go together are one.
"""

import numpy as np

from oddwatch.arrays import Array, Flags, Indices, Packed, Pixels, Table
from oddwatch.features.boxes import covered, grown, joined, meets, read, toward, write
from oddwatch.features.cells import count_of
from oddwatch.features.claims import VELOCITY_SHARE, VELOCITY_SLACK, Claim, claim_cells
from oddwatch.features.foreground import MAX_DWELL_S
from oddwatch.features.planes import SOLID, Plane
from oddwatch.features.thing import MAX_UNSEEN_S, THING, Thing, has_come, is_large
from oddwatch.kernels.kernel import inner, kernel
from oddwatch.kernels.records import Records

_MOVING_SHARE = 0.3  # of its cells
_SETTLED_S = 1.0  # alone for this long, it is no mere part of another
_MERGE_AFTER_S = 1.5
_TRAVEL, _TRAVEL_S, _FAR = 4.0, 0.7, 20.0  # so far in so long, or this far in any time
_REST_AFTER_S = MAX_DWELL_S - 15  # in good time before it becomes background
_PASSING = 3.0
_TONE_EVERY_S = 0.5
_LEFT_WITHIN_S = 2.0  # a thing that stops short may lose its track for this long


@kernel
def follow_things(
    things: Records[Thing],
    together_s: Table,
    places: Table,
    last_number: int,
    packed: Packed,
    behind: Pixels,
    now_s: float,
    elapsed_s: float,
) -> tuple[Records[Thing], Table, Table, int, Pixels]:
    """The first four arguments a frame later, and for each cell 1 + the index of its thing, or 0.

    `together_s` says for how long each thing has touched each older one. `places` has a row of a
    time and a box for wherever a thing that has come lately was. `behind` takes the look of the
    cells that are clear.
    """
    mask, is_empty = _occupied(packed, behind)
    if is_empty and not len(things):
        return things, together_s, places, last_number, mask
    places = _advance(things, places, now_s, elapsed_s)
    _hold_resting(things, now_s)
    owners, claims, touches = claim_cells(packed, mask, things, now_s)
    for at in range(len(things)):
        thing, claim = things[at], claims[at]
        if claim.area > 1 and not thing.is_held:
            _update(thing, claim, things, touches[at], now_s, elapsed_s)
            _rest_if_due(at, things, claim.longest_dwell_s, now_s)
            _take_tone(thing, claim)
    everything, merged_into = np.zeros(len(claims), THING), np.empty(len(claims), np.intp)
    for at in range(len(claims)):
        merged_into[at] = at
        if at < len(things):
            everything[at] = things[at]
        else:
            last_number += 1
            _start(everything[at], last_number, claims[at], places, now_s)
    if not is_empty:
        together_s = _merge(everything, touches, together_s, merged_into, now_s, elapsed_s)
    things, together_s = _survivors(everything, merged_into, together_s, owners, now_s)
    return things, together_s, places, last_number, owners


@inner
def _occupied(packed: Packed, behind: Pixels) -> tuple[Pixels, bool]:
    moving, foreground = packed[Plane.MOVING].flat, packed[Plane.FOREGROUND].flat
    look, mask = packed[Plane.LOOK].flat, np.empty(behind.shape, np.uint8)
    for k in range(mask.size):
        mask.flat[k] = (moving[k] > 0) | (foreground[k] > SOLID)
    for k in range(mask.size):
        was, now = behind.flat[k], np.uint8(look[k])
        behind.flat[k] = was if mask.flat[k] else now
    return mask, not count_of(mask)


@inner
def _advance(things: Records[Thing], places: Table, now_s: float, elapsed_s: float) -> Table:
    """Each thing to where its velocity takes it. Returns `places` brought up to date."""
    lately, count = np.empty((len(places) + len(things), 5)), 0
    for row in places:
        if now_s - row[0] <= _LEFT_WITHIN_S:
            for column in range(5):
                lately[count, column] = row[column]
            count += 1
    for thing in things:
        step, (left, top, right, bottom) = thing.velocity * elapsed_s, read(thing.box)
        write(thing.box, (left + step.real, top + step.imag, right + step.real, bottom + step.imag))
        if has_come(thing):
            row = lately[count]
            row[0], (row[1], row[2], row[3], row[4]) = now_s, read(thing.box)
            count += 1
    return lately[:count]


@inner
def _hold_resting(things: Records[Thing], now_s: float) -> None:
    """Those that still look as they did, or that a passer-by may hide, stay as they are."""
    for at in range(len(things)):
        thing = things[at]
        thing.is_rest_due = False
        thing.is_held = thing.rests and (thing.looks_there or _is_passed(at, things))
        if thing.is_held:
            thing.seen_s, thing.velocity = now_s, 0j


@inner
def _is_passed(at: int, things: Records[Thing]) -> bool:
    around = grown(read(things[at].box), _PASSING)
    for number in range(len(things)):
        other = things[number]
        if (
            number != at
            and other.has_travelled
            and not other.rests
            and meets(around, read(other.box))
        ):
            return True
    return False


@inner
def _update(
    thing: Thing,
    claim: Claim,
    things: Records[Thing],
    touches: Array,
    now_s: float,
    elapsed_s: float,
) -> None:
    is_crowded, is_alone = False, True
    for at in range(len(things)):
        if touches[at]:
            is_crowded = thing.seen_s - thing.first_s > _SETTLED_S / 2
            is_alone &= things[at].area <= thing.area
    if is_crowded and claim.area < 0.2 * thing.area:
        return
    thing.seen_s = now_s
    thing.alone_s += elapsed_s * is_alone
    if not is_alone and now_s - thing.moved_s > 1:  # a passer-by must not carry a bag off
        thing.velocity = 0j
        return
    if claim.moving_area > _MOVING_SHARE * claim.area:
        box, velocity = read(claim.moving_box), _velocity(claim, claim.moving_area)
        thing.moved_s = now_s
        thing.travel += thing.velocity * elapsed_s * is_alone
        thing.has_travelled |= abs(thing.travel) > (_TRAVEL if thing.alone_s > _TRAVEL_S else _FAR)
    else:
        box, velocity = read(claim.box), _velocity(claim, claim.known_area)
    trust = 0.3 if is_crowded else 0.7
    write(thing.box, toward(read(thing.box), box, trust))
    thing.area += trust * (claim.area - thing.area)
    thing.velocity += (0.2 if is_crowded else 0.4) * (velocity - thing.velocity)


@inner
def _velocity(claim: Claim, area: float) -> complex:
    return complex(claim.flow.real / max(area, 1.0), claim.flow.imag / max(area, 1.0))


@inner
def _rest_if_due(at: int, things: Records[Thing], dwell_s: float, now_s: float) -> None:
    thing = things[at]
    if abs(thing.velocity) > VELOCITY_SLACK and thing.moved_s == now_s:
        thing.rests = False
    elif not thing.rests and now_s - thing.moved_s > 5 and dwell_s > _REST_AFTER_S:
        thing.is_rest_due = not _is_passed(at, things)


@inner
def _take_tone(thing: Thing, claim: Claim) -> None:
    if thing.moved_s - thing.toned_s >= _TONE_EVERY_S:
        tone, trust = thing.tone, 1.0 if thing.toned_s == -np.inf else 0.3
        tone.upper += trust * (claim.upper_tone - tone.upper)
        tone.lower += trust * (claim.lower_tone - tone.lower)
        thing.toned_s = thing.moved_s


@inner
def _start(thing: Thing, track: int, claim: Claim, places: Table, now_s: float) -> None:
    write(thing.box, read(claim.box))
    thing.track, thing.velocity, thing.area = track, _velocity(claim, claim.known_area), claim.area
    thing.first_s = thing.seen_s = thing.moved_s = now_s
    thing.toned_s, around = -np.inf, grown(read(thing.box), _PASSING)
    for row in places:
        thing.was_left |= meets(around, (row[1], row[2], row[3], row[4]))


@kernel
def _merge(
    things: Records[Thing],
    touches: Flags,
    before_s: Table,
    merged_into: Indices,
    now_s: float,
    elapsed_s: float,
) -> Table:
    """Points each merged thing in `merged_into` to what took it in. Returns the times together."""
    together_s = np.zeros(before_s.shape)
    for newer in range(len(touches)):
        for first in range(newer):
            older = merged_into[first]
            if not touches[newer, first] or together_s[newer, older]:
                continue
            together_s[newer, older] = before_s[newer, older] + elapsed_s
            is_larger = things[newer].area > 2 * things[older].area
            whole, part = (newer, older) if is_larger else (older, newer)
            if _is_part_of(things[whole], things[part], together_s[newer, older], now_s):
                _join(things[whole], things[part], now_s)
                for at in range(len(touches)):
                    merged_into[at] = whole if merged_into[at] == part else merged_into[at]
                break
    return together_s


@inner
def _is_part_of(whole: Thing, part: Thing, together_s: float, now_s: float) -> bool:
    slack = VELOCITY_SLACK + VELOCITY_SHARE * max(abs(whole.velocity), abs(part.velocity))
    is_alike = abs(whole.velocity - part.velocity) < slack
    if whole.rests or part.rests:
        return False
    if part.alone_s < _SETTLED_S and not part.has_travelled:
        return together_s > 0.15 + part.alone_s / 2 and (is_alike or is_large(whole))
    is_inside = covered(read(whole.box), read(part.box)) > 0.5
    is_moving = now_s - part.moved_s < 1
    return is_alike and is_inside and is_moving and together_s > _MERGE_AFTER_S


@inner
def _join(whole: Thing, part: Thing, now_s: float) -> None:
    write(whole.box, joined(read(whole.box), read(part.box)))
    whole.area, whole.seen_s = whole.area + part.area, now_s
    whole.was_left |= has_come(part)


@kernel
def _survivors(
    things: Records[Thing], merged_into: Indices, together_s: Table, owners: Pixels, now_s: float
) -> tuple[Records[Thing], Table]:
    """Each in the place of the first thing that it took in. `owners` is renumbered to match."""
    kept, count = np.empty(len(things), np.intp), 0
    renumbered = np.zeros(len(things) + 1, np.uint8)
    for at in range(len(things)):
        whole = merged_into[at]
        if not renumbered[whole + 1] and _goes_on(things[whole], owners.shape, now_s):
            kept[count], count = whole, count + 1
            renumbered[whole + 1] = count
        renumbered[at + 1] = renumbered[whole + 1]
    for k in range(owners.size):
        owners.flat[k] = renumbered[owners.flat[k]]
    survivors, kept_s = np.empty(count, THING), np.zeros((count, count))
    for at in range(count):
        survivors[at] = things[kept[at]]
        for other in range(count):
            if max(kept[at], kept[other]) < len(together_s):
                kept_s[at, other] = together_s[kept[at], kept[other]]
    return survivors, kept_s


@inner
def _goes_on(thing: Thing, shape: tuple[int, ...], now_s: float) -> bool:
    if thing.seen_s == now_s:
        return True
    (rows, columns), (left, top, right, bottom) = shape, read(thing.box)
    is_still = abs(thing.velocity) < VELOCITY_SLACK / 2
    is_in_view = 0 < left + right < 2 * columns and 0 < top + bottom < 2 * rows
    patience_s = min(MAX_UNSEEN_S / (1 if is_still else 2), thing.seen_s - thing.first_s + 0.15)
    return is_in_view and now_s - thing.seen_s <= patience_s
