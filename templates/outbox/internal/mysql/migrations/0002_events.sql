-- The log. A position is drawn before its transaction commits, so some appear late or never.
CREATE TABLE IF NOT EXISTS outbox_events (
    position   bigint NOT NULL AUTO_INCREMENT PRIMARY KEY,
    key_hash   bigint NOT NULL,
    created_at bigint NOT NULL,
    size       int NOT NULL,
    routes     varbinary(12800) NOT NULL, -- names of destinations, with commas between
    id         varbinary(128) NOT NULL,
    type       varbinary(1024) NOT NULL,
    aggregate  varbinary(512) NOT NULL,
    event_key  varbinary(1024) NOT NULL,
    headers    longblob,
    payload    longblob NOT NULL
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- Whoever draws a position first shares the lock on one of these rows, which take
-- turns for a tenth of a second each. That tells relays who may yet commit.
CREATE TABLE IF NOT EXISTS outbox_gates (
    gate int NOT NULL PRIMARY KEY,
    used boolean NOT NULL -- false for gate -1, which takes the lock that a search for nothing leaves
) ENGINE = InnoDB;

INSERT IGNORE INTO outbox_gates (gate, used)
WITH RECURSIVE gates AS (SELECT -1 AS gate UNION ALL SELECT gate + 1 FROM gates WHERE gate < 249)
SELECT gate, gate >= 0 FROM gates;

INSERT IGNORE INTO outbox_migrations (name) VALUES ('events');
