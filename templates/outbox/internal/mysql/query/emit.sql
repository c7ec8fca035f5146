-- name: AppendFirstEvent :exec
-- The values come before the position, so the gate is held when that is drawn.
INSERT INTO outbox_events (key_hash, size, routes, id, type, aggregate, event_key, headers, payload, created_at)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, (
    SELECT UNIX_TIMESTAMP() * 1000000 + MICROSECOND(NOW(6)) FROM outbox_gates g
    WHERE g.gate = COALESCE(CAST(sqlc.narg(gate) AS SIGNED), UNIX_TIMESTAMP(NOW(1)) DIV 0.1 % 250) LOCK IN SHARE MODE));

-- name: AppendEvent :execrows
INSERT INTO outbox_events (key_hash, size, routes, id, type, aggregate, event_key, headers, payload, created_at)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, UNIX_TIMESTAMP() * 1000000 + MICROSECOND(NOW(6)));

-- name: PresentGate :one
SELECT CAST(UNIX_TIMESTAMP(NOW(1)) DIV 0.1 % 250 AS SIGNED) AS gate;
