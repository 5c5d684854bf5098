-- $1 is a sweep. $2 lists some of its runs, or is NULL for all.

-- name: foreign_runs
SELECT id FROM unnest($2::bigint[]) id EXCEPT SELECT id FROM store.run WHERE sweep_id = $1 ORDER BY 1;

-- name: hold_sweep
UPDATE store.sweep SET paused = paused OR $2, cancelled = cancelled OR $3 WHERE id = $1;

-- name: hold_runs
-- The iteration under way is given up, and the evaluations that are due stay due.
WITH dropped AS (
    DELETE FROM store.job
    WHERE sweep_id = $1 AND ($2::bigint[] IS NULL OR run_id = ANY ($2)) AND evaluation_id IS NULL
), held AS (
    UPDATE store.run SET paused = paused OR $3, cancelled = cancelled OR $4, active = false, round = NULL
    WHERE sweep_id = $1 AND ($2::bigint[] IS NULL OR id = ANY ($2)))
SELECT count(*) FROM store.run
WHERE sweep_id = $1 AND ($2::bigint[] IS NULL OR id = ANY ($2)) AND (state IN ('pending', 'running') OR ($4 AND state = 'paused'));

-- name: drop_requests
WITH dropped AS (
    DELETE FROM store.job
    WHERE sweep_id = $1 AND ($2::bigint[] IS NULL OR run_id = ANY ($2)) AND evaluation_id IS NOT NULL
    RETURNING evaluation_id)
DELETE FROM store.evaluation WHERE id IN (SELECT evaluation_id FROM dropped);

-- name: release_sweep
UPDATE store.sweep SET paused = false, cancelled = false WHERE id = $1;

-- name: release_runs
WITH released AS (
    UPDATE store.run SET paused = false, cancelled = false
    WHERE sweep_id = $1 AND ($2::bigint[] IS NULL OR id = ANY ($2)) AND (paused OR cancelled)
    RETURNING state)
SELECT count(*) FROM released WHERE state = 'pending';

-- name: outdated_runs
SELECT count(*), coalesce(min(numerics), 0) FROM store.run
WHERE sweep_id = $1 AND ($2::bigint[] IS NULL OR id = ANY ($2)) AND numerics <> $3 AND state <> 'finished';

-- name: outdated_work
SELECT id FROM store.run WHERE sweep_id = $1 AND numerics <> $2 AND state IN ('pending', 'running');

-- name: upgrade_runs
-- What a span reported beyond a run's checkpoint will now come out otherwise.
WITH outdated AS (
    SELECT id, iteration FROM store.run
    WHERE sweep_id = $1 AND ($2::bigint[] IS NULL OR id = ANY ($2)) AND numerics <> $3 AND state <> 'finished'
), iterations AS (
    DELETE FROM store.iteration i USING outdated r WHERE i.run_id = r.id AND i.iteration > r.iteration
), evaluations AS (
    DELETE FROM store.evaluation e USING outdated r WHERE e.run_id = r.id AND e.iteration > r.iteration)
UPDATE store.run
SET numerics = $3, upgrades = upgrades || jsonb_build_object(
        'iteration', greatest(iteration, 0), 'what', 'numerics', 'from', numerics, 'to', $3::integer, 'version', $4::text, 'at', now())
WHERE id IN (SELECT id FROM outdated);

-- name: retool_runs
-- Those that have finished too, since they may be extended or evaluated.
UPDATE store.run r
SET upgrades = upgrades || jsonb_build_object(
        'iteration', greatest(iteration, 0), 'what', 'tools', 'from', t.spec -> 'tools', 'to', $2::text, 'version', $3::text, 'at', now())
FROM store.trial t
WHERE r.sweep_id = $1 AND t.sweep_id = $1 AND t.number = r.trial AND t.spec ->> 'tools' <> $2
RETURNING r.id;

-- name: retool_work
WITH requests AS (
    UPDATE store.job SET work = jsonb_set(work, '{spec,tools}', to_jsonb($2::text)) WHERE sweep_id = $1 AND work -> 'spec' ? 'tools')
UPDATE store.trial SET spec = jsonb_set(spec, '{tools}', to_jsonb($2)) WHERE sweep_id = $1 AND spec ? 'tools';

-- name: retry_runs
UPDATE store.run SET error = NULL
WHERE sweep_id = $1 AND ($2::bigint[] IS NULL OR id = ANY ($2)) AND error IS NOT NULL
RETURNING id;

-- name: retry_requests
UPDATE store.evaluation SET error = NULL
WHERE sweep_id = $1 AND ($2::bigint[] IS NULL OR run_id = ANY ($2)) AND error IS NOT NULL
RETURNING id, run_id, iteration, split, corpus_hash, machine_hash, scheduler, samples;

-- name: shortest_run
SELECT coalesce(min(iterations), 0) FROM store.run WHERE sweep_id = $1 AND ($2::bigint[] IS NULL OR id = ANY ($2));

-- name: extend_sweep
-- What was allowed to finish still is. The search decides about the rest.
WITH trials AS (
    UPDATE store.trial SET iterations = $2, budget = CASE WHEN budget = iterations THEN $2 ELSE budget END
    WHERE sweep_id = $1 AND iterations < $2
), runs AS (
    UPDATE store.run SET iterations = $2, budget = CASE WHEN budget = iterations THEN $2 ELSE budget END
    WHERE sweep_id = $1 AND iterations < $2
    RETURNING state)
SELECT count(*) FROM runs WHERE state NOT IN ('stopped', 'failed');

-- name: runs_of_trials
SELECT number, coalesce(r.id, 0) FROM unnest($2::bigint[]) number
LEFT JOIN store.run r ON r.sweep_id = $1 AND r.trial = number;

-- name: extend_runs
WITH runs AS (
    UPDATE store.run SET iterations = $3, budget = $3
    WHERE sweep_id = $1 AND id = ANY ($2) AND iterations <= $3 AND budget < $3
    RETURNING state)
SELECT count(*) FROM runs WHERE state NOT IN ('stopped', 'failed');

-- name: extend_whole_trials
-- Those whose every run has been extended.
UPDATE store.trial t SET iterations = $3, budget = $3, stopped = false
WHERE sweep_id = $1 AND number IN (SELECT trial FROM store.run WHERE id = ANY ($2)) AND iterations <= $3
  AND NOT EXISTS (SELECT FROM store.run r WHERE r.sweep_id = $1 AND r.trial = t.number AND r.budget < $3);

-- name: child_sweeps
SELECT DISTINCT s.name FROM store.run r JOIN store.parent p ON p.run_id = r.id JOIN store.sweep s ON s.id = p.sweep_id
WHERE r.sweep_id = $1 AND s.id <> $1 ORDER BY 1;

-- name: delete_sweep
WITH jobs AS (DELETE FROM store.job WHERE sweep_id = $1),
     lists AS (DELETE FROM store.name_list WHERE id IN (
         SELECT i.metric_names FROM store.run r JOIN store.iteration i ON i.run_id = r.id WHERE r.sweep_id = $1
         UNION
         SELECT unnest(ARRAY[metric_names, region_names]) FROM store.evaluation WHERE sweep_id = $1))
DELETE FROM store.sweep WHERE id = $1;

-- name: delete_ended_jobs
DELETE FROM store.ended_job WHERE sweep_id = $1;
