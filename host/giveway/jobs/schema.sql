-- The tables of a run file that hold jobs. The columns are the fields of `Job`, in models.py.
CREATE TABLE IF NOT EXISTS jobs (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,
    robot TEXT,
    reason TEXT,
    is_loaded INTEGER NOT NULL,
    for_robot TEXT,
    priority INTEGER NOT NULL,
    posted_s REAL NOT NULL,
    assigned_s REAL,
    picked_s REAL,
    ended_s REAL,
    posted_at REAL,
    updated_at REAL,
    pick_station TEXT,
    pick_x INTEGER,
    pick_y INTEGER,
    drop_station TEXT,
    drop_x INTEGER NOT NULL,
    drop_y INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS open_jobs ON jobs (number) WHERE ended_s IS NULL OR is_loaded;

-- The latest events.
CREATE TABLE IF NOT EXISTS events (number INTEGER PRIMARY KEY, json TEXT NOT NULL);

-- The robots' services and the closed cells, as of the last event. It has one row, or none.
CREATE TABLE IF NOT EXISTS workload (number INTEGER PRIMARY KEY, json TEXT NOT NULL);
