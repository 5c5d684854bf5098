-- name: ready_runs
SELECT id FROM store.run WHERE sweep_id = $1 AND ready ORDER BY id LIMIT $2;

-- name: count_ready
SELECT count(*) FROM (SELECT FROM store.run WHERE sweep_id = $1 AND ready LIMIT $2) ready;

-- name: active_runs
SELECT id FROM store.run WHERE sweep_id = $1 AND active ORDER BY id;

-- name: runs
SELECT r.id, r.sweep_id, r.trial, r.seed, t.spec, r.numerics, coalesce(parent.hash, ''), r.iterations, r.budget,
       r.iteration, coalesce(r.checkpoint, ''), coalesce(r.model, ''), r.round, r.due,
       coalesce(r.metric, 0), coalesce(r.metric_iteration, 0), coalesce(r.best_metric, 0), coalesce(r.best_iteration, 0),
       r.lasting_metric, r.lasting_iteration, r.seconds
FROM store.run r
JOIN store.trial t ON t.sweep_id = r.sweep_id AND t.number = r.trial
LEFT JOIN LATERAL (SELECT c.hash FROM store.parent p JOIN store.checkpoint c USING (run_id, iteration)
                   WHERE p.sweep_id = r.sweep_id AND p.name = t.params ->> 'parent' LIMIT 1) parent ON true
WHERE r.id = ANY ($1)
ORDER BY r.id;

-- name: save_runs
UPDATE store.run r
SET active = u.active, error = nullif(u.error, ''), iteration = u.iteration,
    checkpoint = nullif(u.checkpoint, ''), model = nullif(u.model, ''), round = u.round, due = u.due,
    metric = CASE WHEN u.metric_iteration > 0 THEN u.metric END, metric_iteration = nullif(u.metric_iteration, 0),
    best_metric = CASE WHEN u.best_iteration > 0 THEN u.best_metric END, best_iteration = nullif(u.best_iteration, 0),
    lasting_metric = u.lasting_metric, lasting_iteration = u.lasting_iteration,
    seconds = u.seconds, updated_at = now()
FROM unnest($1::bigint[], $2::boolean[], $3::text[], $4::integer[], $5::text[], $6::text[], $7::json[], $8::jsonb[],
            $9::float8[], $10::integer[], $11::float8[], $12::integer[], $13::float8[], $14::integer[], $15::float8[])
     u (id, active, error, iteration, checkpoint, model, round, due, metric, metric_iteration, best_metric, best_iteration,
        lasting_metric, lasting_iteration, seconds)
WHERE r.id = u.id;

-- name: add_name_list
INSERT INTO store.name_list (id, names) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: add_iterations
INSERT INTO store.iteration (run_id, iteration, model, metric_names, metrics)
SELECT run_id, iteration, model, list, ($7::float8[])[last - size + 1 : last]
FROM unnest($1::bigint[], $2::integer[], $3::text[], $4::integer[], $5::bigint[], $6::integer[])
     u (run_id, iteration, model, size, list, last)
ON CONFLICT DO NOTHING;

-- name: add_checkpoint
INSERT INTO store.checkpoint (run_id, iteration, model, hash, data, pinned) VALUES ($1, $2, $3, $4, $5, $6);

-- name: thin_checkpoints
-- One that is locked is about to be the parent of a sweep.
DELETE FROM store.checkpoint WHERE ctid = ANY (ARRAY(
    SELECT c.ctid FROM store.run r JOIN store.checkpoint c ON c.run_id = r.id
    WHERE r.id = ANY ($1) AND c.iteration < r.iteration AND NOT c.pinned
      AND c.iteration IS DISTINCT FROM r.best_iteration AND c.iteration IS DISTINCT FROM nullif(r.lasting_iteration, 0)
      AND NOT r.due ? c.iteration::text
      AND NOT EXISTS (SELECT FROM store.parent p WHERE p.run_id = c.run_id AND p.iteration = c.iteration OFFSET 0)
      AND NOT EXISTS (SELECT FROM store.evaluation e
                      WHERE e.run_id = c.run_id AND e.iteration = c.iteration AND e.region_names IS NULL OFFSET 0)
    FOR UPDATE OF c SKIP LOCKED));
