-- name: trials
SELECT number, CASE WHEN $2::integer[] IS NULL THEN params END, iterations, budget, stopped,
       EXISTS (SELECT FROM store.run r WHERE r.sweep_id = t.sweep_id AND r.trial = t.number
                                         AND (r.state = 'failed' OR (r.cancelled AND r.state <> 'finished')))
FROM store.trial t
WHERE sweep_id = $1 AND ($2::integer[] IS NULL OR number = ANY ($2))
ORDER BY number;

-- name: trial_scores
-- The metric of each seed, at each rung and budget that all the seeds of a trial have passed.
-- An earlier evaluation may yet fail the run, and the search must not depend on which comes first.
SELECT r.trial, at, array_agg(coalesce(m.value, 'NaN') ORDER BY r.seed)
FROM store.run r
CROSS JOIN LATERAL (SELECT budget FROM store.trial WHERE sweep_id = r.sweep_id AND number = r.trial LIMIT 1) t
CROSS JOIN LATERAL (SELECT DISTINCT at FROM unnest($3::integer[] || t.budget) at WHERE at <= t.budget) stops
LEFT JOIN LATERAL (SELECT value FROM metrics WHERE run_id = r.id AND iteration = at AND name = $4 LIMIT 1) m ON true
WHERE r.sweep_id = $1 AND ($2::integer[] IS NULL OR r.trial = ANY ($2))
GROUP BY r.trial, at
HAVING bool_and(r.iteration >= at AND NOT EXISTS (SELECT FROM jsonb_object_keys(r.due) due WHERE due::integer <= at));

-- name: add_trials
-- A trial is frozen with the tools that its sweep was submitted with, which a user may since have upgraded.
INSERT INTO store.trial (sweep_id, number, params, spec, iterations, budget, stopped)
SELECT $1, number, params,
       CASE WHEN spec ? 'tools' THEN spec || coalesce(
           (SELECT jsonb_build_object('tools', t.spec -> 'tools') FROM store.trial t WHERE t.sweep_id = $1 AND t.spec ? 'tools' LIMIT 1), '{}')
       ELSE spec END,
       iterations, budget, false
FROM unnest($2::integer[], $3::jsonb[], $4::jsonb[], $5::integer[], $6::integer[]) added (number, params, spec, iterations, budget);

-- name: add_runs
WITH added AS (
    INSERT INTO store.run (sweep_id, trial, seed, version, numerics, iterations, budget, stopped, paused, cancelled)
    SELECT s.id, t.number, seed, $4, (t.spec ->> 'numerics')::integer, t.iterations, t.budget, t.stopped, s.paused, s.cancelled
    FROM store.sweep s JOIN store.trial t ON t.sweep_id = s.id, unnest($3::bigint[]) WITH ORDINALITY seeds (seed, position)
    WHERE s.id = $1 AND t.number >= $2
      AND NOT EXISTS (SELECT FROM store.run r WHERE r.sweep_id = s.id AND r.trial = t.number AND r.seed = seeds.seed)
    ORDER BY t.number, position
    RETURNING 1)
SELECT count(*) FROM added;

-- name: fail_trial
UPDATE store.run SET error = $3 WHERE sweep_id = $1 AND trial = $2;

-- name: change_trials
-- A run that was extended by itself may be ahead of its trial.
WITH changed AS (
    UPDATE store.trial t SET iterations = c.iterations, budget = c.budget, stopped = c.stopped
    FROM unnest($2::integer[], $3::integer[], $4::integer[], $5::boolean[]) c (number, iterations, budget, stopped)
    WHERE t.sweep_id = $1 AND t.number = c.number
    RETURNING c.*)
UPDATE store.run r
SET iterations = greatest(r.iterations, c.iterations), budget = greatest(r.budget, c.budget), stopped = c.stopped
FROM changed c WHERE r.sweep_id = $1 AND r.trial = c.number;
