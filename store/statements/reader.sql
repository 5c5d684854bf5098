-- name: read_best_evaluation
SELECT e.id, e.iteration, e.corpus, e.machine, n.names, e.cycles, e.heuristic_cycles, e.lower_bounds, e.baseline
FROM store.run r
JOIN store.checkpoint c ON c.run_id = r.id
JOIN store.evaluation e ON e.run_id = r.id AND e.iteration = c.iteration AND e.request IS NULL
JOIN store.name_list n ON n.id = e.region_names
WHERE r.id = $1
ORDER BY e.iteration IS NOT DISTINCT FROM r.best_iteration DESC, e.iteration DESC
LIMIT 1;

-- name: read_curves
-- $1 holds the runs, $2 a metric or '' for all, and $3 about how many points a curve may have from iteration $4 to $5.
WITH chosen AS (
    SELECT id, trial, iteration, count(*) OVER (PARTITION BY trial) AS seeds,
           1 + greatest(least(max(iteration) OVER (), $5) - $4, 0) / $3 AS stride
    FROM store.run WHERE id = ANY ($1)
), logged AS (
    SELECT c.trial, c.seeds, i.iteration, i.metric_names, i.metrics
    FROM chosen c, LATERAL (
        SELECT * FROM store.iteration
        WHERE run_id = c.id AND iteration = ANY (
            array(SELECT generate_series($4, least(c.iteration, $5 + c.stride), c.stride)) || '{1}'::integer[] || c.iteration)
        OFFSET 0 -- keeps the look-up by key
    ) i
    UNION ALL
    SELECT c.trial, c.seeds, e.iteration, e.metric_names, e.metrics
    FROM chosen c, LATERAL (
        SELECT DISTINCT ON (slot) iteration, metric_names, metrics
        FROM store.evaluation,
             LATERAL (SELECT CASE WHEN iteration < $4 THEN -1 WHEN iteration > $5 THEN -2
                                  ELSE (iteration - 1) / c.stride END AS slot) s
        WHERE run_id = c.id AND request IS NULL
        ORDER BY slot, CASE WHEN iteration > $5 THEN iteration ELSE -iteration END
    ) e
), named AS MATERIALIZED (
    SELECT n.id, u.name COLLATE "C" AS name, u.place
    FROM store.name_list n, unnest(n.names) WITH ORDINALITY AS u (name, place)
    WHERE n.id IN (SELECT metric_names FROM logged) AND $2 IN ('', u.name)
)
SELECT n.name, l.trial, l.iteration, avg(l.metrics[n.place]), min(l.metrics[n.place]), max(l.metrics[n.place])
FROM logged l JOIN named n ON n.id = l.metric_names
WHERE abs(l.metrics[n.place]) < 1e150
GROUP BY n.name, l.trial, l.iteration
HAVING count(*) = min(l.seeds)
ORDER BY n.name, l.trial, l.iteration;

-- name: read_evaluation_inputs
SELECT c.data, machine.data, corpus.data
FROM store.evaluation e
JOIN store.checkpoint c USING (run_id, iteration)
JOIN store.blob machine ON machine.hash = e.machine_hash
JOIN store.blob corpus ON corpus.hash = e.corpus_hash
WHERE e.id = $1;

-- name: read_leaderboard
SELECT board, trial, rank, iteration, state, complete, seeds, failed_seeds,
       (mean, ci_low, ci_high), (test_mean, test_ci_low, test_ci_high)
FROM leaderboard
WHERE sweep = $1
ORDER BY board, rank, failed_seeds > 0, trial;

-- name: read_leaderboard_json
SELECT row_to_json(l) FROM (
    SELECT l, row_number() OVER (PARTITION BY board ORDER BY rank, failed_seeds > 0, trial) AS place FROM leaderboard l WHERE sweep = $1
) placed
WHERE place <= $2
ORDER BY (l).board, place;

-- name: read_metric_names
SELECT array(
    SELECT DISTINCT name FROM store.run r, LATERAL (
        SELECT name FROM metrics WHERE run_id = r.id AND iteration = ANY (ARRAY[r.iteration, r.metric_iteration]) OFFSET 0
    ) m
    WHERE r.id = ANY ($1)
    ORDER BY name
);

-- name: read_runs
-- $1 is a run, $2 a sweep and $3 some trials, each NULL for any. $4 asks for failures, newest first.
SELECT v.run_id, v.sweep, v.trial, v.seed, v.params, v.state, v.iteration, v.iterations,
       v.metric, v.best_metric, v.best_iteration, coalesce(v.model_sha256, ''), coalesce(v.error, ''),
       v.seconds, v.version, v.inputs
FROM (SELECT id, trial, seed FROM store.run
      WHERE ($1::bigint IS NULL OR id = $1) AND ($2::bigint IS NULL OR sweep_id = $2)
        AND ($3::integer[] IS NULL OR trial = ANY ($3)) AND (NOT $4 OR error IS NOT NULL)
      ORDER BY CASE WHEN $4 THEN id END DESC, trial, seed OFFSET $5 LIMIT $6) r,
LATERAL (SELECT * FROM runs WHERE run_id = r.id LIMIT 1) v
ORDER BY CASE WHEN $4 THEN r.id END DESC, r.trial, r.seed;

-- name: read_sweeps
-- $1 is NULL for all, with those at work first, or else a name, or '' for the newest. $2 is the first key of a lead.
-- A sweep is at work if a coordinator leads it and hears from a worker. Both lapse when that process is frozen.
WITH leads AS MATERIALIZED (
    SELECT objid::bigint AS scope FROM pg_locks
    WHERE locktype = 'advisory' AND classid::bigint = $2 AND objsubid = 2 AND mode = 'ExclusiveLock' AND granted
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND EXISTS (SELECT FROM workers)
)
SELECT s.id, s.name, s.definition, v.state, v.runs, v.running, v.finished, v.stopped, v.failed,
       v.iterations_done, v.iterations, v.seconds, s.created_at, s.ended_at,
       CASE WHEN v.state IN ('running', 'paused') THEN (
           SELECT coalesce(sum(CASE WHEN state IN ('stopped', 'failed') THEN greatest(iteration, 0) ELSE budget END), 0)
           FROM store.run WHERE sweep_id = s.id) END,
       CASE WHEN v.state = 'running' AND NOT EXISTS (SELECT FROM leads WHERE scope IN (0, s.id)) THEN (
           SELECT coalesce(max(updated_at), s.created_at) FROM store.run WHERE sweep_id = s.id) END
FROM (SELECT *, busy AND $1::text IS NULL AS first FROM store.sweep WHERE name <> '' AND (coalesce($1, '') = '' OR name = $1)
      ORDER BY first DESC, id DESC LIMIT CASE WHEN $1 IS NOT NULL THEN 1 END) s,
LATERAL (SELECT * FROM sweeps WHERE sweep = s.name LIMIT 1) v
ORDER BY s.first DESC, s.id DESC;

-- name: read_workers
SELECT worker, slots, jobs, tools, greatest(extract(epoch FROM now() - seen_at), 0)::double precision
FROM workers
ORDER BY worker;

-- name: read_view_names
SELECT viewname FROM pg_views WHERE schemaname = current_schema() ORDER BY viewname;

-- name: read_outcome
SELECT e.region_names IS NOT NULL OR e.error IS NOT NULL, coalesce(e.error, ''), coalesce(cardinality(e.cycles), 0),
       coalesce((SELECT jsonb_object_agg(name, value) FROM unnest(n.names, e.metrics) AS u (name, value) WHERE abs(value) < 1e150), '{}'),
       e.baseline
FROM store.evaluation e
LEFT JOIN store.name_list n ON n.id = e.metric_names
WHERE e.id = $1;

-- name: read_origin
SELECT t.params, corpus.data, machine.data, s.busy
FROM store.run r
JOIN store.sweep s ON s.id = r.sweep_id
JOIN store.trial t ON t.sweep_id = r.sweep_id AND t.number = r.trial
JOIN store.blob corpus ON corpus.hash = t.spec #>> '{inputs,eval}'
JOIN store.blob machine ON machine.hash = t.spec #>> '{inputs,machine}'
WHERE r.id = $1;
