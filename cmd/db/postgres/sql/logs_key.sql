(
	-- Whether the log tells the key of table `tab` for each row of `rel`,
	-- which is that table or a partition of it.
	EXISTS (SELECT FROM pg_index ki JOIN pg_class kc ON kc.oid = ki.indrelid
	WHERE ki.indrelid = rel AND ki.indimmediate AND ki.indisvalid
	AND CASE kc.relreplident WHEN 'i' THEN ki.indisreplident
		WHEN 'd' THEN ki.indisprimary END
	AND NOT EXISTS (SELECT FROM pg_attribute ka WHERE ka.attrelid = rel
		AND ka.attnum = ANY (ki.indkey) AND ka.attgenerated <> '')
	AND (rel = tab OR pg_partition_root(ki.indexrelid)::oid = (
		SELECT kt.indexrelid FROM pg_index kt WHERE kt.indrelid = tab
		AND kt.indisvalid AND (kt.indisreplident OR kt.indisprimary)
		ORDER BY kt.indisreplident DESC LIMIT 1))))
