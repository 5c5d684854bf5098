-- name: create_sweep
INSERT INTO store.sweep (name, definition, metric, maximize)
SELECT $1, $2, $3, $4 WHERE NOT EXISTS (SELECT FROM store.sweep WHERE name = $1)
ON CONFLICT (name) DO NOTHING;

-- name: redefine_sweep
UPDATE store.sweep SET definition = $2, board_by = $3 WHERE id = $1;

-- name: sweep_named
SELECT id, name, definition, paused, cancelled, busy FROM store.sweep WHERE name = $1 AND name <> '';

-- name: sweep_numbered
SELECT id, name, definition, paused, cancelled, busy FROM store.sweep WHERE id = $1;

-- name: sweep_names
SELECT name FROM store.sweep WHERE name <> '' ORDER BY id DESC LIMIT 100;

-- name: busy_sweeps
SELECT id, changed FROM store.sweep WHERE busy AND $1::bigint IN (0, id);

-- name: mark_changed
UPDATE store.sweep SET changed = true, busy = true, ended_at = NULL, tally = NULL WHERE id = $1;

-- name: mark_read
UPDATE store.sweep SET changed = false WHERE id = $1;

-- name: mark_idle
-- Not now(), which is when the transaction began: up to a second ago.
UPDATE store.sweep SET busy = false, ended_at = clock_timestamp(), tally = (SELECT tally FROM store.tally WHERE sweep_id = $1) WHERE id = $1;

-- name: progress
SELECT sweep, state, runs, pending, running, paused, finished, stopped, failed, iterations_done, iterations, seconds
FROM sweeps WHERE sweep = $1;

-- name: all_progress
SELECT sweep, state, runs, pending, running, paused, finished, stopped, failed, iterations_done, iterations, seconds
FROM sweeps ORDER BY created_at;

-- name: failures
SELECT id, seed, error FROM store.run WHERE sweep_id = $1 AND error IS NOT NULL
UNION ALL
SELECT r.id, r.seed, format('evaluating %s on %s: %s', e.corpus, e.machine, e.error)
FROM store.evaluation e JOIN store.run r ON r.id = e.run_id
WHERE e.sweep_id = $1 AND e.split = 'test' AND e.error IS NOT NULL
ORDER BY 1;

-- name: needed_tools
SELECT DISTINCT tools FROM (
    SELECT coalesce(j.work -> 'spec', t.spec) ->> 'tools' AS tools
    FROM store.job j
    LEFT JOIN store.run r ON r.id = j.run_id
    LEFT JOIN store.trial t ON t.sweep_id = r.sweep_id AND t.number = r.trial
    WHERE j.kind = 'evaluate') needed
WHERE tools <> '' AND NOT EXISTS (SELECT FROM workers w WHERE needed.tools = ANY (w.tools));

-- name: run_statuses
SELECT run_id, trial, seed, state, iteration, iterations, metric, coalesce(model_sha256, ''), coalesce(error, '')
FROM runs WHERE sweep = $1
ORDER BY array_position('{failed,running,paused,pending}', state), run_id
LIMIT nullif($2::integer, 0);
