package io.tensorberg.tensor;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parameters of a tensor column, as in {@code tensor(dim=128, hash_func=brp)}.
 *
 * @param bucketWidth the width of a BRP cell, and 0 in the other families
 */
public record TensorType(
    int dim, HashFamily family, int numHashes, double bucketWidth, long seed, Storage storage)
    implements Serializable {
  private static final List<String> PARAMETERS =
      List.of("dim", "hash_func", "num_hashes", "bucket_width", "seed", "storage");
  private static final Pattern TYPE = Pattern.compile("(?is)\\s*tensor\\s*\\((.*)\\)\\s*");
  private static final Pattern PARAMETER =
      Pattern.compile("(?s)\\s*(\\w+)\\s*=\\s*(['\"]?)([^='\"]*?)\\2\\s*");

  public TensorType {
    Checks.dim(dim);
    Checks.range("num_hashes for " + family, numHashes, family.maxHashes());
    if (family == HashFamily.BRP && !(bucketWidth > 0 && Double.isFinite(bucketWidth))) {
      throw new IllegalArgumentException(
          "Invalid bucket_width: " + bucketWidth + " (must be finite and > 0)");
    }
    if (family != HashFamily.BRP && bucketWidth != 0) {
      throw new IllegalArgumentException(
          "Invalid bucket_width: " + bucketWidth + " (only brp has one)");
    }
    if (storage == Storage.DENSE && dim > Checks.MAX_STORED_VALUES) {
      throw new IllegalArgumentException(
          "Invalid dim for storage=dense: " + dim + " (a row stores at most 2^24 values)");
    }
  }

  /** Parses the SQL form in any letter case, and fills in the defaults. */
  public static TensorType parse(String text) {
    Map<String, String> given = parameters(text);
    String dimText = given.get("dim");
    if (dimText == null) {
      throw new IllegalArgumentException("A tensor needs a dim, as in tensor(dim=128)");
    }
    int dim = Checks.dim(integer("dim", dimText));
    HashFamily family =
        Checks.choice("hash_func", given.getOrDefault("hash_func", "brp"), HashFamily.values());
    String hashes = given.getOrDefault("num_hashes", Integer.toString(family.defaultHashes()));
    return new TensorType(
        dim,
        family,
        Checks.range("num_hashes for " + family, integer("num_hashes", hashes), family.maxHashes()),
        width(given, family, dim),
        integer("seed", given.getOrDefault("seed", "0")),
        Checks.choice("storage", given.getOrDefault("storage", "auto"), Storage.values()));
  }

  private static Map<String, String> parameters(String text) {
    Matcher type = TYPE.matcher(text);
    if (!type.matches()) {
      throw new IllegalArgumentException(
          "Invalid tensor type: " + text + " (must look like tensor(dim=128))");
    }
    Map<String, String> given = new HashMap<>();
    for (String item : type.group(1).isBlank() ? new String[0] : type.group(1).split(",", -1)) {
      Matcher parameter = PARAMETER.matcher(item);
      String name = parameter.matches() ? parameter.group(1).toLowerCase(Locale.ROOT) : "";
      if (!PARAMETERS.contains(name)) {
        throw new IllegalArgumentException(
            "Invalid tensor parameter: '"
                + item.strip()
                + "' (must be name=value, with a name among "
                + String.join(", ", PARAMETERS)
                + ")");
      }
      if (given.put(name, parameter.group(3)) != null) {
        throw new IllegalArgumentException("Tensor parameter " + name + " is given twice");
      }
    }
    return given;
  }

  private static long integer(String name, String text) {
    try {
      return Long.parseLong(text);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(
          "Invalid " + name + ": '" + text + "' (must be a 64-bit integer)", e);
    }
  }

  private static double width(Map<String, String> given, HashFamily family, int dim) {
    String text = given.get("bucket_width");
    if (text == null) {
      return family == HashFamily.BRP ? defaultWidth(dim) : 0;
    }
    if (family != HashFamily.BRP) {
      throw new IllegalArgumentException("bucket_width applies to hash_func=brp, not " + family);
    }
    try {
      return new BigDecimal(text).doubleValue();
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(
          "Invalid bucket_width: '" + text + "' (must be a number > 0)", e);
    }
  }

  /**
   * A unit vector's projection spreads over about 1 / sqrt(dim), and this is an eighth to a
   * sixteenth of that. Longer vectors span more cells, which wrap around the buckets.
   */
  private static double defaultWidth(int dim) {
    int halfLog = (Integer.SIZE - Integer.numberOfLeadingZeros(dim - 1) + 1) / 2;
    return Math.scalb(1.0, -3 - halfLog);
  }

  public Metric metric() {
    return family.metric();
  }

  /** The SQL form with every parameter written out, which parses back to an equal type. */
  @Override
  public String toString() {
    return "tensor(dim="
        + dim
        + ", hash_func="
        + family
        + ", num_hashes="
        + numHashes
        + (family == HashFamily.BRP ? ", bucket_width=" + bucketWidth : "")
        + ", seed="
        + seed
        + ", storage="
        + storage
        + ")";
  }
}
