CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT);

CREATE TABLE cameras (
    name TEXT PRIMARY KEY,
    model TEXT NOT NULL,
    sensitivity REAL NOT NULL,  -- chunks hold scores at sensitivity 1
    notes TEXT NOT NULL,        -- a JSON list
    picture BLOB NOT NULL,      -- JPEG
    zones TEXT NOT NULL         -- JSON
);

-- A file, a folder of frames, or one connection to a live camera.
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY,
    location TEXT NOT NULL UNIQUE,  -- absolute
    source TEXT NOT NULL,           -- as the user gave it
    camera TEXT,                    -- NULL if it could never be opened
    blamed_on TEXT,                 -- then, the camera that its name suggests
    problem TEXT,                   -- why it cannot be opened
    stamp TEXT,                     -- size and time of the file when it was surveyed, or 'replaced'
    clock_s REAL,
    duration_s REAL NOT NULL DEFAULT 0,
    wanted TEXT NOT NULL DEFAULT '[]',  -- the spans that were asked for, as JSON
    position INTEGER NOT NULL DEFAULT 0,
    axis_s REAL NOT NULL DEFAULT 0,     -- where it starts on its camera's timeline
    survey BLOB,
    content_id TEXT,                    -- from its first picture, so that it is known when it moves
    copy INTEGER NOT NULL DEFAULT 0     -- tells apart those that share one
);
CREATE INDEX recordings_by_content ON recordings (content_id);
CREATE INDEX recordings_in_order ON recordings (camera, position);

-- The part of a recording that one unit of work covered. It is written whole or not at all.
CREATE TABLE segments (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    key TEXT NOT NULL,           -- of its footage and model; empty if it must be done again
    is_joined INTEGER NOT NULL,  -- whether the recording carries on from the one before
    reasons TEXT NOT NULL,       -- the detector's cues in order, as JSON
    was_linked INTEGER NOT NULL DEFAULT 0,  -- whether there was any footage just before it
    has_all_tracks INTEGER NOT NULL DEFAULT 0  -- format 1 knew only those of events
);
CREATE INDEX segments_in_order ON segments (recording_id, start_s);

CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    segment_id INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    first_frame INTEGER NOT NULL,
    peak REAL,
    analysed_s REAL NOT NULL,
    active_s REAL NOT NULL,
    trouble_s REAL NOT NULL,
    has_condition INTEGER NOT NULL,
    UNIQUE (segment_id, start_s)
);
-- Apart from their totals, so that an overview of a month reads no samples.
CREATE TABLE samples (
    chunk_id INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    packed BLOB NOT NULL
);

-- The part of a track that lies in one segment.
CREATE TABLE tracks (
    segment_id INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    number INTEGER NOT NULL,  -- as this segment's regions know it
    id INTEGER NOT NULL,      -- the number of its first part
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    has_travelled INTEGER NOT NULL,
    path BLOB NOT NULL,       -- see chunks.py
    rest BLOB,                -- if it ends at rest, what to know it by in later footage
    tiles INTEGER NOT NULL,   -- for these two, see events/traits.py
    traits BLOB NOT NULL,
    PRIMARY KEY (segment_id, number)
) WITHOUT ROWID;
CREATE INDEX tracks_by_id ON tracks (id);
CREATE INDEX tracks_by_number ON tracks (number);
CREATE INDEX tracks_by_place ON tracks (segment_id, start_s, tiles, has_travelled, id, traits);

CREATE TABLE labels (
    track_id INTEGER PRIMARY KEY,
    label TEXT,           -- NULL if the detector was unsure
    named_by TEXT NOT NULL
);
CREATE INDEX labels_by_label ON labels (label);

CREATE TABLE alterations (
    id INTEGER PRIMARY KEY,
    segment_id INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    tiles INTEGER NOT NULL,
    place BLOB NOT NULL,  -- a path of one point
    before BLOB NOT NULL, -- JPEG
    after BLOB NOT NULL
);
CREATE INDEX alterations_by_place ON alterations (segment_id, tiles);

CREATE TABLE gaps (
    segment_id INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    kind TEXT NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL
);
CREATE INDEX gaps_by_segment ON gaps (segment_id);

-- For a watch: the time that each camera's record speaks for, and what of that was not watched.
CREATE TABLE coverage (camera TEXT PRIMARY KEY, start_s REAL NOT NULL, end_s REAL NOT NULL);
CREATE TABLE unwatched (
    camera TEXT NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    cause TEXT NOT NULL,
    PRIMARY KEY (camera, start_s)
) WITHOUT ROWID;

CREATE TABLE events (
    id TEXT PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings,
    camera TEXT NOT NULL,
    kind TEXT NOT NULL,    -- or hidden: marked normal, or no longer raised but not to be lost
    cue TEXT NOT NULL,
    rank REAL NOT NULL,    -- higher comes first
    axis_s REAL NOT NULL,
    is_ongoing INTEGER NOT NULL DEFAULT 0,
    detail TEXT NOT NULL,  -- the whole event, as JSON
    end_axis_s REAL NOT NULL DEFAULT 0,
    track_id TEXT
);
CREATE INDEX events_by_rank ON events (rank);
CREATE INDEX events_by_camera ON events (camera, rank, kind, cue);
CREATE INDEX events_by_time ON events (camera, axis_s, kind, end_axis_s);
CREATE INDEX events_by_track ON events (track_id);
CREATE INDEX events_by_recording ON events (recording_id);
CREATE INDEX events_by_kind ON events (kind, rank);
CREATE INDEX events_by_cue ON events (cue, rank, kind, camera);
CREATE INDEX events_latest ON events (axis_s);

CREATE TABLE verdicts (event_id TEXT PRIMARY KEY, verdict TEXT NOT NULL);

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY,
    event_id TEXT NOT NULL,
    channel TEXT NOT NULL,
    state TEXT NOT NULL,  -- unnamed, waiting, held, sent, or suppressed and why
    attempts INTEGER NOT NULL DEFAULT 0,
    due_s REAL NOT NULL,
    UNIQUE (event_id, channel)
);
CREATE INDEX alerts_waiting ON alerts (channel, state, due_s);
