-- Everything in dd_journal, a transaction at a time, in order of last change.
--
-- AFTER triggers fire when their statement ends, so what the application's own
-- triggers or functions do meanwhile is recorded too early.  Such a change is
-- moved behind the one that made the row version which it replaced.  A nested
-- insert is moved behind the update or delete that caused it, which may have
-- freed its key.  Later changes of a moved row move with it.
COPY (
WITH RECURSIVE
-- A truncate or a rewrite ends an era, after which ctids are used again.
tangled AS MATERIALIZED (
	SELECT j.id, j.xid, j.relid, j.op, j.depth, j.old_tid, j.new_tid,
		count(*) FILTER (WHERE j.op IN ('T', 'S')) OVER earlier AS era,
		min(j.id) FILTER (WHERE j.depth = 1) OVER later AS cause
	FROM jrn.dd_journal j WHERE (j.xid, j.relid) IN (
		SELECT xid, relid FROM jrn.dd_journal GROUP BY xid, relid
		HAVING count(*) > 1 AND count(old_tid) > 0 AND count(new_tid) > 0)
	WINDOW earlier AS (PARTITION BY j.xid, j.relid ORDER BY j.id),
		later AS (PARTITION BY j.xid, j.relid ORDER BY j.id DESC)),
moved (id, xid, relid, era, new_tid, behind, step) AS (
	(SELECT c.id, c.xid, c.relid, c.era, c.new_tid, p.id, 1
	FROM tangled c JOIN tangled p USING (xid, relid, era)
	WHERE p.new_tid = c.old_tid AND p.id > c.id
	UNION ALL
	SELECT c.id, c.xid, c.relid, c.era, c.new_tid, p.id, 1
	FROM tangled c JOIN tangled p ON p.id = c.cause AND p.era = c.era
	WHERE c.op = 'I' AND c.depth > 1 AND p.op IN ('U', 'D'))
	UNION ALL
	SELECT c.id, c.xid, c.relid, c.era, c.new_tid, m.behind, m.step + 1
	FROM moved m JOIN tangled c USING (xid, relid, era)
	WHERE c.old_tid = m.new_tid AND c.id <= m.behind)
SELECT j.id, j.xid, (extract(epoch FROM t.at) * 1000000)::bigint, j.who, j.op,
	j.relid, j.old_row, j.new_row, nullif(j.applied, '')
FROM jrn.dd_journal j
JOIN (SELECT xid, max(id) AS last, max(at) AS at FROM jrn.dd_journal
	GROUP BY xid) t USING (xid)
LEFT JOIN (SELECT DISTINCT ON (id) id, behind, step FROM moved
	ORDER BY id, behind DESC, step DESC) m USING (id)
ORDER BY t.last, coalesce(m.behind, j.id), coalesce(m.step, 0), j.id
) TO STDOUT
