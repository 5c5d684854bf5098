-- name: begin_backup
-- The lock comes before the snapshot, and keeps out migrations, whose changes no snapshot hides.
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
LOCK store.migration IN ROW SHARE MODE;

-- name: tables
SELECT tablename FROM pg_tables WHERE schemaname = 'store' ORDER BY 1;

-- name: is_vacant
SELECT pg_try_advisory_xact_lock($1, 0)
   AND NOT EXISTS (SELECT FROM store.sweep WHERE name <> '')
   AND NOT EXISTS (SELECT FROM store.evaluation);

-- name: drop_everything
DROP SCHEMA store CASCADE;

-- name: foreign_keys
-- The statements that drop them, and those that make them again.
SELECT string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname), ';'),
       string_agg(format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)), ';')
FROM pg_constraint WHERE connamespace = 'store'::regnamespace AND contype = 'f';

-- name: advance_identities
DO $$
DECLARE
    c record;
BEGIN
    FOR c IN SELECT format('store.%I', table_name) AS relation, column_name AS name
             FROM information_schema.columns WHERE table_schema = 'store' AND is_identity = 'YES'
    LOOP
        EXECUTE format('SELECT setval(%L, max(%I)) FROM %s', pg_get_serial_sequence(c.relation, c.name), c.name, c.relation);
    END LOOP;
END
$$
