package io.tensorberg.stored;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.io.File;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SketcherTest {
  @Test
  void sketchesAreThosePinned() throws IOException {
    File pins = new File(System.getProperty("tensorberg.root"), "format/v2/sketches.json");
    ObjectMapper json = new ObjectMapper();
    JsonNode cases = json.readTree(pins);
    assertThat(cases.size()).isGreaterThan(10);
    for (JsonNode pinned : cases) {
      TensorType type = TensorType.parse(pinned.get("type").asText());
      Sketcher sketcher = Sketcher.of(type);
      for (JsonNode row : pinned.get("rows")) {
        Tensor tensor =
            Tensor.sparse(
                type.dim(),
                json.convertValue(row.get("indices"), int[].class),
                json.convertValue(row.get("values"), float[].class));
        byte[] sketch = HexFormat.of().parseHex(row.get("sketch").asText());
        assertThat(sketcher.sketch(tensor)).as("%s of %s", type, tensor).isEqualTo(sketch);
        if (type.dim() < 1 << 16) {
          assertThat(sketcher.sketch(tensor.toDense())).isEqualTo(sketch);
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 64, 100, 8192})
  void rotationKeepsDotProducts(int dim) {
    VectorSketcher sketcher =
        (VectorSketcher) Sketcher.of(TensorType.parse("tensor(dim=" + dim + ", sketch_bits=1)"));
    Random random = new Random(dim);
    float[][] rows = new float[2][dim];
    for (int i = 0; i < dim; i++) {
      rows[0][i] = (float) random.nextGaussian();
      rows[1][i] = rows[0][i] + (float) random.nextGaussian();
    }
    VectorSketcher.Rotated a = sketcher.rotate(Tensor.dense(rows[0]));
    VectorSketcher.Rotated b = sketcher.rotate(Tensor.dense(rows[1]));
    double dot =
        IntStream.range(0, a.values().length).mapToDouble(i -> a.values()[i] * b.values()[i]).sum();
    assertThat(1 - dot / a.norm() / b.norm())
        .isCloseTo(
            Metric.COSINE.distance(Tensor.dense(rows[0]), Tensor.dense(rows[1])), within(1e-6));
  }
}
