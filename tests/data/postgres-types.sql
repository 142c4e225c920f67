-- Every built-in type that a column can have, with its extremes, and the kinds
-- of type that users make.  The tables have no keys: tests add them.

CREATE TABLE numbers (id int, b bool, i2 int2, i4 int4, i8 int8, o oid, f4 real,
  f8 float8, n numeric, bounded numeric(38,12), cash money);
INSERT INTO numbers VALUES
  (1, false, -32768, -2147483648, -9223372036854775808, 0, '-3.4028235e38',
   '-1.7976931348623157e308', -1e-200, -99999999999999999999999999.999999999999,
   '-92233720368547758.08'),
  (2, true, 32767, 2147483647, 9223372036854775807, 4294967295, '1e-45',
   '5e-324', 1e300, 0.000000000001, '92233720368547758.07'),
  (3, true, 0, 0, 9007199254740993, 1, 0.1, 0.1::float8 + 0.2, 1.500, 0, 0),
  (4, true, 0, 0, 0, 1, 'NaN', 'NaN', 'NaN', 'NaN', 0),
  (5, true, 0, 0, 0, 1, 'Infinity', '-Infinity', '-Infinity', 0, 0),
  (6, true, 0, 0, 0, 1, '-0', '-0', 0.0, 0, 0);

CREATE TABLE strings (id int, t text, v varchar(8), c char(4), open bpchar,
  letter "char", nm name, raw bytea, bits bit(3), more varbit, u uuid);
INSERT INTO strings VALUES
  (1, '', '', '', '', '', '', '', '000', '',
   '00000000-0000-0000-0000-000000000000'),
  (2, E'\\N', 'NULL', ' a', 'a  ', '\', 'null', '\x00', '101', '0',
   'ffffffff-ffff-ffff-ffff-ffffffffffff'),
  (3, E'a\n\\.\nb\t\r\b\f\013\001''"', 'é😀', '😀', ' ', '\377', repeat('n', 63),
   '\x5c4e0a0d0900ff', '111', repeat('10', 100)::varbit, gen_random_uuid()),
  (4, (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 9000) g),
   'eight ch', 'four', 'x', 'x', 'x',
   (SELECT string_agg(sha256(g::text::bytea), '') FROM generate_series(1, 9000) g),
   '111', '1', gen_random_uuid());

-- These are loaded in binary.
CREATE TABLE plain_numbers AS SELECT id, b, i2, i4, i8, f4, f8 FROM numbers;
CREATE TABLE plain_oids AS SELECT id, o FROM numbers;
CREATE TABLE plain_strings AS SELECT id, t, v, c, open, raw FROM strings;

CREATE TABLE times (id int, d date, t time, tz timetz, ts timestamp,
  tstz timestamptz, whole timestamp(0), span interval, years interval year);
INSERT INTO times VALUES
  (1, '4713-01-01 BC', '00:00', '00:00+15:59', '4713-01-01 00:00 BC',
   '4713-01-02 00:00+00 BC', '1970-01-01', '-178000000 years', '1 year'),
  (2, '5874897-12-31', '24:00', '24:00-15:59', '294276-12-31 23:59:59.999999',
   '294276-12-30 23:59:59.999999+00', '2038-01-19 03:14:08',
   '1 year 2 mons -3 days +04:05:06.7', '0'),
  (3, 'infinity', '12:00:00.000001', '12:00+05:45', '-infinity', 'infinity',
   'infinity', '-1 day -00:00:00.000001', '-5 years'),
  (4, '2024-03-04', '01:02:03.5', '01:02:03+00', '2024-03-04 05:06:07.1',
   '1890-03-04 05:06:07 Europe/Amsterdam', '0001-01-01', '100000 hours', '0');

CREATE TABLE documents (id int, j json, jb jsonb, jp jsonpath, x xml,
  words tsvector, query tsquery);
INSERT INTO documents VALUES
  (1, 'null', 'null', '$', '', '', 'a'),
  (2, E'{ "z":1,\n\t"z":"\\u0000" }', '{"n": 8765432109876543211.50, "s": "\\"}',
   'strict $.a[*] ? (@ > 2)', 'text <b a="1">&amp;</b>', $$'a b':1A 'c''d':2$$,
   '!a & (b <2> c:*)');

CREATE TABLE shapes (id int, p point, l line, s lseg, b box, open path,
  closed polygon, c circle, boxes box[]);
INSERT INTO shapes VALUES
  (1, '(0.30000000000000004,-1e308)', '{1,-1,0}', '[(0,0),(1,1)]',
   '(2,2),(0,0)', '[(0,0),(1,1)]', '((0,0),(1,1),(2,0))', '<(1,1),2>',
   '{(1,1),(0,0);(3,3),(2,2)}');

CREATE TABLE system (id int, host inet, net cidr, mac macaddr, mac8 macaddr8,
  lsn pg_lsn, place tid, x xid, x8 xid8, c cid, snap pg_snapshot,
  old_snap txid_snapshot, cursor refcursor, class regclass, type regtype,
  config regconfig, proc regprocedure, small int2vector, oids oidvector,
  acl aclitem);
INSERT INTO system VALUES
  (1, '::ffff:1.2.3.4/100', '10/8', '08:00:2b:01:02:03',
   '08:00:2b:01:02:03:04:05', 'FFFFFFFF/FFFFFFFF', '(4294967295,65535)',
   '4294967295', '18446744073709551615', '7', '10:20:10,14', '10:20:', 'c',
   'pg_class', 'int4[]', 'english', 'abs(int)', '1 2', '3 4', '=r/postgres');

CREATE TABLE ranges (id int, i4 int4range, i8 int8range, n numrange, ts tsrange,
  tstz tstzrange, d daterange, many int4multirange, dates datemultirange);
INSERT INTO ranges VALUES
  (1, 'empty', '(,)', '(1.50,2]', '[2024-03-04,infinity]',
   '[2024-03-04 00:00+09,)', '[2024-03-04,2024-04-03)', '{[1,3),[8,)}', '{}');

CREATE TABLE arrays (id int, i int[], grid float8[][], t text[],
  v varchar(3)[], raw bytea[], tstz timestamptz[], j json[]);
INSERT INTO arrays VALUES
  (1, '{}', '{{0.30000000000000004,NaN},{-0,NULL}}',
   ARRAY['', 'NULL', NULL, 'a "b", {c}\', E'\n'], '{abc}', ARRAY['\x00ff'::bytea],
   '{2024-03-04 05:06:07+09}', ARRAY['{ "a": 1 }'::json]),
  (2, '[-1:1]={1,NULL,3}', '{}', '{NULL}', '{}', '{""}', '{}', '{}');

CREATE SCHEMA "Other one";
CREATE TYPE mood AS ENUM ('sad', '', 'it''s "ok", {so}\', 'NULL');
CREATE DOMAIN "Other one".feeling AS mood;
CREATE DOMAIN percent AS numeric(5,2) CHECK (VALUE BETWEEN 0 AND 100);
CREATE DOMAIN discount AS percent CHECK (VALUE <= 50);
CREATE DOMAIN counts AS int[];
CREATE TYPE price AS (amount percent, "the unit" text, felt mood);
CREATE TYPE word_range AS RANGE (subtype = text, collation = "C");
CREATE TABLE made (id int, m mood, moods mood[], f "Other one".feeling,
  cut discount, cuts discount[], c counts, cost price, costs price[],
  words word_range, all_words word_multirange);
INSERT INTO made VALUES
  (1, '', '{sad,"NULL",NULL}', 'it''s "ok", {so}\', 12.5, '{1,NULL}', '{1}',
   ROW(3.1, 'a "b", (c)', 'sad'), ARRAY[ROW(1, '', '')::price, NULL], '[a,b)',
   '{[a,b),[x,)}'),
  (2, 'NULL', '{}', 'sad', 0, '{}', '{}', ROW(NULL, NULL, NULL), '{}', 'empty',
   '{}');

SELECT format('INSERT INTO %I (id) VALUES (0)', tablename)
FROM pg_tables WHERE schemaname = 'public' \gexec
