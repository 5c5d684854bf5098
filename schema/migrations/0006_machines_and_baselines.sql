-- Two tasks took the default machine, dsp4, to mean their own, and listed their results under the wrong name.
CREATE TEMPORARY TABLE misnamed ON COMMIT DROP AS
SELECT t.sweep_id, t.number AS trial, own.machine
FROM store.trial t
JOIN (VALUES ('distribute', 'avx2'), ('hexagon', 'hexagon')) own (task, machine) ON own.task = t.params ->> 'task'
WHERE t.params ->> 'machine' = 'dsp4';

UPDATE store.trial t
SET params = jsonb_set(t.params, '{machine}', to_jsonb(m.machine)),
    spec = jsonb_set(t.spec, '{params,machine}', to_jsonb(m.machine))
FROM misnamed m
WHERE t.sweep_id = m.sweep_id AND t.number = m.trial;

-- The key of a winner's test holds the machine's name. It follows, so that the test is not requested again.
CREATE FUNCTION pg_temp.test_key(e store.evaluation, machine text) RETURNS text
LANGUAGE sql RETURN encode(sha256(convert_to(
    format('%s %s "" "test" "%s\x00%s" "policy" %s %s 0', e.run_id, e.iteration, e.corpus, machine, e.corpus_hash, e.machine_hash),
    'UTF8')), 'hex');

UPDATE store.evaluation e
SET machine = m.machine,
    request = CASE WHEN e.request = pg_temp.test_key(e, 'dsp4') THEN pg_temp.test_key(e, m.machine) ELSE e.request END
FROM misnamed m JOIN store.run r USING (sweep_id, trial)
WHERE e.run_id = r.id AND e.machine = 'dsp4';

DROP FUNCTION pg_temp.test_key;

-- A vector unit is frozen as its name.
UPDATE store.evaluation SET machine = 'avx2' WHERE machine = 'dsp4' AND machine_hash = encode(sha256('avx2'), 'hex');

ALTER TABLE store.evaluation
    ADD baseline text NOT NULL DEFAULT 'critical-path',
    ADD model text; -- the hash of the weights, for a model that no run has
ALTER TABLE store.evaluation ALTER baseline SET DEFAULT '';

-- A heuristic's evaluation has no run, so its task shows only in its metrics and its inputs.
UPDATE store.evaluation SET baseline = 'no moves'
WHERE metric_names IN (SELECT id FROM store.name_list WHERE 'saving' = ANY (names));
UPDATE store.evaluation SET baseline = 'no distribution'
WHERE machine_hash IN (SELECT hash FROM store.blob WHERE length(data) < 100 AND encode(data, 'escape') ~ '^[a-z0-9,]+$');
UPDATE store.evaluation SET baseline = 'llc'
WHERE corpus_hash IN (SELECT hash FROM store.blob WHERE substring(data FOR 1) = '[');

CREATE OR REPLACE VIEW evaluations AS
SELECT e.id AS evaluation_id, e.run_id, e.iteration, coalesce(i.model, e.model) AS model_sha256,
       e.split, e.corpus, e.machine, e.scheduler, e.samples,
       u.region, u.cycles, u.heuristic_cycles, u.lower_bound, e.baseline
FROM store.evaluation e
JOIN store.name_list n ON n.id = e.region_names
LEFT JOIN store.iteration i USING (run_id, iteration),
unnest(n.names, e.cycles, e.heuristic_cycles, e.lower_bounds) AS u (region, cycles, heuristic_cycles, lower_bound);

COMMENT ON COLUMN evaluations.run_id IS 'The run whose model was evaluated. NULL for a heuristic or a model file.';
COMMENT ON COLUMN evaluations.heuristic_cycles IS 'The length of the baseline''s.';
COMMENT ON COLUMN evaluations.baseline IS 'What heuristic_cycles are of, such as critical-path.';
