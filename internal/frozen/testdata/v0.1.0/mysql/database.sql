/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox_cursors` (
  `destination` varbinary(64) NOT NULL,
  `lane` int(11) NOT NULL,
  `todo_id` bigint(20) NOT NULL DEFAULT 0,
  `witness_position` bigint(20) NOT NULL DEFAULT 0,
  `witness_id` varbinary(128) NOT NULL DEFAULT '',
  `owner` varbinary(2048) NOT NULL DEFAULT '',
  `lease_until` bigint(20) NOT NULL DEFAULT 0,
  `version` bigint(20) NOT NULL DEFAULT 0,
  `doubt` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`destination`,`lane`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,0,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,1,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,2,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,3,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,4,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,5,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,6,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,7,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,8,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,9,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,10,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,11,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,12,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,13,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,14,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x63726D,15,939386200660068422,6,0x646561642D32,'',1577836806094420,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,0,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,1,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,2,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,3,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,4,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,5,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,6,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,7,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,8,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,9,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,10,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,11,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,12,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,13,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,14,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
INSERT INTO `outbox_cursors` (`destination`, `lane`, `todo_id`, `witness_position`, `witness_id`, `owner`, `lease_until`, `version`, `doubt`) VALUES (0x657270,15,430008143341115204,6,0x646561642D32,'',1577836806094399,3,0);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox_events` (
  `position` bigint(20) NOT NULL AUTO_INCREMENT,
  `key_hash` bigint(20) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `size` int(11) NOT NULL,
  `routes` varbinary(12800) NOT NULL,
  `id` varbinary(128) NOT NULL,
  `type` varbinary(1024) NOT NULL,
  `aggregate` varbinary(512) NOT NULL,
  `event_key` varbinary(1024) NOT NULL,
  `headers` longblob DEFAULT NULL,
  `payload` longblob NOT NULL,
  PRIMARY KEY (`position`)
) ENGINE=InnoDB AUTO_INCREMENT=14 DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (1,2128701947533709508,1577836799906370,124,0x6572702C63726D,0x73656E742D31,0x6F726465725F6368616E676564,'',0x73656E74,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2273656E74222C2273746570223A312C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (2,3398762376607292779,1577836799907136,130,0x6572702C63726D,0x7061726B65642D31,0x6F726465725F6368616E676564,'',0x7061726B6564,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A227061726B6564222C2273746570223A312C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (3,6795952439634370935,1577836799907989,124,0x6572702C63726D,0x646561642D31,0x6F726465725F6368616E676564,'',0x64656164,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2264656164222C2273746570223A312C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (4,2128701947533709508,1577836799908646,124,0x6572702C63726D,0x73656E742D32,0x6F726465725F6368616E676564,'',0x73656E74,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2273656E74222C2273746570223A322C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (5,3398762376607292779,1577836799909301,130,0x6572702C63726D,0x7061726B65642D32,0x6F726465725F6368616E676564,'',0x7061726B6564,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A227061726B6564222C2273746570223A322C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (6,6795952439634370935,1577836799909937,124,0x6572702C63726D,0x646561642D32,0x6F726465725F6368616E676564,'',0x64656164,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2264656164222C2273746570223A322C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (7,6175726712138636764,1577836800099743,124,0x6572702C63726D,0x6C6174652D31,0x6F726465725F6368616E676564,'',0x6C617465,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A226C617465222C2273746570223A312C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (8,6175726712138636764,1577836800100187,124,0x6572702C63726D,0x6C6174652D32,0x6F726465725F6368616E676564,'',0x6C617465,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A226C617465222C2273746570223A322C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (9,2128701947533709508,1577836800105466,124,0x6572702C63726D,0x73656E742D33,0x6F726465725F6368616E676564,'',0x73656E74,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2273656E74222C2273746570223A332C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (10,3398762376607292779,1577836800105911,130,0x6572702C63726D,0x7061726B65642D33,0x6F726465725F6368616E676564,'',0x7061726B6564,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A227061726B6564222C2273746570223A332C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (11,6795952439634370935,1577836800106457,124,0x6572702C63726D,0x646561642D33,0x6F726465725F6368616E676564,'',0x64656164,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2264656164222C2273746570223A332C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (12,3644090404445950339,1577836800106887,154,0x6572702C63726D,0x30316132643635382D343235612D376237322D626431312D356433623161373164656362,0x6F726465725F6368616E676564,'',0x62756C6B,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2262756C6B222C2273746570223A312C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_events` (`position`, `key_hash`, `created_at`, `size`, `routes`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (13,3644090404445950339,1577836800107149,154,0x6572702C63726D,0x30316132643635382D343235612D376237642D623737622D653665323565356565313839,0x6F726465725F6368616E676564,'',0x62756C6B,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2262756C6B222C2273746570223A322C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox_gates` (
  `gate` int(11) NOT NULL,
  `used` tinyint(1) NOT NULL,
  PRIMARY KEY (`gate`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (-1,0);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (0,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (1,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (2,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (3,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (4,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (5,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (6,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (7,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (8,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (9,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (10,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (11,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (12,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (13,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (14,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (15,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (16,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (17,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (18,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (19,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (20,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (21,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (22,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (23,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (24,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (25,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (26,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (27,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (28,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (29,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (30,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (31,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (32,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (33,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (34,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (35,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (36,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (37,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (38,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (39,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (40,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (41,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (42,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (43,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (44,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (45,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (46,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (47,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (48,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (49,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (50,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (51,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (52,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (53,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (54,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (55,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (56,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (57,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (58,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (59,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (60,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (61,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (62,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (63,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (64,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (65,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (66,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (67,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (68,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (69,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (70,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (71,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (72,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (73,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (74,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (75,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (76,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (77,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (78,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (79,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (80,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (81,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (82,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (83,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (84,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (85,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (86,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (87,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (88,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (89,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (90,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (91,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (92,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (93,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (94,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (95,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (96,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (97,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (98,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (99,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (100,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (101,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (102,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (103,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (104,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (105,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (106,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (107,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (108,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (109,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (110,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (111,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (112,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (113,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (114,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (115,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (116,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (117,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (118,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (119,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (120,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (121,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (122,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (123,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (124,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (125,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (126,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (127,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (128,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (129,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (130,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (131,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (132,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (133,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (134,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (135,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (136,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (137,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (138,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (139,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (140,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (141,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (142,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (143,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (144,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (145,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (146,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (147,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (148,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (149,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (150,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (151,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (152,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (153,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (154,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (155,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (156,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (157,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (158,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (159,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (160,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (161,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (162,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (163,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (164,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (165,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (166,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (167,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (168,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (169,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (170,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (171,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (172,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (173,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (174,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (175,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (176,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (177,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (178,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (179,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (180,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (181,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (182,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (183,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (184,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (185,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (186,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (187,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (188,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (189,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (190,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (191,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (192,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (193,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (194,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (195,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (196,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (197,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (198,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (199,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (200,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (201,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (202,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (203,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (204,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (205,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (206,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (207,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (208,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (209,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (210,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (211,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (212,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (213,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (214,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (215,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (216,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (217,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (218,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (219,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (220,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (221,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (222,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (223,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (224,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (225,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (226,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (227,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (228,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (229,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (230,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (231,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (232,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (233,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (234,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (235,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (236,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (237,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (238,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (239,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (240,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (241,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (242,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (243,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (244,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (245,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (246,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (247,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (248,1);
INSERT INTO `outbox_gates` (`gate`, `used`) VALUES (249,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox_inbox` (
  `consumer` varbinary(64) NOT NULL,
  `source` varbinary(1024) NOT NULL,
  `id` varbinary(1024) NOT NULL,
  `type` varbinary(1024) NOT NULL,
  `payload_hash` blob NOT NULL,
  `processed_at` bigint(20) NOT NULL,
  `repeats` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`consumer`,`source`,`id`),
  KEY `by_age` (`consumer`,`processed_at`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `outbox_inbox` (`consumer`, `source`, `id`, `type`, `payload_hash`, `processed_at`, `repeats`) VALUES (0x6C6564676572,0x73686F702F6F7264657273,0x73656E742D31,0x6F726465725F6368616E676564,0x878ABED9CA0BBCCAF238E943BC63CAB3BABD5B02F78B4836CACFE26847B251E4,1577836799932515,0);
INSERT INTO `outbox_inbox` (`consumer`, `source`, `id`, `type`, `payload_hash`, `processed_at`, `repeats`) VALUES (0x6C6564676572,0x73686F702F6F7264657273,0x73656E742D32,0x6F726465725F6368616E676564,0x849FE8C8062DB045BAD07915EE4966F5E8C9CB6BCD1DFA4D6A70D20A8737A580,1577836799938270,0);
INSERT INTO `outbox_inbox` (`consumer`, `source`, `id`, `type`, `payload_hash`, `processed_at`, `repeats`) VALUES (0x6C6564676572,0x73686F702F7061796D656E7473,0x7061796D656E742D31,0x7061796D656E745F6361707475726564,0xEECF3F76D8308C90E911FF1CEDEA421642041193E69FCE9ED6EB6BBBC2539B60,1577836800099162,0);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox_marks` (
  `name` varbinary(16) NOT NULL,
  `mark` bigint(20) NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `outbox_marks` (`name`, `mark`) VALUES (0x7072756E6564,0);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox_migrations` (
  `name` varbinary(512) NOT NULL,
  `applied_at` datetime NOT NULL DEFAULT current_timestamp(),
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `outbox_migrations` (`name`, `applied_at`) VALUES (0x6576656E7473,'2019-12-31 23:59:59');
INSERT INTO `outbox_migrations` (`name`, `applied_at`) VALUES (0x696E626F78,'2019-12-31 23:59:59');
INSERT INTO `outbox_migrations` (`name`, `applied_at`) VALUES (0x6D6967726174696F6E73,'2019-12-31 23:59:59');
INSERT INTO `outbox_migrations` (`name`, `applied_at`) VALUES (0x72656C6179,'2019-12-31 23:59:59');
INSERT INTO `outbox_migrations` (`name`, `applied_at`) VALUES (0x736F757263653A73686F702F6F7264657273,'2019-12-31 23:59:59');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox_parked` (
  `destination` varbinary(64) NOT NULL,
  `key_hash` bigint(20) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `next_attempt_at` bigint(20) NOT NULL DEFAULT 0,
  `failed_at` bigint(20) NOT NULL DEFAULT 0,
  `exposed_at` bigint(20) NOT NULL DEFAULT 0,
  `tries` int(11) NOT NULL DEFAULT 0,
  `attempts` int(11) NOT NULL DEFAULT 0,
  `size` int(11) NOT NULL,
  `dead` tinyint(1) NOT NULL DEFAULT 0,
  `holds_key` tinyint(1) NOT NULL DEFAULT 1,
  `last_error` varbinary(4096) NOT NULL DEFAULT '',
  `id` varbinary(128) NOT NULL,
  `type` varbinary(1024) NOT NULL,
  `aggregate` varbinary(512) NOT NULL,
  `event_key` varbinary(1024) NOT NULL,
  `headers` longblob DEFAULT NULL,
  `payload` longblob NOT NULL,
  PRIMARY KEY (`destination`,`key_hash`,`seq`),
  KEY `by_attempt` (`destination`,`next_attempt_at`),
  KEY `by_death` (`destination`,`dead`),
  KEY `by_age` (`destination`,`created_at`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `outbox_parked` (`destination`, `key_hash`, `seq`, `created_at`, `next_attempt_at`, `failed_at`, `exposed_at`, `tries`, `attempts`, `size`, `dead`, `holds_key`, `last_error`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (0x63726D,3398762376607292779,1,1577836799907136,1577840399933153,1577836799933153,1577836799926324,1,0,130,0,1,0x62757379,0x7061726B65642D31,0x6F726465725F6368616E676564,'',0x7061726B6564,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A227061726B6564222C2273746570223A312C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_parked` (`destination`, `key_hash`, `seq`, `created_at`, `next_attempt_at`, `failed_at`, `exposed_at`, `tries`, `attempts`, `size`, `dead`, `holds_key`, `last_error`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (0x63726D,3398762376607292779,2,1577836799909301,0,0,0,0,0,130,0,1,'',0x7061726B65642D32,0x6F726465725F6368616E676564,'',0x7061726B6564,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A227061726B6564222C2273746570223A322C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_parked` (`destination`, `key_hash`, `seq`, `created_at`, `next_attempt_at`, `failed_at`, `exposed_at`, `tries`, `attempts`, `size`, `dead`, `holds_key`, `last_error`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (0x63726D,6795952439634370935,3,1577836799907989,0,1577836799933153,1577836799926366,1,1,124,1,1,0x72656675736564,0x646561642D31,0x6F726465725F6368616E676564,'',0x64656164,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2264656164222C2273746570223A312C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_parked` (`destination`, `key_hash`, `seq`, `created_at`, `next_attempt_at`, `failed_at`, `exposed_at`, `tries`, `attempts`, `size`, `dead`, `holds_key`, `last_error`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (0x63726D,6795952439634370935,4,1577836799909937,0,0,0,0,0,124,0,1,'',0x646561642D32,0x6F726465725F6368616E676564,'',0x64656164,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2264656164222C2273746570223A322C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_parked` (`destination`, `key_hash`, `seq`, `created_at`, `next_attempt_at`, `failed_at`, `exposed_at`, `tries`, `attempts`, `size`, `dead`, `holds_key`, `last_error`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (0x657270,3398762376607292779,1,1577836799907136,1577840399930037,1577836799930037,1577836799923636,1,0,130,0,1,0x62757379,0x7061726B65642D31,0x6F726465725F6368616E676564,'',0x7061726B6564,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A227061726B6564222C2273746570223A312C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_parked` (`destination`, `key_hash`, `seq`, `created_at`, `next_attempt_at`, `failed_at`, `exposed_at`, `tries`, `attempts`, `size`, `dead`, `holds_key`, `last_error`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (0x657270,3398762376607292779,2,1577836799909301,0,0,0,0,0,130,0,1,'',0x7061726B65642D32,0x6F726465725F6368616E676564,'',0x7061726B6564,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A227061726B6564222C2273746570223A322C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_parked` (`destination`, `key_hash`, `seq`, `created_at`, `next_attempt_at`, `failed_at`, `exposed_at`, `tries`, `attempts`, `size`, `dead`, `holds_key`, `last_error`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (0x657270,6795952439634370935,3,1577836799907989,0,1577836799930037,1577836799923823,1,1,124,1,1,0x72656675736564,0x646561642D31,0x6F726465725F6368616E676564,'',0x64656164,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2264656164222C2273746570223A312C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
INSERT INTO `outbox_parked` (`destination`, `key_hash`, `seq`, `created_at`, `next_attempt_at`, `failed_at`, `exposed_at`, `tries`, `attempts`, `size`, `dead`, `holds_key`, `last_error`, `id`, `type`, `aggregate`, `event_key`, `headers`, `payload`) VALUES (0x657270,6795952439634370935,4,1577836799909937,0,0,0,0,0,124,0,1,'',0x646561642D32,0x6F726465725F6368616E676564,'',0x64656164,0x7B2274656E616E74223A2261636D65227D,0x7B226F726465725F6964223A2264656164222C2273746570223A322C22746F74616C223A7B2263656E7473223A313235302C2263757272656E6379223A22455552227D2C2274616773223A5B227468C3A9225D7D);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox_pauses` (
  `destination` varbinary(64) NOT NULL,
  `paused_at` bigint(20) NOT NULL,
  `operator` mediumblob NOT NULL,
  `reason` mediumblob NOT NULL,
  PRIMARY KEY (`destination`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
SET @saved_cs_client     = @@character_set_client;
SET character_set_client = utf8mb4;
/*!50001 CREATE VIEW `outbox_pending` AS SELECT
 NULL AS `destination`,
 NULL AS `state`,
 NULL AS `id`,
 NULL AS `type`,
 NULL AS `event_key`,
 NULL AS `created_at`,
 NULL AS `tries`,
 NULL AS `next_attempt_at`,
 NULL AS `last_error`,
 NULL AS `payload` */;
SET character_set_client = @saved_cs_client;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox_relays` (
  `destination` varbinary(64) NOT NULL,
  `relay` varbinary(2048) NOT NULL,
  `alive_until` bigint(20) NOT NULL,
  `outage` mediumblob NOT NULL,
  `stream` mediumblob NOT NULL,
  `halted` tinyint(1) NOT NULL,
  PRIMARY KEY (`destination`,`relay`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `outbox_relays` (`destination`, `relay`, `alive_until`, `outage`, `stream`, `halted`) VALUES (0x63726D,0x73686F702D35554F485A4B584A,1577836800094420,'','',0);
INSERT INTO `outbox_relays` (`destination`, `relay`, `alive_until`, `outage`, `stream`, `halted`) VALUES (0x657270,0x73686F702D35554F485A4B584A,1577836800094399,'','',0);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox_requests` (
  `number` bigint(20) NOT NULL AUTO_INCREMENT,
  `requested_at` bigint(20) NOT NULL,
  `answered_at` bigint(20) NOT NULL DEFAULT 0,
  `command` varbinary(128) NOT NULL,
  `action` varbinary(16) NOT NULL,
  `outcome` varbinary(16) NOT NULL,
  `operator` mediumblob NOT NULL,
  `reason` mediumblob NOT NULL,
  `destination` varbinary(64) NOT NULL,
  `detail` mediumblob NOT NULL,
  `lane` int(11) NOT NULL DEFAULT 0,
  `key_hash` bigint(20) NOT NULL DEFAULT 0,
  `seq` bigint(20) NOT NULL DEFAULT 0,
  `created_at` bigint(20) NOT NULL DEFAULT 0,
  `id` varbinary(128) NOT NULL DEFAULT '',
  `type` varbinary(1024) NOT NULL DEFAULT '',
  `aggregate` varbinary(512) NOT NULL DEFAULT '',
  `event_key` varbinary(1024) NOT NULL DEFAULT '',
  `headers` longblob DEFAULT NULL,
  `payload` longblob DEFAULT NULL,
  PRIMARY KEY (`number`),
  KEY `by_outcome` (`destination`,`outcome`,`lane`),
  KEY `by_command` (`command`),
  KEY `by_id` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci ROW_FORMAT=DYNAMIC;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox_todo` (
  `destination` varbinary(64) NOT NULL,
  `todo_id` bigint(20) NOT NULL,
  `start` bigint(20) NOT NULL,
  `stop` bigint(20) NOT NULL,
  PRIMARY KEY (`destination`,`todo_id`,`start`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `outbox_todo` (`destination`, `todo_id`, `start`, `stop`) VALUES (0x63726D,939386200660068422,7,9223372036854775807);
INSERT INTO `outbox_todo` (`destination`, `todo_id`, `start`, `stop`) VALUES (0x657270,430008143341115204,7,9223372036854775807);
/*!50001 DROP VIEW IF EXISTS `outbox_pending`*/;
/*!50001 SET @saved_cs_client          = @@character_set_client */;
/*!50001 SET @saved_cs_results         = @@character_set_results */;
/*!50001 SET @saved_col_connection     = @@collation_connection */;
/*!50001 SET character_set_client      = utf8mb4 */;
/*!50001 SET character_set_results     = utf8mb4 */;
/*!50001 SET collation_connection      = utf8mb4_general_ci */;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`root`@`localhost` SQL SECURITY INVOKER */
/*!50001 VIEW `outbox_pending` AS select convert(`u`.`destination` using utf8mb4) collate utf8mb4_bin AS `destination`,`u`.`state` AS `state`,convert(`u`.`id` using utf8mb4) collate utf8mb4_bin AS `id`,convert(`u`.`type` using utf8mb4) collate utf8mb4_bin AS `type`,convert(`u`.`event_key` using utf8mb4) collate utf8mb4_bin AS `event_key`,cast('1970-01-01' as datetime) + interval `u`.`created_at` microsecond AS `created_at`,`u`.`tries` AS `tries`,cast('1970-01-01' as datetime) + interval nullif(`u`.`next_attempt_at`,0) microsecond AS `next_attempt_at`,convert(`u`.`last_error` using utf8mb4) collate utf8mb4_bin AS `last_error`,convert(`u`.`payload` using utf8mb4) collate utf8mb4_bin AS `payload` from (select `p`.`destination` AS `destination`,case when `p`.`dead` then 'dead' when `p`.`tries` > 0 then 'retrying' when `p`.`next_attempt_at` = 0 then 'held' else 'pending' end AS `state`,`p`.`id` AS `id`,`p`.`type` AS `type`,`p`.`event_key` AS `event_key`,`p`.`created_at` AS `created_at`,`p`.`tries` AS `tries`,`p`.`next_attempt_at` AS `next_attempt_at`,`p`.`last_error` AS `last_error`,`p`.`payload` AS `payload` from `outbox_parked` `p` union all select substring_index(substring_index(`e`.`routes`,',',`n`.`place`),',',-1),'pending' AS `pending`,`e`.`id` AS `id`,`e`.`type` AS `type`,`e`.`event_key` AS `event_key`,`e`.`created_at` AS `created_at`,0 AS `0`,0 AS `0`,'',`e`.`payload` AS `payload` from ((`outbox_events` `e` join (with recursive places as (select 1 AS `place` union all select `places`.`place` + 1 AS `place + 1` from `places` where `places`.`place` < 200)select `places`.`place` AS `place` from `places`) `n` on(`e`.`routes` <> '' and `n`.`place` <= 1 + octet_length(`e`.`routes`) - octet_length(replace(`e`.`routes`,',','')))) left join `outbox_cursors` `c` on(`c`.`destination` = substring_index(substring_index(`e`.`routes`,',',`n`.`place`),',',-1) and `c`.`lane` = `e`.`key_hash` MOD 16)) where coalesce(`c`.`todo_id`,0) = 0 or exists(select 1 from `outbox_todo` `t` where `t`.`destination` = `c`.`destination` and `t`.`todo_id` = `c`.`todo_id` and `t`.`start` <= `e`.`position` and `t`.`stop` > `e`.`position` limit 1)) `u` */;
/*!50001 SET character_set_client      = @saved_cs_client */;
/*!50001 SET character_set_results     = @saved_cs_results */;
/*!50001 SET collation_connection      = @saved_col_connection */;
