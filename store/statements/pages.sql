-- name: read_leaders
SELECT s.id, w.trial, (w.mean, w.mean - w.margin, w.mean + w.margin), t.params ->> 'machine', w.boards
FROM unnest($1::bigint[]) AS s (id), LATERAL (
    SELECT trial, mean, margin, count(*) OVER () AS boards
    FROM store.standing WHERE sweep_id = s.id AND rank = 1 ORDER BY board LIMIT 1
) w, LATERAL (SELECT params FROM store.trial WHERE sweep_id = s.id AND number = w.trial LIMIT 1) t;

-- name: read_run_list
SELECT id, trial, seed, state, greatest(iteration, 0), iterations, metric, best_metric, seconds,
       coalesce(model, ''), coalesce(error, '')
FROM store.run WHERE sweep_id = $1
ORDER BY trial, seed;

-- name: read_trial_settings
SELECT number, (SELECT coalesce(jsonb_object_agg(name, params -> name), '{}') FROM unnest($2::text[]) AS name)
FROM store.trial WHERE sweep_id = $1;

-- name: read_scores_at
SELECT r.trial, avg(m.value), coalesce(stddev_samp(m.value) / sqrt(count(*)), 0)
FROM store.run r, LATERAL (
    SELECT value FROM metrics WHERE run_id = r.id AND iteration = $4 AND name = $3 AND abs(value) < 1e150 LIMIT 1
) m
WHERE r.sweep_id = $1 AND r.trial = ANY ($2) AND r.state <> 'failed'
GROUP BY r.trial;

-- name: read_provenance
SELECT DISTINCT 0 AS place, 'slotwise', version, '' FROM store.run WHERE sweep_id = $1
UNION ALL
SELECT DISTINCT 1, 'numerics', numerics::text, '' FROM store.run WHERE sweep_id = $1
UNION ALL
SELECT DISTINCT 2, 'tools', spec ->> 'tools', '' FROM store.trial WHERE sweep_id = $1 AND spec ->> 'tools' <> ''
UNION ALL
SELECT DISTINCT 3, i.key, coalesce(t.params ->> i.key, ''), i.value
FROM store.trial t, jsonb_each_text(t.spec -> 'inputs') i WHERE t.sweep_id = $1
ORDER BY 1, 2, 3, 4;
