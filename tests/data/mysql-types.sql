-- Every type that both servers have, with its least, its greatest and an
-- awkward value.
SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';

CREATE TABLE numbers (
  id int AUTO_INCREMENT PRIMARY KEY,
  i1 tinyint, u1 tinyint unsigned, i2 smallint, u2 smallint unsigned,
  i3 mediumint, u3 mediumint unsigned, i4 int, u4 int unsigned,
  i8 bigint, u8 bigint unsigned, flag tinyint(1), padded int(6) zerofill,
  y year, f float, d double, fixed float(7,3), n decimal(65,30),
  whole decimal(20) unsigned, b1 bit, b9 bit(9), b64 bit(64));
INSERT INTO numbers VALUES
  (0, -128, 0, -32768, 0, -8388608, 0, -2147483648, 0, -9223372036854775808, 0,
   -7, 0, 0, -3.4028234e38, -1.7976931348623157e308, -9999.999,
   -99999999999999999999999999999999999.999999999999999999999999999999, 0,
   0, 0, 0),
  (1, 127, 255, 32767, 65535, 8388607, 16777215, 2147483647, 4294967295,
   9223372036854775807, 18446744073709551615, 1, 42, 2155, 16777216, 5e-324,
   1.234, 0.000000000000000000000000000001, 99999999999999999999,
   1, 256, 18446744073709551615),
  (2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1234567, 1901, 1.2345678,
   0.30000000000000004, 0.001, 1.5, 1, 0, 92, 2594);
INSERT INTO numbers (id) VALUES (3);

CREATE TABLE `strings ``?'` (
  id int PRIMARY KEY, c char(4), `v ``?1` varchar(20), t text,
  latin varchar(9) CHARACTER SET latin1, wide varchar(9) CHARACTER SET utf16,
  jis tinytext CHARACTER SET sjis, bn binary(3), vb varbinary(9), bl blob,
  e enum('a', 'it''s', 'x,y', '2', '1', 'é', 'b\\s') CHARACTER SET latin1,
  s set('p', 'q', 'r'), j json, g geometry, pt point);
INSERT INTO `strings ``?'` VALUES
  (1, '', '', '', '', '', '', '', '', '', 'a', '', 'null', NULL, NULL),
  (2, ' a', 'a\t\n\r\\N''" ', '😀 \\', 'é€', '😀', '表ソ', x'5c', x'e35c270009',
   x'ff0a5c4e', 'it''s', 'r,p', '{"a": [1, 2.5, "é\\n\\"", null], "b": {}}',
   ST_GeomFromText('LINESTRING(0 0, 1 2)', 3857), point(1.5, -2)),
  (3, 'NULL', 'NULL', '\\N', 'A', 'a', 'a', 'abc', 'NULL', '\\N', '1', 'p,q,r',
   '[18446744073709551615, -9223372036854775808]', point(0, 0), point(0, 0));
INSERT INTO `strings ``?'` (id, e) VALUES (4, NULL), (5, 'é'), (6, 'b\\s');

CREATE TABLE moments (
  id int PRIMARY KEY, d date, t time(6), dt datetime(6), whole datetime,
  ts timestamp(6) NULL);
INSERT INTO moments VALUES
  (1, '0001-01-01', '00:00:00', '0001-01-01 00:00:00', '2020-10-10 10:10:10',
   '1970-01-01 00:00:01'),
  (2, '9999-12-31', '23:59:59.999999', '9999-12-31 23:59:59.999999',
   '2000-01-01 00:00:00', '2038-01-19 03:14:07.999999'),
  (3, '2024-02-29', '10:00:00.5', '2024-02-29 10:00:00.010', NULL,
   '2024-03-31 02:30:00.1'),
  (4, NULL, NULL, NULL, NULL, NULL);

CREATE TABLE derived (
  id int PRIMARY KEY, name varchar(9), hidden int INVISIBLE,
  twice int AS (id * 2) VIRTUAL,
  greeting varchar(20) AS (concat('hi ', name)) STORED);
INSERT INTO derived (id, name, hidden) VALUES (1, 'Ann', 7), (2, NULL, NULL);
