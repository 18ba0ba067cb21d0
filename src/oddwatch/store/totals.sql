-- Running totals, so that an overview of a month reads neither each event nor each minute.

-- By quarter of an hour on the timeline, since every time zone's day begins on one.
CREATE TABLE event_counts (
    camera TEXT NOT NULL,
    kind TEXT NOT NULL,
    quarter INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (camera, kind, quarter)
) WITHOUT ROWID;
INSERT INTO event_counts
    SELECT camera, kind, CAST(axis_s / 900 AS INTEGER), count(*) FROM events GROUP BY 1, 2, 3;

-- Inserting here adds to a count.
CREATE VIEW event_changes (camera, kind, axis_s, change) AS SELECT 0, 0, 0, 0;
CREATE TRIGGER count_change INSTEAD OF INSERT ON event_changes BEGIN
    INSERT INTO event_counts VALUES (new.camera, new.kind, CAST(new.axis_s / 900 AS INTEGER), new.change)
        ON CONFLICT DO UPDATE SET count = count + new.change;
    DELETE FROM event_counts WHERE count = 0
        AND (camera, kind, quarter) = (new.camera, new.kind, CAST(new.axis_s / 900 AS INTEGER));
END;
CREATE TRIGGER event_added AFTER INSERT ON events BEGIN
    INSERT INTO event_changes VALUES (new.camera, new.kind, new.axis_s, 1);
END;
CREATE TRIGGER event_deleted AFTER DELETE ON events BEGIN
    INSERT INTO event_changes VALUES (old.camera, old.kind, old.axis_s, -1);
END;
CREATE TRIGGER event_moved AFTER UPDATE OF camera, kind, axis_s ON events BEGIN
    INSERT INTO event_changes
        VALUES (old.camera, old.kind, old.axis_s, -1), (new.camera, new.kind, new.axis_s, 1);
END;

-- The chunks that start in each hour of a segment.
CREATE TABLE hours (
    segment_id INTEGER NOT NULL,
    hour INTEGER NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    analysed_s REAL NOT NULL,
    active_s REAL NOT NULL,
    trouble_s REAL NOT NULL,
    PRIMARY KEY (segment_id, hour)
) WITHOUT ROWID;

-- Inserting here sums an hour afresh.
CREATE VIEW stale_hours (segment_id, hour) AS SELECT 0, 0;
CREATE TRIGGER sum_hour INSTEAD OF INSERT ON stale_hours BEGIN
    DELETE FROM hours WHERE segment_id = new.segment_id AND hour = new.hour;
    INSERT INTO hours
        SELECT segment_id, new.hour, min(start_s), max(end_s),
            total(analysed_s), total(active_s), total(trouble_s)
        FROM chunks WHERE segment_id = new.segment_id
            AND start_s >= 3600 * new.hour AND start_s < 3600 * (new.hour + 1)
        GROUP BY segment_id;
END;
INSERT INTO stale_hours SELECT DISTINCT segment_id, CAST((start_s + 3600) / 3600 AS INTEGER) - 1 FROM chunks;
CREATE TRIGGER chunk_added AFTER INSERT ON chunks BEGIN
    INSERT INTO stale_hours VALUES (new.segment_id, CAST((new.start_s + 3600) / 3600 AS INTEGER) - 1);
END;
CREATE TRIGGER chunk_deleted AFTER DELETE ON chunks BEGIN
    INSERT INTO stale_hours VALUES (old.segment_id, CAST((old.start_s + 3600) / 3600 AS INTEGER) - 1);
END;
