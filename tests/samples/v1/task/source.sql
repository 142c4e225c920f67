PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE item (id integer primary key, name text);
INSERT INTO item VALUES(1,'unpulled');
CREATE TABLE sale (item, note);
INSERT INTO sale VALUES(1,'first');
INSERT INTO sale VALUES(1,'applied');
INSERT INTO sale VALUES(1,'journalled');
CREATE TABLE jrn_capture (capture_id TEXT, journal_id TEXT, folder TEXT,
  selections TEXT, pull INTEGER, taken TEXT, last_table_id INTEGER,
  made_sequence INTEGER, numbered TEXT, choices TEXT);
INSERT INTO jrn_capture VALUES('be71c3f1ab49233b','5782ba66c708538a','/tmp/sample/shop','%2A',2,'2@1798232907663',2,1,'','');
CREATE TABLE jrn_witness (nothing_else);
INSERT INTO jrn_witness VALUES(NULL);
CREATE TABLE jrn_table (id INTEGER PRIMARY KEY, name TEXT, stamp INTEGER,
  unique_stamp INTEGER, last_column_id INTEGER, choice TEXT);
INSERT INTO jrn_table VALUES(1,'item',2508805933630394352,6319061164684788773,2,'');
INSERT INTO jrn_table VALUES(2,'sale',4768202096686871847,0,2,'');
CREATE TABLE jrn_column (tab INTEGER, position INTEGER, id INTEGER, name TEXT,
  fill, withheld, PRIMARY KEY (tab, position)) WITHOUT ROWID;
INSERT INTO jrn_column VALUES(1,0,1,'id',NULL,0);
INSERT INTO jrn_column VALUES(1,1,2,'name',NULL,0);
INSERT INTO jrn_column VALUES(2,0,1,'item',NULL,0);
INSERT INTO jrn_column VALUES(2,1,2,'note',NULL,0);
CREATE TABLE jrn_conflict (id INTEGER PRIMARY KEY, tab, at, writer, part, k1, k2, k3, k4, k5, k6, k7, k8, k9, k10, k11, k12, k13, k14, k15, k16, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15, v16, v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28, v29, v30, v31, v32);
CREATE TABLE dd_journal (id INTEGER PRIMARY KEY AUTOINCREMENT, tab, op, at, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15, v16, v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28, v29, v30, v31, v32);
INSERT INTO dd_journal VALUES(3,1,'B',2461400.3808767823502,1,'pen',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO dd_journal VALUES(4,1,'U',2461400.3808767823502,1,'unpulled',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('dd_journal',4);
CREATE INDEX jrn_marks ON dd_journal (tab) WHERE length(op) > 1;
CREATE TRIGGER jrn_1_before_insert BEFORE INSERT ON "item"
WHEN EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = NEW."id")
BEGIN
  DELETE FROM jrn_conflict WHERE at <> julianday('now') OR tab = 1 AND id <=
    (SELECT id FROM jrn_conflict WHERE tab = 1 ORDER BY id DESC LIMIT 1 OFFSET 17);
  DELETE FROM jrn_conflict WHERE tab = 1 AND EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = jrn_conflict.k1 AND jrn_row."id" = NEW."id");
  INSERT INTO jrn_conflict (tab, at, part, writer, k1, v1, v2)
    SELECT 1, julianday('now'), 0, NULL, jrn_row."id", jrn_row."id", jrn_row."name" FROM "item" AS jrn_row WHERE jrn_row."id" = NEW."id";
END;
CREATE TRIGGER jrn_1_before_update BEFORE UPDATE ON "item"
WHEN EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = NEW."id" AND NOT (jrn_row."id" = OLD."id"))
  OR EXISTS (SELECT 1 FROM jrn_conflict WHERE tab = 1 AND at = julianday('now') AND writer = OLD."id" AND NOT EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = jrn_conflict.k1))
BEGIN
  INSERT INTO dd_journal (tab, op, at) SELECT 1, 'doubt', julianday('now')
    WHERE EXISTS (SELECT 1 FROM jrn_conflict WHERE tab = 1 AND at = julianday('now') AND writer = OLD."id" AND NOT EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = jrn_conflict.k1));
  DELETE FROM jrn_conflict WHERE at <> julianday('now') OR tab = 1 AND id <=
    (SELECT id FROM jrn_conflict WHERE tab = 1 ORDER BY id DESC LIMIT 1 OFFSET 17);
  DELETE FROM jrn_conflict WHERE tab = 1 AND EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = jrn_conflict.k1 AND jrn_row."id" = NEW."id" AND NOT (jrn_row."id" = OLD."id"));
  INSERT INTO jrn_conflict (tab, at, part, writer, k1, v1, v2)
    SELECT 1, julianday('now'), 0, OLD."id", jrn_row."id", jrn_row."id", jrn_row."name" FROM "item" AS jrn_row WHERE jrn_row."id" = NEW."id" AND NOT (jrn_row."id" = OLD."id");
END;
CREATE TRIGGER jrn_1_insert AFTER INSERT ON "item" BEGIN
  INSERT INTO dd_journal (tab, op, at) SELECT 1, 'doubt', julianday('now')
    WHERE NOT EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = NEW."id" AND (1 AND +jrn_row."name" IS NEW."name"));
  INSERT INTO dd_journal (tab, op, at, v1, v2)
    SELECT tab, CASE part WHEN 0 THEN 'D' ELSE '+' END, at, v1, v2
    FROM jrn_conflict WHERE at = julianday('now') AND tab = 1 AND writer IS NULL
    AND NOT EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = jrn_conflict.k1 AND NOT (jrn_row."id" = NEW."id")) ORDER BY id;
  DELETE FROM jrn_conflict WHERE at <> julianday('now') OR tab = 1 AND writer IS NULL
    AND NOT EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = jrn_conflict.k1 AND NOT (jrn_row."id" = NEW."id"));
  INSERT INTO dd_journal (tab, op, at, v1, v2)
    VALUES (1, 'I', julianday('now'), NEW."id", NEW."name");
END;
CREATE TRIGGER jrn_1_update AFTER UPDATE ON "item" BEGIN
  INSERT INTO dd_journal (tab, op, at) SELECT 1, 'doubt', julianday('now')
    WHERE NOT EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = NEW."id" AND (1 AND +jrn_row."name" IS NEW."name"));
  INSERT INTO dd_journal (tab, op, at, v1, v2)
    SELECT tab, CASE part WHEN 0 THEN 'D' ELSE '+' END, at, v1, v2
    FROM jrn_conflict WHERE at = julianday('now') AND tab = 1 AND writer IS OLD."id" AND NOT (tab = 1 AND k1 = OLD."id")
    AND NOT EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = jrn_conflict.k1 AND NOT (jrn_row."id" = NEW."id")) ORDER BY id;
  DELETE FROM jrn_conflict WHERE at <> julianday('now') OR tab = 1 AND writer IS OLD."id" AND NOT (tab = 1 AND k1 = OLD."id")
    AND NOT EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = jrn_conflict.k1 AND NOT (jrn_row."id" = NEW."id"));
  UPDATE jrn_conflict SET k1 = NEW."id", v1 = NEW."id", v2 = NEW."name"
    WHERE part = 0 AND tab = 1 AND k1 = OLD."id";
  INSERT INTO dd_journal (tab, op, at, v1, v2)
    VALUES (1, 'B', julianday('now'), OLD."id", OLD."name");
  INSERT INTO dd_journal (tab, op, at, v1, v2)
    VALUES (1, 'U', julianday('now'), NEW."id", NEW."name");
END;
CREATE TRIGGER jrn_1_delete AFTER DELETE ON "item" BEGIN
  DELETE FROM jrn_conflict WHERE tab = 1 AND k1 = OLD."id";
  INSERT INTO dd_journal (tab, op, at) SELECT 1, 'doubt', julianday('now')
    WHERE EXISTS (SELECT 1 FROM jrn_conflict WHERE tab = 1 AND at = julianday('now') AND writer = OLD."id" AND NOT EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = jrn_conflict.k1))
    OR EXISTS (SELECT 1 FROM "item" AS jrn_row WHERE jrn_row."id" = OLD."id");
  INSERT INTO dd_journal (tab, op, at, v1, v2)
    VALUES (1, 'D', julianday('now'), OLD."id", OLD."name");
END;
CREATE TRIGGER jrn_2_before_insert BEFORE INSERT ON "sale"
WHEN EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = NEW."_rowid_")
BEGIN
  DELETE FROM jrn_conflict WHERE at <> julianday('now') OR tab = 2 AND id <=
    (SELECT id FROM jrn_conflict WHERE tab = 2 ORDER BY id DESC LIMIT 1 OFFSET 17);
  DELETE FROM jrn_conflict WHERE tab = 2 AND EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = jrn_conflict.k1 AND jrn_row."_rowid_" = NEW."_rowid_");
  INSERT INTO jrn_conflict (tab, at, part, writer, k1, v1, v2, v3)
    SELECT 2, julianday('now'), 0, NULL, jrn_row."_rowid_", jrn_row."item", jrn_row."note", jrn_row."_rowid_" FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = NEW."_rowid_";
END;
CREATE TRIGGER jrn_2_before_update BEFORE UPDATE ON "sale"
WHEN EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = NEW."_rowid_" AND NOT (jrn_row."_rowid_" = OLD."_rowid_"))
  OR EXISTS (SELECT 1 FROM jrn_conflict WHERE tab = 2 AND at = julianday('now') AND writer = OLD."_rowid_" AND NOT EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = jrn_conflict.k1))
BEGIN
  INSERT INTO dd_journal (tab, op, at) SELECT 2, 'doubt', julianday('now')
    WHERE EXISTS (SELECT 1 FROM jrn_conflict WHERE tab = 2 AND at = julianday('now') AND writer = OLD."_rowid_" AND NOT EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = jrn_conflict.k1));
  DELETE FROM jrn_conflict WHERE at <> julianday('now') OR tab = 2 AND id <=
    (SELECT id FROM jrn_conflict WHERE tab = 2 ORDER BY id DESC LIMIT 1 OFFSET 17);
  DELETE FROM jrn_conflict WHERE tab = 2 AND EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = jrn_conflict.k1 AND jrn_row."_rowid_" = NEW."_rowid_" AND NOT (jrn_row."_rowid_" = OLD."_rowid_"));
  INSERT INTO jrn_conflict (tab, at, part, writer, k1, v1, v2, v3)
    SELECT 2, julianday('now'), 0, OLD."_rowid_", jrn_row."_rowid_", jrn_row."item", jrn_row."note", jrn_row."_rowid_" FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = NEW."_rowid_" AND NOT (jrn_row."_rowid_" = OLD."_rowid_");
END;
CREATE TRIGGER jrn_2_insert AFTER INSERT ON "sale" BEGIN
  INSERT INTO dd_journal (tab, op, at) SELECT 2, 'doubt', julianday('now')
    WHERE NOT EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = NEW."_rowid_" AND (1 AND +jrn_row."item" IS NEW."item" AND +jrn_row."note" IS NEW."note"));
  INSERT INTO dd_journal (tab, op, at, v1, v2, v3)
    SELECT tab, CASE part WHEN 0 THEN 'D' ELSE '+' END, at, v1, v2, v3
    FROM jrn_conflict WHERE at = julianday('now') AND tab = 2 AND writer IS NULL
    AND NOT EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = jrn_conflict.k1 AND NOT (jrn_row."_rowid_" = NEW."_rowid_")) ORDER BY id;
  DELETE FROM jrn_conflict WHERE at <> julianday('now') OR tab = 2 AND writer IS NULL
    AND NOT EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = jrn_conflict.k1 AND NOT (jrn_row."_rowid_" = NEW."_rowid_"));
  INSERT INTO dd_journal (tab, op, at, v1, v2, v3)
    VALUES (2, 'I', julianday('now'), NEW."item", NEW."note", NEW."_rowid_");
END;
CREATE TRIGGER jrn_2_update AFTER UPDATE ON "sale" BEGIN
  INSERT INTO dd_journal (tab, op, at) SELECT 2, 'doubt', julianday('now')
    WHERE NOT EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = NEW."_rowid_" AND (1 AND +jrn_row."item" IS NEW."item" AND +jrn_row."note" IS NEW."note"));
  INSERT INTO dd_journal (tab, op, at, v1, v2, v3)
    SELECT tab, CASE part WHEN 0 THEN 'D' ELSE '+' END, at, v1, v2, v3
    FROM jrn_conflict WHERE at = julianday('now') AND tab = 2 AND writer IS OLD."_rowid_" AND NOT (tab = 2 AND k1 = OLD."_rowid_")
    AND NOT EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = jrn_conflict.k1 AND NOT (jrn_row."_rowid_" = NEW."_rowid_")) ORDER BY id;
  DELETE FROM jrn_conflict WHERE at <> julianday('now') OR tab = 2 AND writer IS OLD."_rowid_" AND NOT (tab = 2 AND k1 = OLD."_rowid_")
    AND NOT EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = jrn_conflict.k1 AND NOT (jrn_row."_rowid_" = NEW."_rowid_"));
  UPDATE jrn_conflict SET k1 = NEW."_rowid_", v1 = NEW."item", v2 = NEW."note", v3 = NEW."_rowid_"
    WHERE part = 0 AND tab = 2 AND k1 = OLD."_rowid_";
  INSERT INTO dd_journal (tab, op, at, v1, v2, v3)
    VALUES (2, 'B', julianday('now'), OLD."item", OLD."note", OLD."_rowid_");
  INSERT INTO dd_journal (tab, op, at, v1, v2, v3)
    VALUES (2, 'U', julianday('now'), NEW."item", NEW."note", NEW."_rowid_");
END;
CREATE TRIGGER jrn_2_delete AFTER DELETE ON "sale" BEGIN
  DELETE FROM jrn_conflict WHERE tab = 2 AND k1 = OLD."_rowid_";
  INSERT INTO dd_journal (tab, op, at) SELECT 2, 'doubt', julianday('now')
    WHERE EXISTS (SELECT 1 FROM jrn_conflict WHERE tab = 2 AND at = julianday('now') AND writer = OLD."_rowid_" AND NOT EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = jrn_conflict.k1))
    OR EXISTS (SELECT 1 FROM "sale" AS jrn_row WHERE jrn_row."_rowid_" = OLD."_rowid_");
  INSERT INTO dd_journal (tab, op, at, v1, v2, v3)
    VALUES (2, 'D', julianday('now'), OLD."item", OLD."note", OLD."_rowid_");
END;
CREATE TRIGGER jrn_seal AFTER DELETE ON jrn_capture BEGIN SELECT 1; END;
COMMIT;
