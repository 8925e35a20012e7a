-- A run file. Cells are numbered in reading order over the world's free cells.
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);

CREATE TABLE episodes (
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
CREATE TABLE edits (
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
CREATE TABLE films (episode INTEGER PRIMARY KEY, film BLOB NOT NULL, states BLOB NOT NULL);
CREATE TABLE reference (states BLOB NOT NULL);

-- The robots' latest states, and those of the run that this one started from.
CREATE TABLE learners (robot INTEGER PRIMARY KEY, state BLOB NOT NULL);
CREATE TABLE inherited (robot INTEGER PRIMARY KEY, state BLOB NOT NULL);

-- Where an unfinished run goes on from: how many edits it had made, and a NumPy .npz archive.
CREATE TABLE checkpoint (edits INTEGER NOT NULL, archive BLOB NOT NULL);
