-- Removing a capture whose tables were let go of, and with the last, the rest.

CREATE FUNCTION jrn.uninstall(capture_id text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER @SETTINGS@ AS $$
DECLARE
	cap jrn.capture;
BEGIN
	SET LOCAL lock_timeout = '200ms';
	LOCK jrn.capture IN EXCLUSIVE MODE;
	INSERT INTO jrn.work VALUES (0);
	DELETE FROM jrn.capture c WHERE c.id = capture_id RETURNING * INTO cap;
	DELETE FROM jrn.structure s WHERE s.capture = cap.id;
	IF cap.method = 'log' THEN
		EXECUTE format('DROP PUBLICATION IF EXISTS %I', 'jrn_' || cap.id);
	ELSIF cap.method = 'trigger' THEN
		-- A restored dump has triggers on tables whose oids we never knew.
		PERFORM jrn.unwire(cap, t.tgrelid, t.tgrelid, true) FROM jrn.triggers t;
		TRUNCATE jrn.dd_journal;
	END IF;
	PERFORM jrn.restore_identity(i.relid, i.relid, true) FROM jrn.identity i;
	IF EXISTS (SELECT FROM jrn.capture) THEN
		DELETE FROM jrn.work w WHERE w.relid = 0;
		RETURN;
	END IF;
	DROP EVENT TRIGGER IF EXISTS jrn_ddl;
	DROP EVENT TRIGGER IF EXISTS jrn_drop;
	DROP EVENT TRIGGER IF EXISTS jrn_rewrite;
	EXECUTE (SELECT 'DROP FUNCTION ' ||
		string_agg(p.oid::regprocedure::text, ', ') FROM pg_proc p
		WHERE p.pronamespace = 'jrn'::regnamespace);
	DROP VIEW jrn.tracked, jrn.triggers;
	DROP TABLE jrn.dd_journal, jrn.work, jrn.structure, jrn.identity,
		jrn.selection, jrn.capture;
	DROP SEQUENCE jrn.change_id;
	BEGIN
		DROP SCHEMA jrn;
	EXCEPTION WHEN dependent_objects_still_exist THEN
		NULL; -- This database is a target too.
	END;
END $$;
