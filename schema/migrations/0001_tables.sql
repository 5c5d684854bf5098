-- Tables live in the schema "store" and may change with any release. Users query the views.
CREATE SCHEMA IF NOT EXISTS store;

-- The inputs of runs, by content. Uncompressed, so that a slice can be read without the rest.
CREATE TABLE store.blob (
    hash text PRIMARY KEY,
    data bytea NOT NULL
);
ALTER TABLE store.blob ALTER data SET STORAGE EXTERNAL;

-- The names of an array row's elements, metrics or regions, stored once a sweep. The id is a hash of both.
CREATE TABLE store.name_list (
    id    bigint PRIMARY KEY,
    names text[] NOT NULL
);

CREATE TABLE store.sweep (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text NOT NULL UNIQUE,
    definition json NOT NULL, -- schema.Sweep
    metric     text NOT NULL,
    maximize   boolean NOT NULL,
    paused     boolean NOT NULL DEFAULT false,
    cancelled  boolean NOT NULL DEFAULT false,
    changed    boolean NOT NULL DEFAULT false, -- by a command, since a coordinator last read it
    busy       boolean NOT NULL DEFAULT false, -- a coordinator has work to do for it
    created_at timestamptz NOT NULL DEFAULT now(),
    ended_at   timestamptz,
    tally      jsonb -- from store.tally, while it is not busy
);
CREATE INDEX ON store.sweep (id) WHERE busy;

-- Sweep 1 has no name and no runs. It holds the evaluations of heuristics.
INSERT INTO store.sweep (name, definition, metric, maximize) VALUES ('', '{}', '', true);

-- The blobs that a sweep keeps alive. Those with a name are the files and built-ins that
-- were read at submission, from which later trials are frozen.
CREATE TABLE store.input (
    sweep_id bigint NOT NULL REFERENCES store.sweep ON DELETE CASCADE,
    name     text NOT NULL,
    hash     text NOT NULL REFERENCES store.blob,
    PRIMARY KEY (sweep_id, name, hash)
);
CREATE INDEX ON store.input (hash);

-- A trial is one configuration. It has a run for each seed.
CREATE TABLE store.trial (
    sweep_id   bigint NOT NULL REFERENCES store.sweep ON DELETE CASCADE,
    number     integer NOT NULL, -- from 0, in the order suggested
    params     jsonb NOT NULL,   -- schema.Params, as suggested
    spec       jsonb NOT NULL,   -- schema.Spec
    iterations integer NOT NULL, -- the finish line
    budget     integer NOT NULL, -- the iterations granted so far
    stopped    boolean NOT NULL, -- early, by the search
    PRIMARY KEY (sweep_id, number)
);

CREATE TABLE store.run (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sweep_id bigint NOT NULL,
    trial    integer NOT NULL,
    seed     bigint NOT NULL,
    version  text NOT NULL,    -- of the program that made the run
    numerics integer NOT NULL, -- the spec's, until a user upgrades the run
    upgrades jsonb NOT NULL DEFAULT '[]',

    -- Copies of the trial's, so that the state can be computed from this row alone.
    iterations integer NOT NULL,
    budget     integer NOT NULL,
    stopped    boolean NOT NULL,

    active    boolean NOT NULL DEFAULT false, -- it has jobs
    paused    boolean NOT NULL DEFAULT false,
    cancelled boolean NOT NULL DEFAULT false,
    error     text,

    iteration  integer NOT NULL DEFAULT -1, -- of the latest checkpoint; -1 before there is one
    checkpoint text,
    model      text,
    round      json,                        -- store.Round: how far the next iteration has come
    due        jsonb NOT NULL DEFAULT '{}', -- the checkpoints that await evaluation, by iteration

    metric           double precision, -- the sweep's metric: the latest, then the best
    metric_iteration integer,
    best_metric      double precision,
    best_iteration   integer,
    seconds          double precision NOT NULL DEFAULT 0, -- of compute
    created_at       timestamptz NOT NULL DEFAULT now(),
    updated_at       timestamptz NOT NULL DEFAULT now(),

    ready boolean NOT NULL GENERATED ALWAYS AS (
        NOT (active OR paused OR cancelled) AND error IS NULL AND (iteration < budget OR due <> '{}')
    ) STORED,
    state text NOT NULL GENERATED ALWAYS AS (CASE
        WHEN error IS NOT NULL THEN 'failed'
        WHEN active THEN 'running'
        WHEN iteration >= iterations AND due = '{}' THEN 'finished'
        WHEN cancelled OR (stopped AND iteration >= budget AND due = '{}') THEN 'stopped'
        WHEN paused THEN 'paused'
        ELSE 'pending'
    END) STORED,

    UNIQUE (sweep_id, trial, seed),
    FOREIGN KEY (sweep_id, trial) REFERENCES store.trial ON DELETE CASCADE
) WITH (fillfactor = 70, toast_tuple_target = 8160);
CREATE INDEX ON store.run (sweep_id, id) WHERE ready;
CREATE INDEX ON store.run (sweep_id) WHERE active;

-- One row for each iteration of a run, with its training metrics. Iteration 0 has none.
CREATE TABLE store.iteration (
    run_id       bigint NOT NULL REFERENCES store.run ON DELETE CASCADE,
    metric_names bigint NOT NULL, -- store.name_list
    created_at   timestamptz NOT NULL DEFAULT now(),
    iteration    integer NOT NULL,
    model        text NOT NULL,
    metrics      double precision[] NOT NULL,
    PRIMARY KEY (run_id, iteration)
);

-- The checkpoints that have not been thinned.
CREATE TABLE store.checkpoint (
    run_id    bigint NOT NULL REFERENCES store.run ON DELETE CASCADE,
    iteration integer NOT NULL,
    pinned    boolean NOT NULL DEFAULT false,
    model     text COLLATE "C" NOT NULL,
    hash      text COLLATE "C" NOT NULL,
    data      bytea NOT NULL,
    PRIMARY KEY (run_id, iteration)
) WITH (toast.autovacuum_vacuum_cost_delay = 0); -- a throttled vacuum would fall behind the thinning for good
ALTER TABLE store.checkpoint ALTER data SET STORAGE EXTERNAL;
CREATE INDEX ON store.checkpoint (hash);
CREATE INDEX ON store.checkpoint (model);

-- What each value of a sweep's "parent" parameter meant at submission.
CREATE TABLE store.parent (
    sweep_id  bigint NOT NULL REFERENCES store.sweep ON DELETE CASCADE,
    name      text NOT NULL,
    run_id    bigint NOT NULL,
    iteration integer NOT NULL,
    PRIMARY KEY (sweep_id, name),
    FOREIGN KEY (run_id, iteration) REFERENCES store.checkpoint DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX ON store.parent (run_id, iteration);

-- One row for each evaluation. One that was requested has its row from then on, and
-- results or an error later. A run's own, which feed its metrics, arrive complete.
CREATE TABLE store.evaluation (
    id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sweep_id         bigint NOT NULL REFERENCES store.sweep ON DELETE CASCADE,
    run_id           bigint REFERENCES store.run ON DELETE CASCADE, -- NULL for a heuristic
    iteration        integer,
    request          text, -- a hash of what was requested; NULL for a run's own
    split            text NOT NULL,
    corpus           text NOT NULL,
    corpus_hash      text NOT NULL,
    machine          text NOT NULL,
    machine_hash     text NOT NULL,
    scheduler        text NOT NULL,
    samples          integer NOT NULL,
    error            text,
    metric_names     bigint, -- store.name_list
    metrics          double precision[],
    region_names     bigint, -- store.name_list; NULL until there are results
    cycles           double precision[],
    heuristic_cycles double precision[],
    lower_bounds     double precision[]
) WITH (toast_tuple_target = 512);
CREATE INDEX ON store.evaluation (run_id, iteration);
CREATE INDEX ON store.evaluation (sweep_id);
CREATE UNIQUE INDEX ON store.evaluation (sweep_id, request) WHERE request IS NOT NULL;

-- The jobs that await a result. Ids start from a random number, so that a result left in
-- NATS cannot be taken for another job's after the database is restored from a backup.
CREATE TABLE store.job (
    id            bigint PRIMARY KEY,
    sweep_id      bigint NOT NULL,
    run_id        bigint,
    evaluation_id bigint, -- of a requested evaluation
    created_at    timestamptz NOT NULL DEFAULT now(),
    iteration     integer NOT NULL,
    round         integer NOT NULL,
    shard         integer NOT NULL,
    failures      integer NOT NULL DEFAULT 0,
    kind          text NOT NULL,
    error         text,
    work          jsonb -- schema.Work of a requested evaluation; the others' follows from their run
) WITH (autovacuum_vacuum_cost_delay = 0);

-- The latest jobs that have ended.
CREATE TABLE store.ended_job (
    number    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sweep_id  bigint NOT NULL,
    run_id    bigint,
    ended_at  timestamptz NOT NULL DEFAULT now(),
    seconds   double precision NOT NULL,
    iteration integer NOT NULL,
    round     integer NOT NULL,
    shard     integer NOT NULL,
    attempts  integer NOT NULL,
    kind      text NOT NULL,
    worker    text NOT NULL,
    error     text
);

CREATE TABLE store.worker (
    id         text PRIMARY KEY,
    name       text NOT NULL,
    slots      integer NOT NULL,
    tools      text[] NOT NULL,
    jobs       bigint[] NOT NULL, -- those it held when last seen
    seen_at    timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
);

-- The second key of a sweep's advisory lock. A coordinator locks every busy sweep at once, and a
-- server with the default settings has room for about 6,400 locks, so sweeps far apart share a key.
CREATE FUNCTION store.lock_key(sweep_id bigint) RETURNS integer
LANGUAGE sql IMMUTABLE RETURN 1 + sweep_id % 4096;

-- Queues for an advisory lock of the transaction, and says whether it came within a second.
CREATE FUNCTION store.await_lock(kind integer, key integer) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '1s' AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(kind, key);
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END
$$;
