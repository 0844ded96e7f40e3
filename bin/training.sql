-- What bin/tensorberg runs once after a build, so that the JVM can archive the classes that a session loads.
CREATE TABLE t (id int, emb tensor(dim=3)) USING iceberg PARTITIONED BY (bucket(2, emb));
INSERT INTO t SELECT id, array(sin(id), cos(id), sin(7 * id)) FROM range(500);
SELECT a.id, count(*) AS near FROM t a JOIN t b ON tensor_distance(a.emb, b.emb) < 0.1 GROUP BY a.id ORDER BY near LIMIT 3;
SELECT max(b.id) FROM t a JOIN t b EXACT NEAREST 3 BY DISTANCE tensor_distance(a.emb, b.emb);
SELECT tensor_distance(text_to_tensor('a b c', 1024), text_to_tensor('b c d', 1024), 'jaccard');
