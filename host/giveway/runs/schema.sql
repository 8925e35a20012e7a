-- A run file. Cells are numbered in reading order over the world's free cells.
-- The tables for jobs are in jobs/schema.sql.
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS episodes (
    episode INTEGER PRIMARY KEY,
    steps REAL NOT NULL,
    makespan INTEGER NOT NULL,
    reward REAL NOT NULL,
    conflicts INTEGER NOT NULL,
    is_finished INTEGER NOT NULL,
    is_in_order INTEGER NOT NULL,
    decisions INTEGER NOT NULL,
    travelling_decisions INTEGER NOT NULL,
    looks INTEGER NOT NULL,
    entries REAL NOT NULL,
    deliveries INTEGER NOT NULL
);

-- A long run keeps only some: see retention.py. The rowid is an edit's number, from 1.
CREATE TABLE IF NOT EXISTS edits (
    episode INTEGER NOT NULL,
    tick INTEGER NOT NULL,
    robot INTEGER NOT NULL,
    operation TEXT NOT NULL,
    cell INTEGER NOT NULL,
    other INTEGER,
    other_cell INTEGER,
    is_planned INTEGER NOT NULL,
    row_json TEXT,
    test TEXT NOT NULL,
    statistic REAL,
    freedom INTEGER,
    p_value REAL,
    mean REAL,
    expected REAL
);

-- The trajectories of some episodes. `film` is a NumPy .npz archive of two arrays with named fields.
-- `states` is every learner's state at the episode's end, XOR the reference, through zlib.
CREATE TABLE IF NOT EXISTS films (episode INTEGER PRIMARY KEY, film BLOB NOT NULL, states BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS reference (states BLOB NOT NULL);

-- The robots' latest states, and those of the run that this one started from.
CREATE TABLE IF NOT EXISTS learners (robot INTEGER PRIMARY KEY, state BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS inherited (robot INTEGER PRIMARY KEY, state BLOB NOT NULL);

-- Where an unfinished run goes on from: how many edits it had made, and a NumPy .npz archive.
CREATE TABLE IF NOT EXISTS checkpoint (edits INTEGER NOT NULL, archive BLOB NOT NULL);

-- What came into the run from outside, up to the checkpoint: see engine/inputs.py.
CREATE TABLE IF NOT EXISTS inputs (page INTEGER PRIMARY KEY, entries BLOB NOT NULL);
