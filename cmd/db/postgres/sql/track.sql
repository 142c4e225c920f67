-- Keeping jrn.structure level with the catalog: at once, from event triggers,
-- or late, when a capture compares the two.

CREATE FUNCTION jrn.announce(cap jrn.capture, s jrn.structure) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
	s.id := nextval('jrn.change_id');
	s.place := CASE cap.method WHEN 'trigger' THEN s.id
		ELSE pg_current_wal_insert_lsn() - '0/0' END;
	INSERT INTO jrn.structure SELECT s.*;
	IF cap.method = 'trigger' THEN
		INSERT INTO jrn.dd_journal (id, relid, op, new_row)
		VALUES (s.id, s.relid, 'S', concat(s));
	END IF;
END $$;

-- The relation was dropped or detached, or became a partition of another table.
CREATE FUNCTION jrn.forget(cap jrn.capture, s jrn.structure,
	table_stays boolean, late boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	PERFORM jrn.unwire(cap, s.root, s.relid, late);
	s.event := CASE WHEN table_stays THEN 'removed' ELSE 'gone' END;
	-- What it took after it was detached was journalled as its table's.
	s.stale := late AND table_stays AND
		EXISTS (SELECT FROM pg_class c WHERE c.oid = s.relid);
	s.needs_load := false;
	s.late := false;
	s.old_name := NULL;
	s.definition := NULL;
	PERFORM jrn.announce(cap, s);
END $$;

-- Fills in what the step from `was` to `s` means for the relation's rows.
CREATE FUNCTION jrn.judge(was jrn.structure, INOUT s jrn.structure,
	wiring_found text, late boolean) LANGUAGE plpgsql STABLE AS $$
BEGIN
	s.late := late;
	s.stale := EXISTS (SELECT FROM jrn.work w WHERE w.relid = s.relid)
		OR EXISTS (SELECT FROM jsonb_each(was.forms) f
			WHERE s.forms -> f.key <> f.value)
		-- Only partitions record what old rows hold in a new column.
		OR s.relid <> s.root AND EXISTS (SELECT FROM pg_attribute a
			WHERE a.attrelid = s.relid AND a.atthasmissing
			AND NOT was.forms ? ('column ' || a.attnum::text))
		OR s.relid = s.root AND EXISTS (SELECT FROM unnest(was.withheld) number
			WHERE s.forms ? ('column ' || number::text)
			AND number <> ALL (s.withheld))
		OR was.wiring IS NULL AND s.wiring IS NOT NULL
		OR late AND (wiring_found IS DISTINCT FROM was.wiring
			OR s.bound IS DISTINCT FROM was.bound
			OR s.filenode <> was.filenode AND s.attributes <> was.attributes
			OR NOT starts_with(s.layout, was.layout)
			-- A new column called for another trigger function, and the old
			-- one wrote its values under the writers' settings.
			OR s.layout <> was.layout AND s.wiring <> wiring_found);
	IF s.relid <> s.root AND s.name <> was.name THEN
		s.old_name := was.name;
	END IF;
END $$;

-- `arrival` is null if the table was known.  Otherwise it says whether a load
-- brings the rows that it has.
CREATE FUNCTION jrn.track_relation(cap jrn.capture, tab oid, rel oid,
	first boolean, arrival boolean, late boolean, anew boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	was jrn.structure;
	s jrn.structure;
	wiring_found text;
BEGIN
	PERFORM jrn.lock(tab, rel, CASE WHEN anew THEN 'SHARE ROW EXCLUSIVE'
		ELSE 'ACCESS SHARE' END, late);
	wiring_found := jrn.wiring(cap, rel);
	IF cap.method = 'log' THEN
		PERFORM jrn.publish(cap, tab, rel, late);
	ELSE
		PERFORM jrn.make_triggers(cap, tab, rel, late, anew);
	END IF;
	s := jrn.describe(cap, tab, rel);
	s.wiring := jrn.wiring(cap, rel);
	s.first := first;
	s.event := 'set';
	s.needs_load := arrival IS true;
	SELECT * INTO was FROM jrn.tracked t
	WHERE t.capture = cap.id AND t.relid = rel;
	IF FOUND THEN
		s := jrn.judge(was, s, wiring_found, late);
	ELSE
		s.event := CASE WHEN arrival IS NULL THEN 'added' ELSE 'set' END;
		s.stale := NOT s.needs_load AND pg_relation_size(rel) > 0;
		s.late := false;
	END IF;
	PERFORM jrn.announce(cap, s);
END $$;

CREATE FUNCTION jrn.track(cap jrn.capture, tab oid, late boolean, anew boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	wanted boolean := jrn.wants(cap, tab);
	arrival boolean;
	was jrn.structure;
	r record;
BEGIN
	FOR was IN SELECT * FROM jrn.tracked t
		WHERE t.capture = cap.id AND t.root = tab AND NOT (wanted
			AND t.relid IN (SELECT m.relid FROM jrn.relations(tab) m))
		ORDER BY t.relid = tab, t.relid
	LOOP
		PERFORM jrn.forget(cap, was, wanted, late);
	END LOOP;
	IF NOT wanted THEN
		RETURN;
	END IF;
	-- A relation leaves its old table before it joins this one.
	FOR r IN SELECT DISTINCT t.root FROM jrn.relations(tab) m
		JOIN jrn.tracked t USING (relid)
		WHERE t.capture = cap.id AND t.root <> tab
	LOOP
		PERFORM jrn.track(cap, r.root, late, false);
	END LOOP;
	SELECT cap.state = 'new' OR NOT jrn.selected(cap, n.nspname, c.relname)
	INTO arrival FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE c.oid = tab AND NOT EXISTS (SELECT FROM jrn.tracked t
		WHERE t.capture = cap.id AND t.relid = tab);
	FOR r IN SELECT m.* FROM jrn.relations(tab) m
		LEFT JOIN jrn.tracked t ON t.capture = cap.id AND t.relid = m.relid
		WHERE anew OR m.first IS DISTINCT FROM t.first
		OR t.fingerprint <> jrn.fingerprint(cap, m.relid, t.uses)
		ORDER BY m.relid <> tab, m.relid
	LOOP
		PERFORM jrn.track_relation(cap, tab, r.relid, r.first, arrival, late,
			anew);
	END LOOP;
END $$;

-- Sets up one table, or mends it, or lets go of it, as the capture demands.
CREATE FUNCTION jrn.mend(capture_id text, tab regclass,
	anew boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER @SETTINGS@ @BY_INDEX@ AS $$
DECLARE
	cap jrn.capture;
BEGIN
	SET LOCAL lock_timeout = '5s';
	SELECT * INTO STRICT cap FROM jrn.capture c WHERE c.id = capture_id
	FOR NO KEY UPDATE;
	PERFORM jrn.lock(tab, tab, 'ACCESS SHARE', true);
	INSERT INTO jrn.work VALUES (0);
	PERFORM jrn.track(cap, tab, true, anew);
	DELETE FROM jrn.work w WHERE w.relid = 0;
END $$;

-- Removes the states that no change still to be read can refer to.
CREATE FUNCTION jrn.prune(capture_id text) RETURNS void
LANGUAGE sql SECURITY DEFINER @SETTINGS@ AS $$
	DELETE FROM jrn.structure s USING jrn.structure n, jrn.capture cap
	WHERE cap.id = capture_id AND s.capture = cap.id AND n.capture = cap.id
	AND n.relid = s.relid
	AND (n.id > s.id OR n.id = s.id AND n.event IN ('gone', 'removed'))
	AND CASE cap.method
		WHEN 'log' THEN n.place < (SELECT l.restart_lsn - '0/0'
			FROM pg_replication_slots l WHERE l.slot_name = 'jrn_' || capture_id)
		ELSE n.id NOT IN (SELECT j.id FROM jrn.dd_journal j WHERE j.op = 'S')
		END
$$;
