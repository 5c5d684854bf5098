-- name: best_of_boards
-- The best checkpoint of each board's first trial.
SELECT DISTINCT ON (w.board) w.board, t.params, w.run_id, w.iteration
FROM store.winner w
JOIN store.run r ON r.id = w.run_id
JOIN store.trial t ON t.sweep_id = r.sweep_id AND t.number = r.trial
JOIN store.sweep s ON s.id = r.sweep_id
WHERE w.sweep_id = $1
ORDER BY w.board, CASE WHEN s.maximize THEN -r.best_metric ELSE r.best_metric END, r.seed;

-- name: best_of_run
SELECT id, coalesce(best_iteration, iteration) FROM store.run WHERE id = $1;

-- name: models_by_prefix
-- Every digit of a hash sorts before "g".
SELECT DISTINCT ON (model) run_id, iteration FROM store.checkpoint
WHERE model >= $1::text COLLATE "C" AND model < ($1::text || 'g') COLLATE "C"
ORDER BY model, run_id, iteration LIMIT 2;

-- name: checkpoint
SELECT run_id, iteration, model, data FROM store.checkpoint WHERE run_id = $1 AND iteration = $2;

-- name: hold_checkpoint
-- The lock keeps it from thinning until the transaction ends.
SELECT run_id, iteration, model, data FROM store.checkpoint WHERE run_id = $1 AND iteration = $2 FOR KEY SHARE;

-- name: pin
UPDATE store.checkpoint SET pinned = $3 WHERE run_id = $1 AND iteration = $2 RETURNING true;

-- name: parent
SELECT data FROM store.parent JOIN store.checkpoint USING (run_id, iteration) WHERE sweep_id = $1 AND name = $2;

-- name: add_parent
INSERT INTO store.parent (sweep_id, name, run_id, iteration) VALUES ($1, $2, $3, $4);

-- name: sweep_of_run
SELECT sweep_id FROM store.run WHERE id = $1;

-- name: parent_run
SELECT p.run_id FROM store.parent p JOIN store.sweep s ON s.id = p.sweep_id WHERE s.name = $1 AND p.name = $2;

-- name: training_sets
WITH RECURSIVE ancestor (id) AS (
    SELECT $1::bigint
    UNION
    SELECT parent_run_id FROM lineage JOIN ancestor ON run_id = id
), sets AS (
    SELECT DISTINCT coalesce((t.params ->> 'max_ops')::integer, 0) AS max_ops, input.hash
    FROM ancestor
    JOIN store.run r USING (id)
    JOIN store.trial t ON t.sweep_id = r.sweep_id AND t.number = r.trial,
    jsonb_each_text(t.spec -> 'inputs') AS input (role, hash)
    WHERE role = 'train' OR role LIKE 'train.%')
SELECT max_ops, hash, data FROM sets JOIN store.blob USING (hash);
