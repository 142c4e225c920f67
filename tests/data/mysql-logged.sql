-- Values whose form in the binary log has cases of its own.
SET sql_mode = 'ALLOW_INVALID_DATES';

CREATE TABLE clocks (t0 time, t1 time(1), t3 time(3), t5 time(5), d date,
  d2 datetime(2), d4 datetime(4), s timestamp NULL, s3 timestamp(3) NULL);
INSERT INTO clocks VALUES
  ('-838:59:59', '-00:00:00.1', '-01:00:00.001', '-838:59:58.99999', '2020-02-31',
   '0000-00-00', '2020-00-05 23:59:59.0001', 0, '1970-01-01 00:00:01.001'),
  ('838:59:59', '-00:00:01', '00:00:00.999', '-00:00:00.00001', '0000-00-00',
   '9999-12-31 23:59:59.99', '1000-01-01', '2024-02-29 12:00:00', 0);

CREATE TABLE packed (a decimal(9,9), b decimal(10,1), c decimal(18,9),
  d decimal(1), e decimal(19,10) zerofill);
INSERT INTO packed VALUES (-0.000000001, -100000000.1, 999999999.999999999, -9, 0),
  (0, 0, -0.5, 0, 100000000.0000000001);

CREATE TABLE scripts (a char(255), b varchar(300) CHARSET big5,
  c text CHARSET gbk, d char(5) CHARSET ucs2, e varchar(5) CHARSET utf32,
  f char(5) CHARSET utf16le, g varchar(5) CHARSET ujis, h char(5) CHARSET euckr,
  i mediumtext CHARSET koi8r, j char(5) CHARSET cp932, k char(3) CHARSET ascii,
  l tinytext CHARSET utf8mb3, m set('ä', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'ö')
  CHARSET latin2, n enum('甲', '乙') CHARSET gb2312, o char(0), p binary(255));
INSERT INTO scripts VALUES (repeat('🧭', 255), '中文', '汉字', 'Ω ', '🧭', '🧭a',
  '丂ｱあ', '한글', 'мир', 'ｱ表', 'a ', 'é', 'ä,ö', '乙', '', x'0001');
INSERT INTO scripts (n) VALUES ('none');
