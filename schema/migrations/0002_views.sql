-- Each view reaches its rows through an index on the sweep or the run, so a query for one
-- sweep or run costs the same however many others there are.

-- What a sweep's runs add up to. A sweep at rest keeps a copy, so that a list of sweeps reads no runs.
CREATE VIEW store.tally AS
SELECT s.id AS sweep_id, to_jsonb(r) AS tally
FROM store.sweep s, LATERAL (
    SELECT count(*) AS runs,
           count(*) FILTER (WHERE state = 'pending') AS pending,
           count(*) FILTER (WHERE state = 'running') AS running,
           count(*) FILTER (WHERE state = 'paused') AS paused,
           count(*) FILTER (WHERE state = 'finished') AS finished,
           count(*) FILTER (WHERE state = 'stopped') AS stopped,
           count(*) FILTER (WHERE state = 'failed') AS failed,
           coalesce(sum(greatest(iteration, 0)), 0) AS iterations_done,
           coalesce(sum(CASE WHEN state IN ('stopped', 'failed') THEN greatest(iteration, 0) ELSE iterations END), 0) AS iterations,
           coalesce(sum(seconds), 0) AS seconds
    FROM store.run WHERE sweep_id = s.id
) r;

CREATE VIEW sweeps AS
SELECT s.name AS sweep,
       -- One that a user has halted stays busy until a coordinator comes by, and there may be none.
       CASE WHEN s.busy AND NOT (r.pending + r.running = 0 AND (s.cancelled OR s.paused AND r.paused > 0)) THEN 'running'
            WHEN r.paused > 0 THEN 'paused'
            WHEN r.failed > 0 THEN 'failed'
            WHEN s.cancelled THEN 'stopped'
            ELSE 'finished' END AS state,
       s.metric,
       CASE WHEN s.maximize THEN 'maximize' ELSE 'minimize' END AS goal,
       r.runs, r.pending, r.running, r.paused, r.finished, r.stopped, r.failed,
       r.iterations_done, r.iterations, r.seconds,
       s.created_at, s.ended_at
FROM store.sweep s,
jsonb_to_record(coalesce(s.tally, (SELECT tally FROM store.tally WHERE sweep_id = s.id))) AS r (
    runs bigint, pending bigint, running bigint, paused bigint, finished bigint, stopped bigint, failed bigint,
    iterations_done bigint, iterations bigint, seconds double precision)
WHERE s.name <> '';

CREATE VIEW runs AS
SELECT r.id AS run_id, s.name AS sweep, r.trial, r.seed,
       t.params || jsonb_build_object('iterations', r.iterations) AS params,
       r.state, greatest(r.iteration, 0) AS iteration, r.iterations,
       r.metric, r.best_metric, r.best_iteration, r.model AS model_sha256, r.error, r.seconds,
       t.spec -> 'inputs' AS inputs, r.version, r.numerics, r.upgrades, t.spec ->> 'tools' AS tools,
       r.created_at, r.updated_at
FROM store.run r
JOIN store.sweep s ON s.id = r.sweep_id
LEFT JOIN store.trial t ON t.sweep_id = r.sweep_id AND t.number = r.trial;

CREATE VIEW metrics AS
SELECT m.run_id, m.iteration, u.name, u.value
FROM (SELECT run_id, iteration, metric_names, metrics FROM store.iteration
      UNION ALL
      SELECT run_id, iteration, metric_names, metrics FROM store.evaluation WHERE request IS NULL) m
JOIN store.name_list n ON n.id = m.metric_names,
unnest(n.names, m.metrics) AS u (name, value);

CREATE VIEW models AS
SELECT i.model AS model_sha256, i.run_id, i.iteration,
       c.run_id IS NOT NULL AS available, coalesce(c.pinned, false) AS pinned, i.created_at
FROM store.iteration i
LEFT JOIN store.checkpoint c USING (run_id, iteration);

CREATE VIEW lineage AS
SELECT r.id AS run_id, p.run_id AS parent_run_id, p.iteration AS parent_iteration,
       c.model AS parent_model_sha256
FROM store.run r
JOIN store.trial t ON t.sweep_id = r.sweep_id AND t.number = r.trial
JOIN store.parent p ON p.sweep_id = r.sweep_id AND p.name = t.params ->> 'parent'
JOIN store.checkpoint c ON c.run_id = p.run_id AND c.iteration = p.iteration;

CREATE VIEW evaluations AS
SELECT e.id AS evaluation_id, e.run_id, e.iteration, i.model AS model_sha256,
       e.split, e.corpus, e.machine, e.scheduler, e.samples,
       u.region, u.cycles, u.heuristic_cycles, u.lower_bound
FROM store.evaluation e
JOIN store.name_list n ON n.id = e.region_names
LEFT JOIN store.iteration i USING (run_id, iteration),
unnest(n.names, e.cycles, e.heuristic_cycles, e.lower_bounds) AS u (region, cycles, heuristic_cycles, lower_bound);

CREATE VIEW workers AS
SELECT name AS worker, slots, cardinality(jobs) AS jobs, tools, seen_at
FROM store.worker
WHERE expires_at > now();

CREATE VIEW jobs AS
SELECT j.run_id, nullif(s.name, '') AS sweep, j.kind, j.iteration, j.round, j.shard,
       CASE WHEN w.name IS NULL THEN 'pending' ELSE 'running' END AS state,
       j.failures + (w.name IS NOT NULL)::integer AS attempts, w.name AS worker,
       NULL::double precision AS seconds, j.error, NULL::timestamptz AS ended_at
FROM store.job j
JOIN store.sweep s ON s.id = j.sweep_id
LEFT JOIN (SELECT id, min(name) AS name
           FROM (SELECT unnest(jobs) AS id, name FROM store.worker WHERE expires_at > now()) held
           GROUP BY id) w ON w.id = j.id
UNION ALL
SELECT j.run_id, nullif(s.name, ''), j.kind, j.iteration, j.round, j.shard,
       CASE WHEN j.error IS NULL THEN 'finished' ELSE 'failed' END,
       j.attempts, j.worker, j.seconds, j.error, j.ended_at
FROM store.ended_job j
JOIN store.sweep s ON s.id = j.sweep_id;
