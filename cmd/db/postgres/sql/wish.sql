-- What a model asks for single tables: whole old rows, or only some columns.

-- The wishes whose pattern matches the table; see jrn.selected for its names.
CREATE FUNCTION jrn.wishes(cap jrn.capture, tab oid)
RETURNS TABLE (place bigint, columns jsonb) LANGUAGE sql STABLE AS $$
	SELECT w.place, w.wish -> 'columns'
	FROM jsonb_array_elements(cap.wishes) WITH ORDINALITY w (wish, place),
		pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE c.oid = tab AND EXISTS (SELECT FROM unnest(CASE n.nspname
		WHEN 'public' THEN ARRAY['b' || c.relname, 'dpublic.' || c.relname]
		ELSE ARRAY['o' || n.nspname || '.' || c.relname] END) name
		WHERE name ~ (w.wish ->> 'tables'))
$$;

-- The names of the columns that may leave, or null for all.  A table keeps them
-- under a name that no pattern has.
CREATE FUNCTION jrn.kept(cap jrn.capture, tab oid) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
	names text[];
BEGIN
	IF cap.wishes = '[]' THEN
		RETURN NULL;
	END IF;
	SELECT ARRAY(SELECT jsonb_array_elements_text(w.columns)) INTO names
	FROM jrn.wishes(cap, tab) w WHERE w.columns IS NOT NULL
	ORDER BY w.place DESC LIMIT 1;
	IF NOT FOUND THEN
		SELECT t.kept INTO names FROM jrn.tracked t
		WHERE t.capture = cap.id AND t.relid = tab;
	END IF;
	RETURN nullif(names, '{}');
END $$;

CREATE FUNCTION jrn.withheld(tab oid, kept text[]) RETURNS smallint[]
LANGUAGE sql STABLE AS $$
	SELECT ARRAY(SELECT a.attnum FROM pg_attribute a
		WHERE a.attrelid = tab AND a.attnum > 0 AND NOT a.attisdropped
		AND a.attname <> ALL (kept) ORDER BY 1)
$$;

-- A table that withholds its key has none.
CREATE FUNCTION jrn.wants_whole(cap jrn.capture, tab oid) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
	RETURN cap.full_images OR cap.wishes <> '[]' AND (
		EXISTS (SELECT FROM jrn.wishes(cap, tab) w WHERE w.columns IS NULL)
		OR EXISTS (SELECT FROM pg_index i WHERE i.indrelid = tab
			AND (i.indisprimary OR i.indisreplident)
			AND i.indkey::smallint[] && jrn.withheld(tab, jrn.kept(cap, tab))));
END $$;

-- The trigger's arguments name the columns that it records; the others are null.
-- It asks the row for its fields, since the writer's snapshot of the catalog may
-- be old, and asks a null one, so that no user's cast to json runs.
CREATE FUNCTION jrn.record_some() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER @SETTINGS@ AS $$
DECLARE
	query text;
	old_row text := '';
	new_row text := '';
BEGIN
	IF TG_LEVEL = 'ROW' THEN
		EXECUTE $q$SELECT format('SELECT concat(ROW(%s))', string_agg(
				CASE WHEN f.name = ANY ($2) THEN format('($1).%I', f.name)
				ELSE 'NULL::text' END, ', ' ORDER BY f.place))
			FROM (SELECT (CASE WHEN false THEN $1 END).*) r,
				json_object_keys(row_to_json(r.*))
				WITH ORDINALITY f (name, place)$q$
		INTO query USING coalesce(NEW, OLD), TG_ARGV;
	END IF;
	IF TG_OP IN ('UPDATE', 'DELETE') THEN
		EXECUTE query INTO old_row USING OLD;
	END IF;
	IF TG_OP IN ('INSERT', 'UPDATE') THEN
		EXECUTE query INTO new_row USING NEW;
	END IF;
	INSERT INTO jrn.dd_journal (relid, op, old_tid, new_tid, old_row, new_row)
	VALUES (TG_RELID, TG_OP::"char", OLD.ctid, NEW.ctid, old_row, new_row);
	RETURN NULL;
END $$;
