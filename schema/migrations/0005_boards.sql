-- The varied parameters that define a sweep's metric, beyond the task, machine and corpus of its evaluations.
ALTER TABLE store.sweep ADD board_by text[] NOT NULL DEFAULT '{}';

WITH groups (metrics, names) AS (VALUES
    ('{speedup,cycles,saving,wins,losses,allocated_cycles,allocated_speedup}'::text[], '{compile_effort}'::text[]),
    ('{reward,episodes,steps,kl,entropy,accuracy,clip_fraction,explained_variance,loss,gradient_norm}',
     '{train,train_machines,builtin_regions,max_ops}'),
    ('{reward,explained_variance,loss,gradient_norm}', '{reward,exact_effort}'),
    ('{entropy,accuracy}', '{actions,direction}'),
    ('{accuracy}', '{algorithm,exact_effort}'),
    ('{clip_fraction}', '{clip}'),
    ('{explained_variance,loss,gradient_norm}', '{shaping,discount,lambda}'),
    ('{loss,gradient_norm}', '{algorithm,clip,entropy_bonus,value_weight}'))
UPDATE store.sweep s SET board_by = ARRAY(
    SELECT p ->> 'name'
    FROM json_array_elements(nullif(s.definition ->> 'parameters', 'null')::json) AS p
    WHERE coalesce(json_array_length(p -> 'values'), 0) <> 1
      AND (p -> 'values' IS NOT NULL OR p ->> 'name' IN ('compile_effort', 'builtin_regions', 'max_ops', 'exact_effort'))
      AND EXISTS (SELECT FROM groups WHERE s.metric = ANY (metrics) AND p ->> 'name' = ANY (names)));

-- A sweep's definition records how far it has been extended.
UPDATE store.sweep s SET definition = (s.definition::jsonb || jsonb_build_object('extended', t.iterations))::json
FROM (SELECT sweep_id, max(iterations) AS iterations FROM store.trial
      WHERE iterations > (params ->> 'iterations')::integer GROUP BY sweep_id) t
WHERE t.sweep_id = s.id;

-- The best of the scores that a longer run would have too. Its iteration is 0 if there is none.
ALTER TABLE store.run
    ADD lasting_metric double precision NOT NULL DEFAULT 0,
    ADD lasting_iteration integer NOT NULL DEFAULT 0;
UPDATE store.run SET lasting_metric = best_metric, lasting_iteration = best_iteration WHERE best_iteration IS NOT NULL;

CREATE OR REPLACE VIEW store.standing AS
SELECT s.id AS sweep_id, x.*
FROM store.sweep s, LATERAL (
    SELECT a.*, min(a.trial) OVER alike AS board,
           CASE WHEN a.mean IS NOT NULL THEN row_number() OVER (
               alike
               ORDER BY a.mean IS NULL, a.complete DESC, a.failed_seeds > 0,
                        CASE WHEN NOT a.complete THEN a.iteration END DESC,
                        CASE WHEN s.maximize THEN -a.mean ELSE a.mean END, a.trial
           ) END AS rank
    FROM (
        SELECT trial, min(common) AS iteration, count(value) AS seeds,
               count(*) FILTER (WHERE failed) AS failed_seeds,
               bool_and(state = 'finished' AND value IS NOT NULL) AS complete,
               CASE WHEN bool_or(state = 'running') THEN 'running'
                    WHEN bool_or(state = 'paused') THEN 'paused'
                    WHEN bool_or(state = 'pending') THEN 'pending'
                    WHEN bool_or(failed) THEN 'failed'
                    WHEN bool_or(state = 'stopped') THEN 'stopped'
                    ELSE 'finished' END AS state,
               avg(value ORDER BY seed) AS mean, -- in order, so that equal results tie exactly
               store.margin(stddev_samp(value), count(value)) AS margin,
               sum(seconds) AS seconds
        FROM (
            SELECT trial, seed, state, failed, common, seconds,
                   CASE WHEN failed OR metric IS NULL THEN NULL
                        WHEN metric_iteration = common THEN metric
                        ELSE (SELECT min(m.value) FROM metrics m
                              WHERE m.run_id = r.id AND m.iteration = r.common AND m.name = s.metric AND abs(m.value) < 1e150)
                   END AS value
            FROM (
                SELECT id, trial, seed, state, seconds, metric, metric_iteration, failed,
                       min(metric_iteration) FILTER (WHERE NOT failed) OVER (PARTITION BY trial) AS common
                FROM store.run, LATERAL (SELECT state = 'failed' OR coalesce(abs(metric) >= 1e150, false) AS failed) f
                WHERE sweep_id = s.id
            ) r
            OFFSET 0 -- computes value once
        ) v
        GROUP BY trial
    ) a
    JOIN store.trial t ON t.sweep_id = s.id AND t.number = a.trial
    WINDOW alike AS (PARTITION BY
        (t.params ->> 'task') COLLATE "C",
        (t.spec #>> '{inputs,machine}') COLLATE "C",
        (t.spec #>> '{inputs,eval}') COLLATE "C",
        CASE WHEN s.board_by <> '{}' THEN ARRAY(SELECT t.params -> name FROM unnest(s.board_by) AS name) END)
) x;

CREATE OR REPLACE VIEW store.winner AS
SELECT w.sweep_id, r.id AS run_id, r.best_iteration AS iteration, w.board
FROM store.standing w
JOIN store.run r ON r.sweep_id = w.sweep_id AND r.trial = w.trial
JOIN store.checkpoint c ON c.run_id = r.id AND c.iteration = r.best_iteration
WHERE w.rank = 1 AND r.state <> 'failed';

COMMENT ON COLUMN leaderboard.board IS 'The same for configurations of a sweep whose scores mean the same: one task, '
    'machine, corpus and definition of the metric. It is the number of their first trial.';
