-- name: add_evaluation
INSERT INTO store.evaluation (sweep_id, run_id, iteration, split, corpus, corpus_hash, machine, machine_hash, scheduler, samples,
                              metric_names, metrics, region_names, cycles, heuristic_cycles, lower_bounds, baseline)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
ON CONFLICT (run_id, iteration) WHERE request IS NULL DO NOTHING;

-- name: complete_evaluation
UPDATE store.evaluation
SET metric_names = $2, metrics = $3, region_names = $4, cycles = $5, heuristic_cycles = $6, lower_bounds = $7, baseline = $8
WHERE id = $1;

-- name: fail_evaluation
UPDATE store.evaluation SET error = $2 WHERE id = $1;

-- name: forget_failed_request
DELETE FROM store.evaluation WHERE sweep_id = $1 AND request = $2 AND error IS NOT NULL;

-- name: request_evaluation
WITH added AS (
    INSERT INTO store.evaluation (sweep_id, request, run_id, iteration, split, corpus, corpus_hash, machine, machine_hash, scheduler, samples, model)
    VALUES ($1, $2, nullif($3::bigint, 0), CASE WHEN $3 <> 0 THEN $4::integer END, $5, $6, $7, $8, $9, $10, $11, nullif($12, ''))
    ON CONFLICT (sweep_id, request) WHERE request IS NOT NULL DO NOTHING
    RETURNING id)
SELECT id, true FROM added
UNION ALL
SELECT id, false FROM store.evaluation WHERE sweep_id = $1 AND request = $2;

-- name: queue_evaluation
INSERT INTO store.job (id, sweep_id, run_id, evaluation_id, kind, iteration, round, shard, work)
VALUES ($1, $2, nullif($3::bigint, 0), $4, 'evaluate', $5, 0, 0, $6);

-- name: evaluated_checkpoint
SELECT r.seed, t.spec, c.hash
FROM store.checkpoint c
JOIN store.run r ON r.id = c.run_id
JOIN store.trial t ON t.sweep_id = r.sweep_id AND t.number = r.trial
WHERE c.run_id = $1 AND c.iteration = $2;

-- name: is_complete
SELECT NOT EXISTS (SELECT FROM store.run WHERE sweep_id = $1 AND state IN ('pending', 'running', 'paused'))
       AND EXISTS (SELECT FROM store.trial WHERE sweep_id = $1 AND spec -> 'inputs' ? 'test');

-- name: tests_of_winners
SELECT w.run_id, w.iteration, t.params ->> 'test', t.spec -> 'inputs' ->> 'test', t.params ->> 'machine', t.spec -> 'inputs' ->> 'machine'
FROM store.winner w
JOIN store.run r ON r.id = w.run_id
JOIN store.trial t ON t.sweep_id = r.sweep_id AND t.number = r.trial
WHERE w.sweep_id = $1 AND t.spec -> 'inputs' ? 'test'
ORDER BY w.run_id;
