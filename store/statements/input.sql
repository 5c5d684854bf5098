-- name: missing_blobs
-- The lock keeps those that exist from going with another sweep that is being deleted.
SELECT unnest($1::text[]) EXCEPT SELECT * FROM (SELECT hash FROM store.blob WHERE hash = ANY ($1) FOR KEY SHARE) kept ORDER BY 1;

-- name: add_blob
INSERT INTO store.blob (hash, data) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: add_inputs
INSERT INTO store.input (sweep_id, name, hash)
SELECT $1, * FROM unnest($2::text[], $3::text[]) ON CONFLICT DO NOTHING;

-- name: source_hashes
SELECT name, hash FROM store.input WHERE sweep_id = $1 AND name <> '' ORDER BY name;

-- name: sources
SELECT name, data FROM store.input JOIN store.blob USING (hash) WHERE sweep_id = $1 AND name <> '';

-- name: read_blob
SELECT substring(data FROM $2::integer + 1 FOR $3::integer) FROM store.blob WHERE hash = $1
UNION ALL
SELECT substring(data FROM $2::integer + 1 FOR $3::integer) FROM store.checkpoint WHERE hash = $1 COLLATE "C"
LIMIT 1;

-- name: delete_unused_blobs
DELETE FROM store.blob WHERE hash IN (
    SELECT hash FROM store.blob b WHERE NOT EXISTS (SELECT FROM store.input i WHERE i.hash = b.hash) FOR UPDATE SKIP LOCKED);

-- name: count_sources
SELECT count(*) FROM store.input WHERE sweep_id = $1 AND name <> '';
