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
-- One removal is quicker than a look-up of each parameter that is wanted.
SELECT number, (params - $2::text[])::text FROM store.trial WHERE sweep_id = $1 AND number >= $3;

-- name: read_scores_at
SELECT r.trial, avg(m.value), coalesce(stddev_samp(m.value) / sqrt(count(*)), 0)
FROM store.run r, LATERAL (
    SELECT value FROM metrics WHERE run_id = r.id AND iteration = $4 AND name = $3 AND abs(value) < 1e150 LIMIT 1
) m
WHERE r.sweep_id = $1 AND r.trial = ANY ($2) AND r.state <> 'failed'
GROUP BY r.trial;

-- name: read_provenance
WITH versions AS (
    SELECT DISTINCT version, numerics FROM store.run WHERE sweep_id = $1
), kinds AS (
    SELECT params, spec FROM store.trial
    WHERE sweep_id = $1 AND number IN (
        SELECT min(number) FROM store.trial WHERE sweep_id = $1 GROUP BY spec -> 'inputs', spec -> 'tools')
)
SELECT role, name, hash FROM (
    SELECT 0 AS place, 'slotwise' AS role, version AS name, '' AS hash FROM versions
    UNION SELECT 1, 'numerics', numerics::text, '' FROM versions
    UNION SELECT 2, 'tools', spec ->> 'tools', '' FROM kinds WHERE spec ->> 'tools' <> ''
    UNION SELECT 3, i.key, coalesce(params ->> i.key, ''), i.value FROM kinds, jsonb_each_text(spec -> 'inputs') i
) ingredients
ORDER BY place, role, name, hash;
