-- docs/database.md describes these tables. A migration that was released never changes.
-- There are no foreign keys: their row locks would make shards wait for each other.

CREATE TABLE cluster (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    timeline BIGINT NOT NULL,
    routes_version BIGINT NOT NULL,
    origin TEXT NOT NULL
);

CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    next_id BIGINT NOT NULL CHECK (next_id > 0)
);
INSERT INTO counters VALUES ('items', 1);

-- Tables that commits rewrite keep room in each page, so that an update need not touch an index.
CREATE TABLE leases (
    id BIGINT PRIMARY KEY CHECK (id > 0),
    seniority BIGINT NOT NULL,
    address TEXT NOT NULL,
    map_name TEXT NOT NULL,
    last_batch BIGINT NOT NULL DEFAULT 0,
    expires_unix_ms BIGINT NOT NULL,
    revoked BOOLEAN NOT NULL DEFAULT FALSE,
    draining BOOLEAN NOT NULL DEFAULT FALSE,
    ready_maps TEXT NOT NULL DEFAULT '',
    records BIGINT NOT NULL DEFAULT 0,
    actions BIGINT NOT NULL DEFAULT 0,
    commit_lag_us BIGINT NOT NULL DEFAULT 0,
    earlier_commit_lag_us BIGINT NOT NULL DEFAULT 0,
    last_ending BIGINT NOT NULL DEFAULT 0
) WITH (fillfactor = 20);
CREATE INDEX live_leases ON leases (seniority) WHERE NOT revoked;

-- Rolls back a batch that was sent as one statement. Persistence then finds the cause step by step.
CREATE FUNCTION refuse_batch() RETURNS BOOLEAN LANGUAGE plpgsql
AS $$BEGIN RAISE check_violation USING MESSAGE = 'the batch is a repeat, or its lease does not allow it'; END$$;

CREATE TABLE maps (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    content_version BIGINT NOT NULL,
    content_pieces BIGINT NOT NULL,
    spawns BYTEA NOT NULL DEFAULT ''
);

CREATE TABLE instances (
    map_id BIGINT PRIMARY KEY,
    home BIGINT NOT NULL,
    first_region BIGINT NOT NULL,
    last_region BIGINT NOT NULL,
    idle_ms BIGINT NOT NULL,
    active_ms BIGINT NOT NULL DEFAULT 0,
    creator TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    expedition TEXT NOT NULL,
    generator_version BIGINT NOT NULL,
    kit_hash TEXT NOT NULL,
    build_seed BIGINT NOT NULL,
    function_marker_offset BIGINT NOT NULL,
    standard_marker_offset BIGINT NOT NULL,
    light_offset BIGINT NOT NULL,
    host_seed BIGINT NOT NULL,
    session_seed BIGINT NOT NULL,
    level_hash TEXT NOT NULL
);

-- A map's row moves here when it ends, and stays, so that the ledger's map ids keep their names.
CREATE TABLE endings (
    number BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    map_id BIGINT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    cause TEXT NOT NULL CHECK (cause IN ('deleted', 'wiped', 'expired')),
    subject TEXT NOT NULL,
    began_unix_ms BIGINT NOT NULL,
    time_ms BIGINT NOT NULL,
    ended_with BIGINT NOT NULL,
    successor BIGINT NOT NULL,
    strips BOOLEAN NOT NULL,
    players BIGINT NOT NULL,
    destroyed_items BIGINT NOT NULL DEFAULT 0,
    swept BOOLEAN NOT NULL DEFAULT FALSE,
    finished BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX open_endings ON endings (number) WHERE NOT finished;
CREATE INDEX endings_together ON endings (ended_with);

CREATE TABLE map_content (
    map_id BIGINT NOT NULL,
    piece BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (map_id, piece)
);

CREATE TABLE map_clocks (
    map_id BIGINT PRIMARY KEY,
    time_ms BIGINT NOT NULL,
    advanced_unix_ms BIGINT NOT NULL
) WITH (fillfactor = 20);

CREATE TABLE region_weights (
    map_id BIGINT NOT NULL,
    region BIGINT NOT NULL,
    loot_points BIGINT NOT NULL,
    PRIMARY KEY (map_id, region)
);

CREATE TABLE placements (
    map_id BIGINT NOT NULL,
    curve_start BIGINT NOT NULL,
    curve_end BIGINT NOT NULL,
    lease BIGINT NOT NULL,
    planned_unix_ms BIGINT NOT NULL,
    pause_ms BIGINT NOT NULL,
    PRIMARY KEY (map_id, lease)
);

CREATE TABLE pins (
    map_id BIGINT NOT NULL,
    region BIGINT NOT NULL CHECK (region BETWEEN 0 AND 4095),
    lease BIGINT NOT NULL,
    PRIMARY KEY (map_id, region)
);

-- Commits only insert here, so shards that report the same region never wait for each other.
CREATE TABLE load_reports (
    lease BIGINT NOT NULL,
    batch BIGINT NOT NULL,
    written_unix_ms BIGINT NOT NULL,
    format BIGINT NOT NULL,
    loads BYTEA NOT NULL,
    PRIMARY KEY (lease, batch)
);

CREATE TABLE regions (
    map_id BIGINT NOT NULL,
    region BIGINT NOT NULL,
    curve BIGINT NOT NULL,
    holder BIGINT,
    epoch BIGINT NOT NULL DEFAULT 0,
    version BIGINT NOT NULL DEFAULT 0,
    filled BOOLEAN NOT NULL DEFAULT FALSE,
    last_respawn_ms BIGINT NOT NULL DEFAULT 0,
    time_ms BIGINT NOT NULL DEFAULT 0,
    entities_version BIGINT NOT NULL DEFAULT 0,
    built_revision BIGINT NOT NULL DEFAULT 0,
    built_next_id BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (map_id, region)
) WITH (fillfactor = 50);

-- An item that is dropped again leaves a dead entry beside its new one. Roomy index pages need cleaning less often.
CREATE TABLE ground_items (
    id BIGINT PRIMARY KEY WITH (fillfactor = 60, deduplicate_items = off) CHECK (id > 0),
    map_id BIGINT NOT NULL,
    region BIGINT NOT NULL CHECK (region BETWEEN 0 AND 4095),
    x REAL NOT NULL,
    y REAL NOT NULL,
    z REAL NOT NULL,
    asset BIGINT NOT NULL,
    amount BIGINT NOT NULL,
    quality BIGINT NOT NULL,
    state BYTEA NOT NULL,
    dropped BOOLEAN NOT NULL,
    since_ms BIGINT NOT NULL,
    moves BIGINT NOT NULL
);
CREATE INDEX ground_items_by_region ON ground_items (map_id, region, id)
WITH (fillfactor = 60, deduplicate_items = off);

-- A record is rewritten by each action, so it stays in its row, uncompressed, for as long as it fits.
CREATE TABLE players (
    player TEXT COLLATE "C" PRIMARY KEY,
    holder BIGINT,
    epoch BIGINT NOT NULL DEFAULT 0,
    map_id BIGINT NOT NULL DEFAULT 0,
    version BIGINT NOT NULL DEFAULT 0,
    x REAL NOT NULL DEFAULT 0,
    y REAL NOT NULL DEFAULT 0,
    z REAL NOT NULL DEFAULT 0,
    record BYTEA NOT NULL DEFAULT ''
) WITH (fillfactor = 40, toast_tuple_target = 8160);
CREATE INDEX players_by_map ON players (map_id, player);

CREATE TABLE entities (
    id BIGINT PRIMARY KEY CHECK (id > 0),
    map_id BIGINT NOT NULL,
    region BIGINT NOT NULL CHECK (region BETWEEN 0 AND 4096),
    arriving BOOLEAN NOT NULL,
    asset BIGINT NOT NULL,
    vehicle BIGINT NOT NULL,
    owner TEXT NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    z REAL NOT NULL,
    body BYTEA NOT NULL,
    storage BYTEA NOT NULL
) WITH (fillfactor = 70, toast_tuple_target = 8160);
CREATE INDEX entities_by_region ON entities (map_id, region, id) WHERE NOT arriving;
-- Every shard keeps asking for these, and there are seldom any. Region 4096 has no shard.
CREATE INDEX arriving_entities ON entities (map_id, region, id) WHERE arriving AND region < 4096;
CREATE INDEX placeless_entities ON entities (map_id, id) WHERE arriving AND region = 4096;

-- A row is a damaged entity (entity), a part of a save's file (path), or a save's inventory (player).
CREATE TABLE set_aside (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    map_id BIGINT NOT NULL,
    written_unix_ms BIGINT NOT NULL,
    cause TEXT NOT NULL,
    body BYTEA NOT NULL,
    entity BIGINT,
    region BIGINT,
    asset BIGINT,
    vehicle BIGINT,
    owner TEXT,
    x REAL,
    y REAL,
    z REAL,
    storage BYTEA,
    after_ledger_row BIGINT,
    path TEXT,
    byte_offset BIGINT,
    player TEXT,
    entries BYTEA
);

CREATE TABLE imported_files (
    map_id BIGINT NOT NULL,
    fingerprint TEXT NOT NULL,
    path TEXT NOT NULL,
    imported_unix_ms BIGINT NOT NULL,
    PRIMARY KEY (map_id, fingerprint)
);

-- Whatever changes a map's objects locks its row here first.
CREATE TABLE levels (
    map_id BIGINT PRIMARY KEY,
    revision BIGINT NOT NULL DEFAULT 0,
    objects BIGINT NOT NULL DEFAULT 0,
    next_object_id BIGINT NOT NULL DEFAULT 0,
    next_buildable_id BIGINT NOT NULL DEFAULT 4294967296,
    placings BIGINT NOT NULL DEFAULT 0,
    imported_next_id BIGINT NOT NULL DEFAULT 0,
    undo_steps BIGINT NOT NULL DEFAULT 0,
    reuses_ids BOOLEAN NOT NULL DEFAULT FALSE,
    edited BOOLEAN NOT NULL DEFAULT FALSE,
    log_end BIGINT NOT NULL DEFAULT 0,
    fingerprint BYTEA NOT NULL DEFAULT ''
) WITH (fillfactor = 20);

CREATE TABLE level_files (
    map_id BIGINT PRIMARY KEY,
    files BYTEA NOT NULL
);

CREATE TABLE level_assets (
    map_id BIGINT NOT NULL,
    guid TEXT COLLATE "C" NOT NULL,
    asset BIGINT NOT NULL,
    PRIMARY KEY (map_id, guid, asset)
);

CREATE TABLE level_objects (
    map_id BIGINT NOT NULL,
    id BIGINT NOT NULL CHECK (id >= 0),
    state TEXT NOT NULL CHECK (state IN ('present', 'dormant', 'removed')),
    version BIGINT NOT NULL,
    editor TEXT NOT NULL,
    author TEXT NOT NULL,
    region BIGINT NOT NULL CHECK (region BETWEEN 0 AND 4096),
    asset BIGINT NOT NULL,
    guid TEXT COLLATE "C" NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    z REAL NOT NULL,
    born_revision BIGINT NOT NULL,
    born_region BIGINT NOT NULL,
    entity BIGINT NOT NULL,
    adopt_only BOOLEAN NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (map_id, id)
) WITH (fillfactor = 90);
-- None starts with the map, so that no planner can take one for the primary key.
CREATE INDEX level_objects_by_region ON level_objects (region, map_id, id);
CREATE INDEX level_objects_by_asset ON level_objects (asset, map_id, id);
CREATE INDEX level_objects_by_guid ON level_objects (guid, map_id, id);
CREATE INDEX converted_structures ON level_objects (entity) WHERE entity > 0;

CREATE TABLE object_regions (
    map_id BIGINT NOT NULL,
    region BIGINT NOT NULL,
    version BIGINT NOT NULL,
    PRIMARY KEY (map_id, region)
) WITH (fillfactor = 70);

CREATE TABLE object_changes (
    map_id BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    log_start BIGINT NOT NULL,
    format BIGINT NOT NULL,
    change BYTEA NOT NULL,
    PRIMARY KEY (map_id, revision)
);

CREATE TABLE free_object_ids (
    map_id BIGINT NOT NULL,
    first_id BIGINT NOT NULL,
    end_id BIGINT NOT NULL,
    PRIMARY KEY (map_id, first_id)
);

CREATE TABLE edit_steps (
    map_id BIGINT NOT NULL,
    editor TEXT COLLATE "C" NOT NULL,
    step BIGINT NOT NULL,
    undone BOOLEAN NOT NULL,
    bytes BIGINT NOT NULL,
    changes BYTEA NOT NULL,
    PRIMARY KEY (map_id, editor, step)
);

CREATE TABLE edit_step_objects (
    map_id BIGINT NOT NULL,
    step BIGINT NOT NULL,
    id BIGINT NOT NULL,
    PRIMARY KEY (map_id, step, id)
);
CREATE INDEX edit_steps_by_object ON edit_step_objects (id);

CREATE TABLE edit_keys (
    map_id BIGINT NOT NULL,
    editor TEXT COLLATE "C" NOT NULL,
    key BYTEA NOT NULL,
    number BIGINT NOT NULL,
    result BYTEA NOT NULL,
    PRIMARY KEY (map_id, editor, key)
);
CREATE INDEX edit_keys_by_age ON edit_keys (map_id, editor, number);

CREATE TABLE hooks (
    map_id BIGINT PRIMARY KEY,
    script TEXT NOT NULL,
    allow_on_error BOOLEAN NOT NULL
);

CREATE TABLE power_leads (
    map_id BIGINT PRIMARY KEY,
    replica BIGINT NOT NULL,
    address TEXT NOT NULL,
    expires_unix_ms BIGINT NOT NULL
) WITH (fillfactor = 20);

CREATE TABLE transaction_keys (
    player TEXT COLLATE "C" NOT NULL,
    key TEXT COLLATE "C" NOT NULL,
    outcome BYTEA NOT NULL,
    PRIMARY KEY (player, key)
);

CREATE TABLE deeds (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    attempt BIGINT NOT NULL UNIQUE,
    begun_unix_ms BIGINT NOT NULL,
    operator TEXT NOT NULL,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    reason TEXT NOT NULL,
    result TEXT NOT NULL DEFAULT ''
);

-- A row outlasts its ban: a login shows the player's record that this ban, and no later one, is over.
CREATE TABLE bans (
    player TEXT COLLATE "C" PRIMARY KEY,
    deed BIGINT NOT NULL,
    until_unix_ms BIGINT NOT NULL,
    lifted_by BIGINT NOT NULL DEFAULT 0,
    settled BOOLEAN NOT NULL DEFAULT FALSE
);
-- Every gateway keeps asking for these, and there are seldom any.
CREATE INDEX unsettled_bans ON bans (deed) WHERE NOT settled;

-- A row is one token (digest), or all that a subject had (subject).
CREATE TABLE revocations (
    digest BYTEA NOT NULL,
    subject TEXT COLLATE "C" NOT NULL,
    until_unix_ms BIGINT NOT NULL,
    PRIMARY KEY (subject, digest)
);

CREATE TABLE revocations_version (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    version BIGINT NOT NULL
);
INSERT INTO revocations_version VALUES (1, 1);

-- The rows of an import, and of a map's ending, have no lease and no batch.
CREATE TABLE ledger (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    lease BIGINT,
    batch BIGINT,
    written_unix_ms BIGINT NOT NULL,
    entries BYTEA NOT NULL,
    UNIQUE (lease, batch)
);
-- Compressing would cost each commit more time than writing the bytes does.
ALTER TABLE ledger ALTER entries SET STORAGE EXTERNAL;

-- The ledger rows that ledger_index lacks. Rows do not commit in the order of their ids, so one mark would not do.
CREATE TABLE ledger_backlog (
    id BIGINT PRIMARY KEY
);
CREATE FUNCTION add_to_ledger_backlog() RETURNS trigger LANGUAGE plpgsql
AS 'BEGIN INSERT INTO ledger_backlog VALUES (NEW.id); RETURN NULL; END';
CREATE TRIGGER ledger_row_added AFTER INSERT ON ledger FOR EACH ROW EXECUTE FUNCTION add_to_ledger_backlog();

CREATE TABLE ledger_index (
    key BIGINT NOT NULL,
    last_row BIGINT NOT NULL,
    first_row BIGINT NOT NULL,
    members BIGINT NOT NULL,
    postings BYTEA NOT NULL,
    PRIMARY KEY (key, last_row)
);
-- For pruning. One of last_row would tempt a look-up to walk through the blocks of every key.
CREATE INDEX ledger_index_by_age ON ledger_index (first_row);

CREATE TABLE pruned_totals (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    created BIGINT NOT NULL,
    destroyed BIGINT NOT NULL,
    last_ledger_row BIGINT NOT NULL,
    through_unix_ms BIGINT NOT NULL
);
INSERT INTO pruned_totals VALUES (1, 0, 0, 0, 0);

CREATE TABLE pruned_maps (
    map_id BIGINT PRIMARY KEY,
    through_ms BIGINT NOT NULL
);

CREATE TABLE pruned_items (
    id BIGINT PRIMARY KEY,
    ledger_row BIGINT NOT NULL,
    written_unix_ms BIGINT NOT NULL,
    last_entry BYTEA NOT NULL
);
