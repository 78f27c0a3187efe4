-- Baseline P. Each function is one action, and writes nothing if it refuses.
-- COALESCE keeps the planner on the primary key: a partial index that starts empty would look cheaper.

CREATE TABLE players (
    id INT PRIMARY KEY,
    x REAL NOT NULL DEFAULT 0,
    z REAL NOT NULL DEFAULT 0,
    carried INT NOT NULL DEFAULT 0 CHECK (carried BETWEEN 0 AND 15)
) WITH (fillfactor = 40);

CREATE TABLE crates (id INT PRIMARY KEY, opener INT) WITH (fillfactor = 10);

CREATE TABLE items (
    id BIGINT PRIMARY KEY,
    asset INT NOT NULL DEFAULT 1,
    amount INT NOT NULL DEFAULT 1,
    quality INT NOT NULL DEFAULT 100,
    region INT,
    x REAL,
    z REAL,
    holder INT,
    crate INT
);
-- To load a region, an inventory or a crate.
CREATE INDEX ON items (region) WHERE region IS NOT NULL;
CREATE INDEX ON items (holder) WHERE holder IS NOT NULL;
CREATE INDEX ON items (crate) WHERE crate IS NOT NULL;

CREATE FUNCTION take_item(who INT, what BIGINT, place INT, at_x REAL, at_z REAL) RETURNS BOOLEAN AS $$
BEGIN
    UPDATE items SET region = NULL, holder = who
    WHERE id = what AND COALESCE(region, -1) = place AND (x - at_x) * (x - at_x) + (z - at_z) * (z - at_z) <= 400;
    IF NOT FOUND THEN RETURN FALSE; END IF;
    UPDATE players SET x = at_x, z = at_z, carried = carried + 1 WHERE id = who;
    RETURN TRUE;
END $$ LANGUAGE plpgsql;

CREATE FUNCTION drop_item(who INT, what BIGINT, place INT, at_x REAL, at_z REAL) RETURNS BOOLEAN AS $$
BEGIN
    UPDATE items SET region = place, x = at_x, z = at_z + 0.5, holder = NULL WHERE id = what AND COALESCE(holder, -1) = who;
    IF NOT FOUND THEN RETURN FALSE; END IF;
    UPDATE players SET x = at_x, z = at_z, carried = carried - 1 WHERE id = who;
    RETURN TRUE;
END $$ LANGUAGE plpgsql;

CREATE FUNCTION open_crate(who INT, what BIGINT, place INT, at_x REAL, at_z REAL) RETURNS BOOLEAN AS $$
BEGIN
    UPDATE crates SET opener = who WHERE id = place AND opener IS NULL;
    RETURN FOUND;
END $$ LANGUAGE plpgsql;

CREATE FUNCTION close_crate(who INT, what BIGINT, place INT, at_x REAL, at_z REAL) RETURNS BOOLEAN AS $$
BEGIN
    UPDATE crates SET opener = NULL WHERE id = place AND opener = who;
    RETURN FOUND;
END $$ LANGUAGE plpgsql;

CREATE FUNCTION store_item(who INT, what BIGINT, place INT, at_x REAL, at_z REAL) RETURNS BOOLEAN AS $$
BEGIN
    UPDATE items SET crate = place, holder = NULL
    WHERE id = what AND COALESCE(holder, -1) = who AND who = (SELECT opener FROM crates WHERE id = place);
    IF NOT FOUND THEN RETURN FALSE; END IF;
    UPDATE players SET x = at_x, z = at_z, carried = carried - 1 WHERE id = who;
    RETURN TRUE;
END $$ LANGUAGE plpgsql;

CREATE FUNCTION fetch_item(who INT, what BIGINT, place INT, at_x REAL, at_z REAL) RETURNS BOOLEAN AS $$
BEGIN
    UPDATE items SET crate = NULL, holder = who
    WHERE id = what AND COALESCE(crate, -1) = place AND who = (SELECT opener FROM crates WHERE id = place);
    IF NOT FOUND THEN RETURN FALSE; END IF;
    UPDATE players SET x = at_x, z = at_z, carried = carried + 1 WHERE id = who;
    RETURN TRUE;
END $$ LANGUAGE plpgsql;
