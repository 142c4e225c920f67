-- Connecting one relation to a capture, and taking it off again.  `late` is
-- true unless this happens inside the application's own DDL.

-- Writers queue behind a strong lock that waits, so it waits only briefly.  The
-- weak one before it stops no writer, and outwaits an autovacuum.
CREATE FUNCTION jrn.lock(tab oid, rel oid, mode text, late boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	names text := (SELECT string_agg('ONLY ' || c.oid::regclass::text, ', '
			ORDER BY c.oid <> tab) FROM pg_class c
		WHERE c.relkind IN ('r', 'p')
		AND (c.oid = rel OR late AND c.oid = tab));
BEGIN
	IF names IS NULL THEN
		RETURN;
	END IF;
	IF late AND mode <> 'ACCESS SHARE' THEN
		SET LOCAL lock_timeout = '1500ms';
		EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', names);
	END IF;
	IF late THEN
		SET LOCAL lock_timeout = '200ms';
	END IF;
	EXECUTE format('LOCK %s IN %s MODE', names, mode);
END $$;

-- What carries the relation's changes.  It differs after any interruption.
CREATE FUNCTION jrn.wiring(cap jrn.capture, rel oid) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
	IF cap.method = 'trigger' THEN
		RETURN (SELECT string_agg(concat(t.oid, '/', t.version), ' '
			ORDER BY t.oid) FROM jrn.triggers t WHERE t.tgrelid = rel);
	ELSIF (SELECT c.relkind FROM pg_class c WHERE c.oid = rel) = 'p' THEN
		RETURN '';
	END IF;
	RETURN (SELECT r.oid::text FROM pg_publication_rel r
		JOIN pg_publication p ON p.oid = r.prpubid
		WHERE r.prrelid = rel AND p.pubname = 'jrn_' || cap.id);
END $$;

CREATE FUNCTION jrn.restore_identity(tab oid, rel oid, late boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	was jrn.identity;
	clause text;
	keyed boolean;
BEGIN
	SELECT * INTO was FROM jrn.identity i WHERE i.relid = rel::regclass;
	IF NOT FOUND OR EXISTS (SELECT FROM jrn.capture cap
		WHERE cap.method = 'log' AND jrn.wiring(cap, rel) IS NOT NULL) THEN
		RETURN;
	END IF;
	DELETE FROM jrn.identity i WHERE i.relid = was.relid;
	SELECT format('USING INDEX %I', c.relname) INTO clause
	FROM pg_class c WHERE c.oid = was.index;
	keyed := FOUND OR was.kind <> 'n' AND EXISTS (SELECT FROM pg_index i
		WHERE i.indrelid = rel AND i.indisprimary AND i.indimmediate);
	-- With no key, someone else's publication would make its updates fail.
	IF EXISTS (SELECT FROM pg_class c WHERE c.oid = rel AND c.relreplident = 'f')
	AND (keyed OR NOT EXISTS (SELECT FROM pg_publication p,
		pg_get_publication_tables(p.pubname::text) t
		WHERE (p.pubupdate OR p.pubdelete) AND t.relid IN (tab, rel))) THEN
		PERFORM jrn.lock(tab, rel, 'ACCESS EXCLUSIVE', late);
		EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY %s',
			rel::regclass, coalesce(clause,
			CASE was.kind WHEN 'n' THEN 'NOTHING' ELSE 'DEFAULT' END));
	END IF;
END $$;

CREATE FUNCTION jrn.unwire(cap jrn.capture, tab oid, rel oid, late boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	name name;
BEGIN
	IF cap.method = 'log' THEN
		IF jrn.wiring(cap, rel) <> '' THEN
			PERFORM jrn.lock(tab, rel, 'SHARE UPDATE EXCLUSIVE', late);
			EXECUTE format('ALTER PUBLICATION %I DROP TABLE ONLY %s',
				'jrn_' || cap.id, rel::regclass);
		END IF;
		PERFORM jrn.restore_identity(tab, rel, late);
		RETURN;
	END IF;
	FOR name IN SELECT t.tgname FROM jrn.triggers t WHERE t.tgrelid = rel LOOP
		PERFORM jrn.lock(tab, rel, 'ACCESS EXCLUSIVE', late);
		EXECUTE format('DROP TRIGGER %I ON %s', name, rel::regclass);
	END LOOP;
END $$;

-- Partitions are published one by one.  Publishing their table would publish a
-- new one before it had a replica identity, and its updates would fail.
CREATE FUNCTION jrn.publish(cap jrn.capture, tab oid, rel oid, late boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	c pg_class;
	keyed boolean := @LOGS_KEY@;
	virtual boolean := EXISTS (SELECT FROM pg_attribute a
		WHERE a.attrelid = rel AND a.attgenerated = 'v' AND NOT a.attisdropped);
BEGIN
	SELECT * INTO c FROM pg_class WHERE oid = rel;
	-- The server refuses to log a whole row that has a virtual column.
	IF c.relkind <> 'r' OR c.relpersistence <> 'p' OR virtual AND NOT keyed THEN
		PERFORM jrn.unwire(cap, tab, rel, late);
		RETURN;
	END IF;
	IF c.relreplident <> 'f'
	AND (NOT keyed OR NOT virtual AND jrn.wants_whole(cap, tab)) THEN
		PERFORM jrn.lock(tab, rel, 'ACCESS EXCLUSIVE', late);
		DELETE FROM jrn.identity i WHERE i.relid = rel::regclass;
		INSERT INTO jrn.identity VALUES (rel, c.relreplident,
			(SELECT i.indexrelid FROM pg_index i
			WHERE i.indrelid = rel AND i.indisreplident));
		EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY FULL',
			rel::regclass);
	END IF;
	IF jrn.wiring(cap, rel) IS NULL THEN
		-- A writer that is under way would commit rows that are never sent.
		-- For a new capture, making the slot waits for those.
		PERFORM jrn.lock(tab, rel, CASE cap.state WHEN 'new'
			THEN 'SHARE UPDATE EXCLUSIVE' ELSE 'SHARE ROW EXCLUSIVE' END, late);
		EXECUTE format('ALTER PUBLICATION %I ADD TABLE ONLY %s',
			'jrn_' || cap.id, rel::regclass);
	END IF;
END $$;

CREATE FUNCTION jrn.make_triggers(cap jrn.capture, tab oid, rel oid,
	late boolean, anew boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	kind "char" := (SELECT c.relkind FROM pg_class c WHERE c.oid = rel);
	names name[] := CASE kind WHEN 'r' THEN '{jrn_row, jrn_truncate}'
		WHEN 'p' THEN '{jrn_truncate}' ELSE '{}' END;
	kept text[] := jrn.kept(cap, tab);
	recorder regproc := CASE WHEN kept IS NULL THEN jrn.recorder(rel)
		ELSE 'jrn.record_some' END;
	arguments text;
	stored bytea;
	present name[];
	sound boolean;
	name name;
BEGIN
	SELECT string_agg(quote_literal(k), ', '), coalesce(string_agg(
		convert_to(k, getdatabaseencoding()) || decode('00', 'hex'), ''), '')
	INTO arguments, stored FROM unnest(kept) k;
	SELECT coalesce(array_agg(t.tgname ORDER BY t.tgname), '{}'),
		bool_and(t.tgenabled = 'A' AND t.tgfoid = recorder AND t.tgargs = stored)
	INTO present, sound FROM jrn.triggers t WHERE t.tgrelid = rel;
	IF present = names AND sound AND NOT anew THEN
		RETURN;
	ELSIF NOT present <@ names THEN
		PERFORM jrn.unwire(cap, tab, rel, late);
	END IF;
	PERFORM jrn.lock(tab, rel, 'SHARE ROW EXCLUSIVE', late);
	FOREACH name IN ARRAY names LOOP
		EXECUTE format('CREATE OR REPLACE TRIGGER %I %s ON %s FOR EACH %s '
			'EXECUTE FUNCTION %s(%s)', name, CASE name WHEN 'jrn_row'
			THEN 'AFTER INSERT OR UPDATE OR DELETE' ELSE 'BEFORE TRUNCATE' END,
			rel::regclass,
			CASE name WHEN 'jrn_row' THEN 'ROW' ELSE 'STATEMENT' END,
			recorder, arguments);
		EXECUTE format('ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %I',
			rel::regclass, name);
	END LOOP;
END $$;
