package io.tensorberg.e2e;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.UUID;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;

/** What engines without our jar do to a table. */
final class OtherWriters {
  private OtherWriters() {}

  /** A dense tensor with no index, as SQL. */
  static String unkeyed(int size, String values) {

    return "named_struct('type', 1, 'size', %d, 'indices', NULL, 'values', %s, 'key', NULL, 'bucket', NULL, 'norm', NULL, 'version', NULL, 'hash_id', NULL, 'num_buckets', NULL)"
        .formatted(size, values);
  }

  /** Commits an equality delete, under the table's first spec, which must have no fields. */
  static void deleteById(Table table, int id) {
    Schema ids = table.schema().select("id");
    OutputFile file =
        table.io().newOutputFile(table.location() + "/data/" + UUID.randomUUID() + ".parquet");
    try {
      EqualityDeleteWriter<org.apache.iceberg.data.Record> writer =
          Parquet.writeDeletes(file)
              .createWriterFunc(GenericParquetWriter::create)
              .rowSchema(ids)
              .withSpec(table.specs().get(0))
              .equalityFieldIds(ids.columns().get(0).fieldId())
              .buildEqualityWriter();
      try (writer) {
        writer.write(GenericRecord.create(ids).copy("id", id));
      }
      table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
