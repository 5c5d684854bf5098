-- A lock on all sweeps is key 0, held alone. A lock on one is key 0, shared, and then its own.

-- name: lock_all
SELECT pg_advisory_xact_lock($1, 0);

-- name: share_all
SELECT pg_advisory_xact_lock_shared($1, 0);

-- name: lock_sweep
SELECT pg_advisory_xact_lock($1, store.lock_key($2));

-- name: lock_busy_sweeps
SELECT id, pg_try_advisory_xact_lock($1, store.lock_key(id)) FROM store.sweep WHERE busy;

-- name: try_lead
SELECT CASE WHEN $2 = 0 THEN pg_try_advisory_lock($1, 0)
            WHEN NOT pg_try_advisory_lock_shared($1, 0) THEN false
            WHEN pg_try_advisory_lock($1, $2) THEN true
            ELSE NOT pg_advisory_unlock_shared($1, 0) END;

-- name: limit_session
-- The server ends the session of a coordinator that is frozen or cut off, which frees its locks.
-- Plans made while the tables were tiny must still use the indexes once they have grown.
SELECT set_config('idle_session_timeout', $1, false), set_config('idle_in_transaction_session_timeout', $1, false),
       set_config('tcp_user_timeout', $1, false), set_config('enable_seqscan', 'off', false),
       set_config('plan_cache_mode', 'force_generic_plan', false), set_config('jit', 'off', false);

-- name: limit_command
-- A command that is suspended must not hold up its sweep for good.
SET LOCAL idle_in_transaction_session_timeout = '2min';

-- name: limit_query
-- A user's query ends when its client dies, and has limited temporary files, where the server and the login allow.
DO $$
BEGIN
    BEGIN
        SET LOCAL client_connection_check_interval = '1s';
    EXCEPTION WHEN invalid_parameter_value THEN
        NULL;
    END;
    IF current_setting('temp_file_limit') = '-1' AND has_parameter_privilege('temp_file_limit', 'SET') THEN
        SET LOCAL temp_file_limit = '256MB';
    END IF;
END
$$;
