-- Each clause of CREATE TABLE, and the type names of the manual.
CREATE TABLE named (a TINYINT, b "UNSIGNED BIG INT", c INT8, d CHARACTER(20), e VARYING CHARACTER(255),
  f NCHAR(55), g NATIVE CHARACTER(70), h NVARCHAR(100), i CLOB, j DOUBLE PRECISION, k DECIMAL(10, +5),
  l BOOLEAN, m DATE, n DATETIME, o FLOATING POINT, p STRING, q NUMERIC);
INSERT INTO named VALUES (1, 2, 3, 'd', 'e', 'f', 'g', 'h', 'i', 1.5, 2.5, 1, '2024-01-02',
  '2024-01-02 03:04:05', 7, 'p', 8);
CREATE TABLE descending (id INTEGER PRIMARY KEY DESC, v);
CREATE TABLE no_rowid (id INT, v TEXT COLLATE NOCASE, PRIMARY KEY (v DESC, id)) WITHOUT ROWID;
CREATE TABLE trimmed (id INT, v TEXT COLLATE RTRIM UNIQUE ON CONFLICT REPLACE);
CREATE TABLE ignoring (id INTEGER PRIMARY KEY ON CONFLICT IGNORE AUTOINCREMENT,
  v TEXT NOT NULL ON CONFLICT REPLACE DEFAULT 'none' CHECK (v <> ''));
CREATE TABLE [bracketed] (`id` INT, 'v' TEXT /* , w */ DEFAULT (1 || ')'), -- x,
  CONSTRAINT "a, b" UNIQUE (id) CHECK (id > 0));
CREATE TABLE strictly (id INT PRIMARY KEY, v ANY) STRICT, WITHOUT ROWID;
CREATE TABLE partial (id INT, v TEXT);
CREATE UNIQUE INDEX partial_v ON partial (lower(v) DESC) WHERE id > 0;
INSERT INTO descending VALUES (1, 'a'), (2, 'b');
INSERT INTO no_rowid SELECT * FROM descending;
INSERT INTO trimmed SELECT * FROM descending;
INSERT INTO ignoring SELECT * FROM descending;
INSERT INTO bracketed SELECT * FROM descending;
INSERT INTO strictly SELECT * FROM descending;
INSERT INTO partial SELECT * FROM descending;
CREATE VIEW seen AS SELECT * FROM bracketed;
CREATE TRIGGER through INSTEAD OF INSERT ON seen BEGIN INSERT INTO bracketed (id) VALUES (new.id); END;
CREATE TABLE strict_key (k TEXT COLLATE NOCASE, v INT, PRIMARY KEY (k COLLATE BINARY));
CREATE TABLE strict_key_only (k TEXT COLLATE RTRIM, v INT, PRIMARY KEY (k COLLATE BINARY DESC)) WITHOUT ROWID;
INSERT INTO strict_key VALUES ('a', 1), ('A', 2), ('b', 3), ('B', 4);
INSERT INTO strict_key_only VALUES ('a', 1), ('a ', 2), ('b', 3), ('b ', 4);
