-- name: LockMigrations :one
-- A lock's name is global to the server, and has at most 64 characters.
SELECT GET_LOCK(SHA2(CONCAT(DATABASE(), '.', 'outbox_migrations'), 256), 86400) = 1 AS locked;

-- name: AppliedMigrations :many
SELECT m.name FROM outbox_migrations m;

-- name: Clock :one
SELECT CAST(UNIX_TIMESTAMP() * 1000000 + MICROSECOND(NOW(6)) AS SIGNED) AS now;

-- name: Session :one
-- From MariaDB 12 on, read_only is a word and not a number.
SELECT VERSION() AS version,
       CAST(CONCAT(@@read_only) NOT IN ('0', 'OFF') AS SIGNED) AS replica,
       CAST(@@auto_increment_increment > 1 AS SIGNED) AS clustered,
       CAST(@@autocommit AS SIGNED) AS autocommits,
       CAST(@@completion_type <> 'NO_CHAIN' AS SIGNED) AS chains,
       CAST(@@character_set_client <> @@character_set_connection AS SIGNED) AS converts,
       CAST(FIND_IN_SET('EMPTY_STRING_IS_NULL', @@sql_mode) AS SIGNED) AS empty_is_null,
       CAST(FIND_IN_SET('ORACLE', @@sql_mode) AS SIGNED) AS oracle,
       CAST(@@sql_select_limit < 1000000 AS SIGNED) AS cuts_results
LIMIT 1;
