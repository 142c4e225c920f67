ALTER TABLE instant ADD w int DEFAULT 4 FIRST, DROP n, ALGORITHM = INSTANT;
ALTER TABLE functional ADD UNIQUE ((n + 1)), ADD j json DEFAULT (json_array(1, 2)),
  ADD INDEX many ((CAST(j AS unsigned ARRAY)));
ALTER TABLE functional ADD last int;
ALTER TABLE unseen ALTER n SET INVISIBLE, ADD KEY i (v) INVISIBLE;
ALTER TABLE unseen ALTER n SET VISIBLE, ALTER INDEX i VISIBLE, ALTER v SET DEFAULT (upper('a'));
ALTER TABLE unchecked ADD CONSTRAINT small CHECK (n < 0) NOT ENFORCED, COMPRESSION = 'none';
ALTER TABLE unchecked ALTER CHECK small NOT ENFORCED, ADD g int AS (n) VIRTUAL, WITHOUT VALIDATION;
ALTER TABLE unchecked DROP CHECK small, SECONDARY_ENGINE_ATTRIBUTE = '', AUTOEXTEND_SIZE = 4M;
CREATE TABLE placed (id int STORAGE DISK COLUMN_FORMAT FIXED, p point NOT NULL SRID 4326, c geomcollection,
  SPATIAL KEY (p)) TABLESPACE innodb_file_per_table;
INSERT INTO placed VALUES ROW(2, ST_GeomFromText('POINT(1 2)', 4326), geomcollection());
CREATE TABLE tabled AS TABLE model;
CREATE TABLE functions (id int PRIMARY KEY, n int, KEY ((n * 2)));
INSERT INTO functions VALUES (2, 2);
SET sql_generate_invisible_primary_key = 1;
CREATE TABLE given (id int);
INSERT INTO given VALUES (2), (2);
UPDATE instant SET id = 5 WHERE id = 2;
UPDATE functional SET id = 5 WHERE id = 2;
UPDATE unseen SET id = 5 WHERE id = 2;
UPDATE unchecked SET id = 5 WHERE id = 2;
UPDATE placed SET id = 5 WHERE id = 2;
UPDATE tabled SET id = 5 WHERE id = 2;
UPDATE functions SET id = 5 WHERE id = 2;
UPDATE given SET id = 5 WHERE id = 2;
