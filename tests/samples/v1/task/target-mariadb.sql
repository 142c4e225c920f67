CREATE TABLE `item` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `item` VALUES (1,'unpulled');
CREATE TABLE `jrn_table_state` (
  `task_name` varbinary(128) NOT NULL,
  `server_name` varbinary(128) NOT NULL,
  `table_id` varbinary(128) NOT NULL,
  `state` longtext NOT NULL,
  PRIMARY KEY (`task_name`,`server_name`,`table_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `jrn_table_state` VALUES ('default','default','1','V1 id=1 table=item source_schema=main source_name=item schema=target name=item state=running structure=10328077126021194212 owned=yes made=yes apart=yes at=checkpoint:V1#6.ilMIx2a6glc7I0mr8cNxvtwQKNPCz1PuBl4o6rwwFbgIsJr6mvfesQYCAXB1bGwtMgAAQb6Stg loaded=2,1,3,4 load=1798237816156076 loaded_rows=1 load_commits=1');
INSERT INTO `jrn_table_state` VALUES ('default','default','1-structure','V1 id=1 follows=%01sqlite%00main%00item%00%01%02%01id%00%03%81%01%08%00INTEGER%00%00%00%00%00%02name%00%06%08%00%00TEXT%00%00%00%00%00%01%00%01item_pkey%00%0B%01%00%28%22id%22%29%00%00%00 laid=%01sqlite%00target%00item%00%01%02%01id%00%03%81%01%08%00INTEGER%00%00%00%00%00%02name%00%06%08%00%00TEXT%00%00%00%00%00%01%00%01item_pkey%00%0B%01%00%28%22id%22%29%00%00%00');
INSERT INTO `jrn_table_state` VALUES ('default','default','2','V1 id=2 table=sale source_schema=main source_name=sale schema=target name=sale state=running structure=5481045818051872017 owned=yes made=yes apart=yes at=checkpoint:V1#6.ilMIx2a6glc7I0mr8cNxvtwQKNPCz1PuBl4o6rwwFbgIsJr6mvfesQYCAXB1bGwtMgAAQb6Stg loaded=2,1,3,4 load=1798237816156076 loaded_rows=3 load_commits=1');
INSERT INTO `jrn_table_state` VALUES ('default','default','2-structure','V1 id=2 follows=%02sqlite%00main%00sale%00%01%02%01item%00%01%08%00%00%00%00%00%00%00%02note%00%01%08%00%00%00%00%00%00%00%00%00%00%00 laid=%02sqlite%00target%00sale%00%01%02%01item%00%01%08%00%00%00%00%00%00%00%02note%00%01%08%00%00%00%00%00%00%00%00%00%00%00');
CREATE TABLE `jrn_txn_state` (
  `task_name` varbinary(128) NOT NULL,
  `server_name` varbinary(128) NOT NULL,
  `checkpoint` longtext NOT NULL,
  `version` varbinary(128) NOT NULL,
  `state` longtext NOT NULL,
  PRIMARY KEY (`task_name`,`server_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `jrn_txn_state` VALUES ('default','default','checkpoint:V1#6.ilMIx2a6glc7I0mr8cNxvtwQKNPCz1PuBl4o6rwwFbgIsJr6mvfesQYCAXB1bGwtMgAAQb6Stg','15756043105147461943','V1 name=default server=default target=mariadb%3A%2F%2Froot%40127.0.0.1%3A22087%2Ftarget instance=11179905416870118185 version=15756043105147461943 at=checkpoint:V1#6.ilMIx2a6glc7I0mr8cNxvtwQKNPCz1PuBl4o6rwwFbgIsJr6mvfesQYCAXB1bGwtMgAAQb6Stg selections=%252A');
CREATE TABLE `sale` (
  `item` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `note` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sale` VALUES ('1','first');
INSERT INTO `sale` VALUES ('1','applied');
INSERT INTO `sale` VALUES ('1','journalled');
