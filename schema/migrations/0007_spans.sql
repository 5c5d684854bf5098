-- A span reports its evaluations as it goes, and one that is computed again must not add them twice.
CREATE UNIQUE INDEX ON store.evaluation (run_id, iteration) WHERE request IS NULL;

-- A coordinator no longer waits for a command's lock.
DROP FUNCTION store.await_lock;

COMMENT ON COLUMN jobs.kind IS 'init, rollout, gradient, update, evaluate, or train for a span of whole iterations.';
COMMENT ON COLUMN jobs.iteration IS 'The iteration being made or evaluated, or the first of a span.';
