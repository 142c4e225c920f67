-- dd_journal, and the trigger functions that fill it.

-- It has no index and no constraint, for which every write would pay.
CREATE TABLE jrn.dd_journal (
	id bigint DEFAULT nextval('jrn.change_id'),
	xid xid8 DEFAULT pg_current_xact_id(),
	at timestamptz DEFAULT clock_timestamp(),
	relid oid,
	depth integer DEFAULT pg_trigger_depth(),
	op "char", -- Insert, Update, Delete, Truncate or Structure
	old_tid tid,
	new_tid tid,
	who name DEFAULT session_user,
	applied text DEFAULT current_setting('jrn.applying', true), -- on, if by us
	old_row text,
	new_row text
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
ALTER TABLE jrn.dd_journal REPLICA IDENTITY FULL;

-- Each pinned setting costs time on every row.  So these three differ only in
-- those, and a table gets the cheapest that keeps its writers' settings out.
CREATE FUNCTION jrn.record_plain() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
@RECORD@$$;

CREATE FUNCTION jrn.record_times() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET DateStyle = ISO SET TimeZone = 'UTC' AS $$
@RECORD@$$;

CREATE FUNCTION jrn.record() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER @SETTINGS@ AS $$
@RECORD@$$;

CREATE FUNCTION jrn.recorder(rel oid) RETURNS regproc LANGUAGE sql STABLE AS $$
	SELECT ('{jrn.record_plain, jrn.record_times, jrn.record}'::regproc[])[
		coalesce(max(CASE
		WHEN t.typtype = 'e' OR t.oid = ANY ('{bool, int2, int4, int8, numeric,
			text, varchar, bpchar, uuid, json, jsonb}'::regtype[]) THEN 1
		WHEN t.oid = ANY ('{date, time, timestamp, timestamptz}'::regtype[]) THEN 2
		ELSE 3 END), 1)]
	FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
	WHERE a.attrelid = rel AND a.attnum > 0
$$;

-- Ours are known by their function, since a table's owner can rename them.
CREATE VIEW jrn.triggers AS
SELECT t.oid, t.xmin AS version, t.tgrelid, t.tgname, t.tgfoid, t.tgenabled,
	t.tgargs
FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
WHERE p.pronamespace = 'jrn'::regnamespace;
