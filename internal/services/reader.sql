-- Makes the select-only role, and lets it read what it cannot yet. It writes nothing once all is in place.
DO $$
DECLARE
    reader   text := current_setting('slotwise.reader');
    password text := nullif(current_setting('slotwise.password'), '');
    setting  record;
    relation record;
    maker    regprocedure;
BEGIN
    -- Concurrent grants on one relation fail rather than wait.
    PERFORM pg_advisory_xact_lock(hashtext(reader));
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = reader) THEN
        EXECUTE format('CREATE ROLE %I LOGIN PASSWORD %L', reader, password);
    ELSIF current_setting('slotwise.reset')::boolean AND password IS NOT NULL THEN
        EXECUTE format('ALTER ROLE %I PASSWORD %L', reader, password);
    END IF;
    -- The role's defaults, unless someone has chosen others. Only a superuser may limit temporary files.
    FOR setting IN
        SELECT * FROM (VALUES ('default_transaction_read_only', 'on'),
                              ('client_connection_check_interval', '1s'),
                              ('temp_file_limit', '256MB')) AS defaults (name, value)
        WHERE NOT EXISTS (SELECT FROM pg_roles, unnest(rolconfig) AS chosen
                          WHERE rolname = reader AND split_part(chosen, '=', 1) = name)
    LOOP
        BEGIN
            EXECUTE format('ALTER ROLE %I SET %I = %L', reader, setting.name, setting.value);
        EXCEPTION WHEN insufficient_privilege OR invalid_parameter_value OR read_only_sql_transaction THEN
            NULL;
        END;
    END LOOP;
    FOR relation IN
        SELECT c.oid::regclass AS name, c.relnamespace::regnamespace AS schema
        FROM pg_class c
        WHERE c.relkind IN ('r', 'p', 'v', 'm') AND c.relpersistence <> 't'
          AND c.oid >= 16384 -- the first that is not the system's
          AND pg_has_role(c.relowner, 'USAGE')
          AND NOT has_table_privilege(reader, c.oid, 'SELECT')
    LOOP
        EXECUTE format('GRANT SELECT ON %s TO %I', relation.name, reader);
        IF NOT has_schema_privilege(reader, relation.schema, 'USAGE') THEN
            EXECUTE format('GRANT USAGE ON SCHEMA %s TO %I', relation.schema, reader);
        END IF;
    END LOOP;
    -- Any role may make large objects, and only a superuser can change that. Where some exist, another program relies on it.
    FOR maker IN
        SELECT oid FROM pg_proc
        WHERE proname IN ('lo_creat', 'lo_create', 'lo_from_bytea') AND pronamespace = 'pg_catalog'::regnamespace
          AND pg_has_role(proowner, 'USAGE') AND has_function_privilege(reader, oid, 'EXECUTE')
          AND NOT EXISTS (SELECT FROM pg_largeobject_metadata)
    LOOP
        EXECUTE format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', maker);
    END LOOP;
END
$$
