-- name: has_migrations
-- Not to_regclass: it answers from the session's cache, which waiting for an advisory lock does not refresh.
SELECT EXISTS (SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'store' AND tablename = 'migration');

-- name: applied_migrations
SELECT name FROM store.migration ORDER BY name;

-- name: newest_migration
SELECT max(name) FROM store.migration;

-- name: lift_timeouts
-- A server may have limits that are meant for an application's queries.
SET LOCAL statement_timeout = 0;
SET LOCAL lock_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = 0;

-- name: prepare_migrations
SET LOCAL search_path = public;
CREATE SCHEMA IF NOT EXISTS store;
CREATE TABLE IF NOT EXISTS store.migration (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
LOCK store.migration IN EXCLUSIVE MODE; -- waits for any backup

-- name: record_migration
INSERT INTO store.migration (name) VALUES ($1);
