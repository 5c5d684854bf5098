-- name: read_contenders
-- For the trials in $2: each seed's own evaluation at the iteration in $3, and its best checkpoint's test.
SELECT DISTINCT ON (r.id, e.request IS NULL) r.trial, e.request IS NOT NULL, n.names, e.cycles, e.heuristic_cycles, e.baseline
FROM unnest($2::integer[], $3::integer[]) AS c (trial, iteration)
JOIN store.trial t ON t.sweep_id = (SELECT id FROM store.sweep WHERE name = $1) AND t.number = c.trial
JOIN store.run r ON r.sweep_id = t.sweep_id AND r.trial = t.number AND r.state <> 'failed'
JOIN store.evaluation e ON e.run_id = r.id AND e.iteration IN (c.iteration, r.best_iteration)
JOIN store.name_list n ON n.id = e.region_names
WHERE e.request IS NULL AND e.iteration = c.iteration
   OR e.iteration = r.best_iteration AND e.split = 'test' AND e.scheduler = 'policy' AND e.samples = 0
      AND e.corpus_hash = t.spec #>> '{inputs,test}' AND e.machine_hash = t.spec #>> '{inputs,machine}'
ORDER BY r.id, e.request IS NULL;
