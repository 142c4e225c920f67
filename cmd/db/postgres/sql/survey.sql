-- Every user's table, with what bears on capturing it or its partitions.
-- Tables are changed by the owner of our functions, once there are any.
SELECT n.nspname, c.relname, c.oid::regclass, facts.*
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, LATERAL (
	SELECT bool_and(pg_has_role(coalesce((SELECT p.proowner FROM pg_proc p
			JOIN pg_namespace s ON s.oid = p.pronamespace
			WHERE s.nspname = 'jrn' AND p.proname = 'mend'),
			to_regrole(quote_ident(current_user))::oid),
			m.relowner, 'USAGE')),
		bool_or(m.relpersistence = 'u'),
		bool_or(m.relkind = 'f'),
		bool_or(m.relkind = 'r' AND m.relpersistence = 'p'
			AND m.relreplident <> 'f' AND NOT keyed),
		bool_or(m.relkind = 'r' AND NOT keyed AND EXISTS (SELECT FROM pg_attribute a
			WHERE a.attrelid = m.oid AND a.attgenerated = 'v'))
	FROM pg_class m, LATERAL (SELECT @LOGS_KEY@
		FROM (SELECT c.oid, m.oid) given (tab, rel)) k (keyed)
	WHERE m.oid = ANY (c.oid || CASE c.relkind WHEN 'p' THEN
		ARRAY(SELECT t.relid::oid FROM pg_partition_tree(c.oid) t) END)) facts
WHERE @USER_TABLE@
ORDER BY n.nspname, c.relname
