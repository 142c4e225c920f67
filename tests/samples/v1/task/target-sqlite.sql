PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "jrn_table_state" (task_name TEXT NOT NULL, server_name TEXT NOT NULL, table_id TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (task_name, server_name, table_id));
INSERT INTO jrn_table_state VALUES('default','default','1','V1 id=1 table=item source_schema=main source_name=item schema=main name=item state=running structure=10328077126021194212 owned=yes made=yes load=1798232907467113 loaded_rows=1');
INSERT INTO jrn_table_state VALUES('default','default','1-structure','V1 id=1 follows=%01sqlite%00main%00item%00%01%02%01id%00%03%81%01%08%00INTEGER%00%00%00%00%00%02name%00%06%08%00%00TEXT%00%00%00%00%00%01%00%01item_pkey%00%0B%01%00%28%22id%22%29%00%00%00 laid=%01sqlite%00main%00item%00%01%02%01id%00%03%81%01%08%00INTEGER%00%00%00%00%00%02name%00%06%08%00%00TEXT%00%00%00%00%00%01%00%01item_pkey%00%0B%01%00%28%22id%22%29%00%00%00');
INSERT INTO jrn_table_state VALUES('default','default','2','V1 id=2 table=sale source_schema=main source_name=sale schema=main name=sale state=running structure=5481045818051872017 owned=yes made=yes load=1798232907467113 loaded_rows=1 inserts=1');
INSERT INTO jrn_table_state VALUES('default','default','2-structure','V1 id=2 follows=%02sqlite%00main%00sale%00%01%02%01item%00%01%08%00%00%00%00%00%00%00%02note%00%01%08%00%00%00%00%00%00%00%00%00%00%00 laid=%02sqlite%00main%00sale%00%01%02%01item%00%01%08%00%00%00%00%00%00%00%02note%00%01%08%00%00%00%00%00%00%00%00%00%00%00');
CREATE TABLE IF NOT EXISTS "jrn_txn_state" (task_name TEXT NOT NULL, server_name TEXT NOT NULL, "checkpoint" TEXT NOT NULL, version TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (task_name, server_name));
INSERT INTO jrn_txn_state VALUES('default','default','checkpoint:V1#3.ilMIx2a6glc7I0mr8cNxvtwQKNPCz1PuA9NH2XYBXDsNwJ7pmvfesQYBAXB1bGwtMQAAy_UVvg','8639448524421851304','V1 name=default server=default target=%2Ftmp%2Fsample%2Ftarget.db instance=12331129209818401080 version=8639448524421851304 at=checkpoint:V1#3.ilMIx2a6glc7I0mr8cNxvtwQKNPCz1PuA9NH2XYBXDsNwJ7pmvfesQYBAXB1bGwtMQAAy_UVvg applied_at=1798232907640158 captured_at=1798232907574900 selections=%252A');
CREATE TABLE IF NOT EXISTS "item" (
  "id" INTEGER PRIMARY KEY NOT NULL,
  "name" TEXT
);
INSERT INTO item VALUES(1,'pen');
CREATE TABLE IF NOT EXISTS "sale" (
  "item" ,
  "note" 
);
INSERT INTO sale VALUES(1,'first');
INSERT INTO sale VALUES(1,'applied');
COMMIT;
