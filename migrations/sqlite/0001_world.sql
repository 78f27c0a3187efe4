-- docs/database.md describes these tables. A migration that was released never changes.
-- Floats are ANY, because a REAL column turns -0.0 into 0.0.

CREATE TABLE cluster (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    timeline INTEGER NOT NULL,
    routes_version INTEGER NOT NULL,
    origin TEXT NOT NULL
) STRICT;

CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    next_id INTEGER NOT NULL CHECK (next_id > 0)
) STRICT;
INSERT INTO counters VALUES ('items', 1);

CREATE TABLE leases (
    id INTEGER PRIMARY KEY CHECK (id > 0),
    seniority INTEGER NOT NULL,
    address TEXT NOT NULL,
    map_name TEXT NOT NULL,
    last_batch INTEGER NOT NULL DEFAULT 0,
    expires_unix_ms INTEGER NOT NULL,
    revoked INTEGER NOT NULL DEFAULT FALSE,
    draining INTEGER NOT NULL DEFAULT FALSE,
    ready_maps TEXT NOT NULL DEFAULT '',
    records INTEGER NOT NULL DEFAULT 0,
    actions INTEGER NOT NULL DEFAULT 0,
    commit_lag_us INTEGER NOT NULL DEFAULT 0,
    earlier_commit_lag_us INTEGER NOT NULL DEFAULT 0,
    last_ending INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX live_leases ON leases (seniority) WHERE NOT revoked;

CREATE TABLE maps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    content_version INTEGER NOT NULL,
    content_pieces INTEGER NOT NULL,
    spawns BLOB NOT NULL DEFAULT x''
) STRICT;

CREATE TABLE instances (
    map_id INTEGER PRIMARY KEY,
    home INTEGER NOT NULL,
    first_region INTEGER NOT NULL,
    last_region INTEGER NOT NULL,
    idle_ms INTEGER NOT NULL,
    active_ms INTEGER NOT NULL DEFAULT 0,
    creator TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    expedition TEXT NOT NULL,
    generator_version INTEGER NOT NULL,
    kit_hash TEXT NOT NULL,
    build_seed INTEGER NOT NULL,
    function_marker_offset INTEGER NOT NULL,
    standard_marker_offset INTEGER NOT NULL,
    light_offset INTEGER NOT NULL,
    host_seed INTEGER NOT NULL,
    session_seed INTEGER NOT NULL,
    level_hash TEXT NOT NULL
) STRICT;

-- A map's row moves here when it ends, and stays, so that the ledger's map ids keep their names.
CREATE TABLE endings (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    map_id INTEGER NOT NULL UNIQUE,
    name TEXT NOT NULL,
    cause TEXT NOT NULL CHECK (cause IN ('deleted', 'wiped', 'expired')),
    subject TEXT NOT NULL,
    began_unix_ms INTEGER NOT NULL,
    time_ms INTEGER NOT NULL,
    ended_with INTEGER NOT NULL,
    successor INTEGER NOT NULL,
    strips INTEGER NOT NULL,
    players INTEGER NOT NULL,
    destroyed_items INTEGER NOT NULL DEFAULT 0,
    swept INTEGER NOT NULL DEFAULT FALSE,
    finished INTEGER NOT NULL DEFAULT FALSE
) STRICT;
CREATE INDEX open_endings ON endings (number) WHERE NOT finished;
CREATE INDEX endings_together ON endings (ended_with);

CREATE TABLE map_content (
    map_id INTEGER NOT NULL,
    piece INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (map_id, piece)
) STRICT;

CREATE TABLE map_clocks (
    map_id INTEGER PRIMARY KEY,
    time_ms INTEGER NOT NULL,
    advanced_unix_ms INTEGER NOT NULL
) STRICT;

CREATE TABLE region_weights (
    map_id INTEGER NOT NULL,
    region INTEGER NOT NULL,
    loot_points INTEGER NOT NULL,
    PRIMARY KEY (map_id, region)
) STRICT;

CREATE TABLE placements (
    map_id INTEGER NOT NULL,
    curve_start INTEGER NOT NULL,
    curve_end INTEGER NOT NULL,
    lease INTEGER NOT NULL,
    planned_unix_ms INTEGER NOT NULL,
    pause_ms INTEGER NOT NULL,
    PRIMARY KEY (map_id, lease)
) STRICT;

CREATE TABLE pins (
    map_id INTEGER NOT NULL,
    region INTEGER NOT NULL CHECK (region BETWEEN 0 AND 4095),
    lease INTEGER NOT NULL,
    PRIMARY KEY (map_id, region)
) STRICT;

-- Commits only insert here, so shards that report the same region never wait for each other.
CREATE TABLE load_reports (
    lease INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    written_unix_ms INTEGER NOT NULL,
    format INTEGER NOT NULL,
    loads BLOB NOT NULL,
    PRIMARY KEY (lease, batch)
) STRICT;

CREATE TABLE regions (
    map_id INTEGER NOT NULL,
    region INTEGER NOT NULL,
    curve INTEGER NOT NULL,
    holder INTEGER,
    epoch INTEGER NOT NULL DEFAULT 0,
    version INTEGER NOT NULL DEFAULT 0,
    filled INTEGER NOT NULL DEFAULT FALSE,
    last_respawn_ms INTEGER NOT NULL DEFAULT 0,
    time_ms INTEGER NOT NULL DEFAULT 0,
    entities_version INTEGER NOT NULL DEFAULT 0,
    built_revision INTEGER NOT NULL DEFAULT 0,
    built_next_id INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (map_id, region)
) STRICT;

CREATE TABLE ground_items (
    id INTEGER PRIMARY KEY CHECK (id > 0),
    map_id INTEGER NOT NULL,
    region INTEGER NOT NULL CHECK (region BETWEEN 0 AND 4095),
    x ANY NOT NULL,
    y ANY NOT NULL,
    z ANY NOT NULL,
    asset INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    quality INTEGER NOT NULL,
    state BLOB NOT NULL,
    dropped INTEGER NOT NULL,
    since_ms INTEGER NOT NULL,
    moves INTEGER NOT NULL
) STRICT;
CREATE INDEX ground_items_by_region ON ground_items (map_id, region, id);

CREATE TABLE players (
    player TEXT PRIMARY KEY,
    holder INTEGER,
    epoch INTEGER NOT NULL DEFAULT 0,
    map_id INTEGER NOT NULL DEFAULT 0,
    version INTEGER NOT NULL DEFAULT 0,
    x ANY NOT NULL DEFAULT 0.0,
    y ANY NOT NULL DEFAULT 0.0,
    z ANY NOT NULL DEFAULT 0.0,
    record BLOB NOT NULL DEFAULT x''
) STRICT;
CREATE INDEX players_by_map ON players (map_id, player);

CREATE TABLE entities (
    id INTEGER PRIMARY KEY CHECK (id > 0),
    map_id INTEGER NOT NULL,
    region INTEGER NOT NULL CHECK (region BETWEEN 0 AND 4096),
    arriving INTEGER NOT NULL,
    asset INTEGER NOT NULL,
    vehicle INTEGER NOT NULL,
    owner TEXT NOT NULL,
    x ANY NOT NULL,
    y ANY NOT NULL,
    z ANY NOT NULL,
    body BLOB NOT NULL,
    storage BLOB NOT NULL
) STRICT;
CREATE INDEX entities_by_region ON entities (map_id, region, id) WHERE NOT arriving;
-- Every shard keeps asking for these, and there are seldom any. Region 4096 has no shard.
CREATE INDEX arriving_entities ON entities (map_id, region, id) WHERE arriving AND region < 4096;
CREATE INDEX placeless_entities ON entities (map_id, id) WHERE arriving AND region = 4096;

-- A row is a damaged entity (entity), a part of a save's file (path), or a save's inventory (player).
CREATE TABLE set_aside (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    map_id INTEGER NOT NULL,
    written_unix_ms INTEGER NOT NULL,
    cause TEXT NOT NULL,
    body BLOB NOT NULL,
    entity INTEGER,
    region INTEGER,
    asset INTEGER,
    vehicle INTEGER,
    owner TEXT,
    x ANY,
    y ANY,
    z ANY,
    storage BLOB,
    after_ledger_row INTEGER,
    path TEXT,
    byte_offset INTEGER,
    player TEXT,
    entries BLOB
) STRICT;

CREATE TABLE imported_files (
    map_id INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    path TEXT NOT NULL,
    imported_unix_ms INTEGER NOT NULL,
    PRIMARY KEY (map_id, fingerprint)
) STRICT;

-- Whatever changes a map's objects locks its row here first.
CREATE TABLE levels (
    map_id INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL DEFAULT 0,
    objects INTEGER NOT NULL DEFAULT 0,
    next_object_id INTEGER NOT NULL DEFAULT 0,
    next_buildable_id INTEGER NOT NULL DEFAULT 4294967296,
    placings INTEGER NOT NULL DEFAULT 0,
    imported_next_id INTEGER NOT NULL DEFAULT 0,
    undo_steps INTEGER NOT NULL DEFAULT 0,
    reuses_ids INTEGER NOT NULL DEFAULT FALSE,
    edited INTEGER NOT NULL DEFAULT FALSE,
    log_end INTEGER NOT NULL DEFAULT 0,
    fingerprint BLOB NOT NULL DEFAULT x''
) STRICT;

CREATE TABLE level_files (
    map_id INTEGER PRIMARY KEY,
    files BLOB NOT NULL
) STRICT;

CREATE TABLE level_assets (
    map_id INTEGER NOT NULL,
    guid TEXT NOT NULL,
    asset INTEGER NOT NULL,
    PRIMARY KEY (map_id, guid, asset)
) STRICT;

CREATE TABLE level_objects (
    map_id INTEGER NOT NULL,
    id INTEGER NOT NULL CHECK (id >= 0),
    state TEXT NOT NULL CHECK (state IN ('present', 'dormant', 'removed')),
    version INTEGER NOT NULL,
    editor TEXT NOT NULL,
    author TEXT NOT NULL,
    region INTEGER NOT NULL CHECK (region BETWEEN 0 AND 4096),
    asset INTEGER NOT NULL,
    guid TEXT NOT NULL,
    x ANY NOT NULL,
    y ANY NOT NULL,
    z ANY NOT NULL,
    born_revision INTEGER NOT NULL,
    born_region INTEGER NOT NULL,
    entity INTEGER NOT NULL,
    adopt_only INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (map_id, id)
) STRICT;
-- None starts with the map, so that no planner can take one for the primary key.
CREATE INDEX level_objects_by_region ON level_objects (region, map_id, id);
CREATE INDEX level_objects_by_asset ON level_objects (asset, map_id, id);
CREATE INDEX level_objects_by_guid ON level_objects (guid, map_id, id);
CREATE INDEX converted_structures ON level_objects (entity) WHERE entity > 0;

CREATE TABLE object_regions (
    map_id INTEGER NOT NULL,
    region INTEGER NOT NULL,
    version INTEGER NOT NULL,
    PRIMARY KEY (map_id, region)
) STRICT;

CREATE TABLE object_changes (
    map_id INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    log_start INTEGER NOT NULL,
    format INTEGER NOT NULL,
    change BLOB NOT NULL,
    PRIMARY KEY (map_id, revision)
) STRICT;

CREATE TABLE free_object_ids (
    map_id INTEGER NOT NULL,
    first_id INTEGER NOT NULL,
    end_id INTEGER NOT NULL,
    PRIMARY KEY (map_id, first_id)
) STRICT;

CREATE TABLE edit_steps (
    map_id INTEGER NOT NULL,
    editor TEXT NOT NULL,
    step INTEGER NOT NULL,
    undone INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    changes BLOB NOT NULL,
    PRIMARY KEY (map_id, editor, step)
) STRICT;

CREATE TABLE edit_step_objects (
    map_id INTEGER NOT NULL,
    step INTEGER NOT NULL,
    id INTEGER NOT NULL,
    PRIMARY KEY (map_id, step, id)
) STRICT;
CREATE INDEX edit_steps_by_object ON edit_step_objects (id);

CREATE TABLE edit_keys (
    map_id INTEGER NOT NULL,
    editor TEXT NOT NULL,
    key BLOB NOT NULL,
    number INTEGER NOT NULL,
    result BLOB NOT NULL,
    PRIMARY KEY (map_id, editor, key)
) STRICT;
CREATE INDEX edit_keys_by_age ON edit_keys (map_id, editor, number);

CREATE TABLE hooks (
    map_id INTEGER PRIMARY KEY,
    script TEXT NOT NULL,
    allow_on_error INTEGER NOT NULL
) STRICT;

CREATE TABLE power_leads (
    map_id INTEGER PRIMARY KEY,
    replica INTEGER NOT NULL,
    address TEXT NOT NULL,
    expires_unix_ms INTEGER NOT NULL
) STRICT;

CREATE TABLE transaction_keys (
    player TEXT NOT NULL,
    key TEXT NOT NULL,
    outcome BLOB NOT NULL,
    PRIMARY KEY (player, key)
) STRICT;

CREATE TABLE deeds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    attempt INTEGER NOT NULL UNIQUE,
    begun_unix_ms INTEGER NOT NULL,
    operator TEXT NOT NULL,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    reason TEXT NOT NULL,
    result TEXT NOT NULL DEFAULT ''
) STRICT;

-- A row outlasts its ban: a login shows the player's record that this ban, and no later one, is over.
CREATE TABLE bans (
    player TEXT PRIMARY KEY,
    deed INTEGER NOT NULL,
    until_unix_ms INTEGER NOT NULL,
    lifted_by INTEGER NOT NULL DEFAULT 0,
    settled INTEGER NOT NULL DEFAULT FALSE
) STRICT;
-- Every gateway keeps asking for these, and there are seldom any.
CREATE INDEX unsettled_bans ON bans (deed) WHERE NOT settled;

-- A row is one token (digest), or all that a subject had (subject).
CREATE TABLE revocations (
    digest BLOB NOT NULL,
    subject TEXT NOT NULL,
    until_unix_ms INTEGER NOT NULL,
    PRIMARY KEY (subject, digest)
) STRICT;

CREATE TABLE revocations_version (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    version INTEGER NOT NULL
) STRICT;
INSERT INTO revocations_version VALUES (1, 1);

-- The rows of an import, and of a map's ending, have no lease and no batch.
CREATE TABLE ledger (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    lease INTEGER,
    batch INTEGER,
    written_unix_ms INTEGER NOT NULL,
    entries BLOB NOT NULL,
    UNIQUE (lease, batch)
) STRICT;

-- The ledger rows that ledger_index lacks.
CREATE TABLE ledger_backlog (
    id INTEGER PRIMARY KEY
) STRICT;
CREATE TRIGGER ledger_row_added AFTER INSERT ON ledger BEGIN INSERT INTO ledger_backlog VALUES (NEW.id); END;

CREATE TABLE ledger_index (
    key INTEGER NOT NULL,
    last_row INTEGER NOT NULL,
    first_row INTEGER NOT NULL,
    members INTEGER NOT NULL,
    postings BLOB NOT NULL,
    PRIMARY KEY (key, last_row)
) STRICT;
-- For pruning.
CREATE INDEX ledger_index_by_age ON ledger_index (first_row);

CREATE TABLE pruned_totals (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    created INTEGER NOT NULL,
    destroyed INTEGER NOT NULL,
    last_ledger_row INTEGER NOT NULL,
    through_unix_ms INTEGER NOT NULL
) STRICT;
INSERT INTO pruned_totals VALUES (1, 0, 0, 0, 0);

CREATE TABLE pruned_maps (
    map_id INTEGER PRIMARY KEY,
    through_ms INTEGER NOT NULL
) STRICT;

CREATE TABLE pruned_items (
    id INTEGER PRIMARY KEY,
    ledger_row INTEGER NOT NULL,
    written_unix_ms INTEGER NOT NULL,
    last_entry BLOB NOT NULL
) STRICT;
