-- name: jobs
SELECT id, sweep_id, coalesce(run_id, 0), coalesce(evaluation_id, 0), kind, iteration, round, shard, failures, work
FROM store.job WHERE sweep_id = $1 ORDER BY created_at, id;

-- name: add_jobs
INSERT INTO store.job (id, sweep_id, run_id, kind, iteration, round, shard)
SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[], $5::integer[], $6::integer[], $7::integer[]);

-- name: count_failure
UPDATE store.job SET failures = $2, error = $3 WHERE id = $1;

-- name: end_jobs
WITH ended AS (DELETE FROM store.job WHERE id = ANY ($1) RETURNING *)
INSERT INTO store.ended_job (sweep_id, run_id, kind, iteration, round, shard, attempts, worker, seconds, error)
SELECT sweep_id, run_id, kind, iteration, round, shard, failures + 1, u.worker, u.seconds, nullif(u.error, '')
FROM unnest($1::bigint[], $2::text[], $3::float8[], $4::text[]) u (id, worker, seconds, error) JOIN ended USING (id);

-- name: drop_jobs
DELETE FROM store.job WHERE id = ANY ($1);

-- name: prune_jobs
-- It leaves the work to the next turn rather than wait for another who deletes from the table.
DELETE FROM store.ended_job
WHERE number <= (SELECT max(number) FROM store.ended_job) - $1 AND (SELECT pg_try_advisory_xact_lock($2, 0));

-- name: save_worker
INSERT INTO store.worker (id, name, slots, tools, jobs, seen_at, expires_at)
VALUES ($1, $2, $3, coalesce($4::text[], '{}'), coalesce($5::bigint[], '{}'), now(), now() + $6::interval)
ON CONFLICT (id) DO UPDATE SET jobs = excluded.jobs, seen_at = excluded.seen_at, expires_at = excluded.expires_at;

-- name: prune_workers
-- Coordinators of different sweeps share the table, and must not wait for each other.
DELETE FROM store.worker WHERE id IN (SELECT id FROM store.worker WHERE expires_at <= now() FOR UPDATE SKIP LOCKED);
