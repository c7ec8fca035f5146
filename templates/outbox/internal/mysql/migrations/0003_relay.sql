-- The time of the newest event pruned. Whoever prunes locks that row first.
CREATE TABLE IF NOT EXISTS outbox_marks (
    name varbinary(16) NOT NULL PRIMARY KEY,
    mark bigint NOT NULL
) ENGINE = InnoDB;

INSERT IGNORE INTO outbox_marks (name, mark) VALUES ('pruned', 0);

-- The relays that are alive, so that they can share the lanes out evenly.
CREATE TABLE IF NOT EXISTS outbox_relays (
    destination varbinary(64) NOT NULL,
    relay       varbinary(2048) NOT NULL,
    alive_until bigint NOT NULL,
    outage      mediumblob NOT NULL, -- why the relay counts the destination as down
    stream      mediumblob NOT NULL, -- the state of its change stream, if it has one
    halted      boolean NOT NULL, -- it knows of a pause, and has no send in flight
    PRIMARY KEY (destination, relay)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- The ranges in each set of positions that is left to do. Lanes that have the
-- same set share its rows.
CREATE TABLE IF NOT EXISTS outbox_todo (
    destination varbinary(64) NOT NULL,
    todo_id     bigint NOT NULL,
    start       bigint NOT NULL,
    stop        bigint NOT NULL, -- excluded
    PRIMARY KEY (destination, todo_id, start)
) ENGINE = InnoDB;

-- Each destination's progress, lane by lane. An event's lane is key_hash % 16.
CREATE TABLE IF NOT EXISTS outbox_cursors (
    destination      varbinary(64) NOT NULL,
    lane             int NOT NULL,
    todo_id          bigint NOT NULL DEFAULT 0, -- 0: everything is left to do
    witness_position bigint NOT NULL DEFAULT 0,
    witness_id       varbinary(128) NOT NULL DEFAULT '',
    owner            varbinary(2048) NOT NULL DEFAULT '',
    lease_until      bigint NOT NULL DEFAULT 0,
    version          bigint NOT NULL DEFAULT 0,
    doubt            bigint NOT NULL DEFAULT 0, -- older events may have been sent without a record
    PRIMARY KEY (destination, lane)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- Copies of the events that failed, and of the later events of their keys.
CREATE TABLE IF NOT EXISTS outbox_parked (
    destination     varbinary(64) NOT NULL,
    key_hash        bigint NOT NULL,
    seq             bigint NOT NULL,
    created_at      bigint NOT NULL,
    next_attempt_at bigint NOT NULL DEFAULT 0, -- set on a key's first row only
    failed_at       bigint NOT NULL DEFAULT 0,
    exposed_at      bigint NOT NULL DEFAULT 0, -- the earliest that the destination may have acted on it
    tries           int NOT NULL DEFAULT 0,
    attempts        int NOT NULL DEFAULT 0, -- the tries that failed through the event's own fault
    size            int NOT NULL,
    dead            boolean NOT NULL DEFAULT false,
    holds_key       boolean NOT NULL DEFAULT true,
    last_error      varbinary(4096) NOT NULL DEFAULT '',
    id              varbinary(128) NOT NULL,
    type            varbinary(1024) NOT NULL,
    aggregate       varbinary(512) NOT NULL,
    event_key       varbinary(1024) NOT NULL,
    headers         longblob,
    payload         longblob NOT NULL,
    PRIMARY KEY (destination, key_hash, seq),
    KEY by_attempt (destination, next_attempt_at),
    KEY by_death (destination, dead),
    KEY by_age (destination, created_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- What operators have asked for, kept as the audit trail. Only a lane's owner
-- changes its parked rows, so a retry or discard is pending until it has.
CREATE TABLE IF NOT EXISTS outbox_requests (
    number       bigint NOT NULL AUTO_INCREMENT PRIMARY KEY,
    requested_at bigint NOT NULL,
    answered_at  bigint NOT NULL DEFAULT 0,
    command      varbinary(128) NOT NULL, -- shared by the rows of one command
    action       varbinary(16) NOT NULL,
    outcome      varbinary(16) NOT NULL, -- pending, applied, or missed if the event had moved on
    operator     mediumblob NOT NULL,
    reason       mediumblob NOT NULL,
    destination  varbinary(64) NOT NULL,
    detail       mediumblob NOT NULL, -- the event's last error, or what the command covered
    -- The rest is for a retry or discard. Only a discard has headers and payload.
    lane         int NOT NULL DEFAULT 0,
    key_hash     bigint NOT NULL DEFAULT 0,
    seq          bigint NOT NULL DEFAULT 0,
    created_at   bigint NOT NULL DEFAULT 0,
    id           varbinary(128) NOT NULL DEFAULT '',
    type         varbinary(1024) NOT NULL DEFAULT '',
    aggregate    varbinary(512) NOT NULL DEFAULT '',
    event_key    varbinary(1024) NOT NULL DEFAULT '',
    headers      longblob,
    payload      longblob,
    KEY by_outcome (destination, outcome, lane),
    KEY by_command (command),
    KEY by_id (id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- The destinations that an operator has paused.
CREATE TABLE IF NOT EXISTS outbox_pauses (
    destination varbinary(64) NOT NULL PRIMARY KEY,
    paused_at   bigint NOT NULL,
    operator    mediumblob NOT NULL,
    reason      mediumblob NOT NULL
) ENGINE = InnoDB;

-- Every event that a destination has yet to accept, as of the relays' last
-- checkpoints. It reads the whole log. Its times are in UTC.
CREATE OR REPLACE SQL SECURITY INVOKER VIEW outbox_pending AS
SELECT CONVERT(u.destination USING utf8mb4) COLLATE utf8mb4_bin AS destination, u.state,
       CONVERT(u.id USING utf8mb4) COLLATE utf8mb4_bin AS id,
       CONVERT(u.type USING utf8mb4) COLLATE utf8mb4_bin AS type,
       CONVERT(u.event_key USING utf8mb4) COLLATE utf8mb4_bin AS event_key,
       TIMESTAMPADD(MICROSECOND, u.created_at, CAST('1970-01-01' AS DATETIME)) AS created_at, u.tries,
       TIMESTAMPADD(MICROSECOND, NULLIF(u.next_attempt_at, 0), CAST('1970-01-01' AS DATETIME)) AS next_attempt_at,
       CONVERT(u.last_error USING utf8mb4) COLLATE utf8mb4_bin AS last_error,
       CONVERT(u.payload USING utf8mb4) COLLATE utf8mb4_bin AS payload
FROM (
    SELECT p.destination,
           CASE WHEN p.dead THEN 'dead' WHEN p.tries > 0 THEN 'retrying'
                WHEN p.next_attempt_at = 0 THEN 'held' ELSE 'pending' END AS state,
           p.id, p.type, p.event_key, p.created_at, p.tries, p.next_attempt_at, p.last_error, p.payload
    FROM outbox_parked p
    UNION ALL
    SELECT SUBSTRING_INDEX(SUBSTRING_INDEX(e.routes, ',', n.place), ',', -1),
           'pending', e.id, e.type, e.event_key, e.created_at, 0, 0, '', e.payload
    FROM outbox_events e
    JOIN (WITH RECURSIVE places AS (SELECT 1 AS place UNION ALL SELECT place + 1 FROM places WHERE place < 200)
          SELECT place FROM places) n
      ON e.routes <> '' AND n.place <= 1 + LENGTH(e.routes) - LENGTH(REPLACE(e.routes, ',', ''))
    LEFT JOIN outbox_cursors c
      ON c.destination = SUBSTRING_INDEX(SUBSTRING_INDEX(e.routes, ',', n.place), ',', -1) AND c.lane = e.key_hash % 16
    WHERE COALESCE(c.todo_id, 0) = 0
       OR EXISTS (SELECT 1 FROM outbox_todo t
                  WHERE t.destination = c.destination AND t.todo_id = c.todo_id AND t.start <= e.position AND t.stop > e.position)
) u;

INSERT IGNORE INTO outbox_migrations (name) VALUES ('relay');
