package io.tensorberg.text;

import io.tensorberg.tensor.Checks;
import io.tensorberg.tensor.Tensor;
import java.util.regex.Pattern;

/** Reads a vector as JSON, Python, NumPy or PostgreSQL prints it: {@code [0.1, 0.2]}. */
public final class VectorText {
  private static final Pattern PADDING = Pattern.compile("[\\p{Z}\\s\\uFEFF]+");
  private static final Pattern NUMBER =
      Pattern.compile("[+-]?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?");
  private static final int SHOWN = 40;

  private VectorText() {}

  public static Tensor parse(String text) {
    String body = PADDING.matcher(text).replaceAll(" ").strip();
    if (!(body.startsWith("[") && body.endsWith("]"))
        && !(body.startsWith("{") && body.endsWith("}"))) {
      throw new IllegalArgumentException(
          "Invalid vector text: '" + shorten(text) + "' (must look like '[0.1, 0.2]')");
    }
    body = body.substring(1, body.length() - 1).strip();
    // One kind of separator only, so that decimal commas, as in [0,1 0,2], are an error.
    String[] items =
        body.isEmpty() ? new String[0] : body.split(body.contains(",") ? "," : " ", -1);
    float[] values = new float[Checks.storedValues(items.length)];
    for (int i = 0; i < items.length; i++) {
      String item = items[i].strip();
      if (!NUMBER.matcher(item).matches()) {
        throw new IllegalArgumentException(
            "Invalid tensor value at position "
                + i
                + ": '"
                + shorten(item)
                + "' (must be a finite number)");
      }
      // Through float64, so that the text and an array of the same literals give equal tensors.
      values[i] = Checks.finite(Double.parseDouble(item), i);
    }
    return Tensor.dense(values);
  }

  private static String shorten(String text) {
    return text.length() <= SHOWN ? text : text.substring(0, SHOWN) + "...";
  }
}
