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
 * @param sketchBits the bits of a row's sketch for each dimension or MinHash, and 0 for no sketch
 */
public record TensorType(
    int dim,
    HashFamily family,
    int numHashes,
    double bucketWidth,
    long seed,
    Storage storage,
    int sketchBits)
    implements Serializable {
  private static final List<String> PARAMETERS =
      List.of(
          "dim",
          "hash_func",
          "metric",
          "num_hashes",
          "bucket_width",
          "seed",
          "storage",
          "sketch_bits");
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
    checkSketchBits(sketchBits);
  }

  /** Parses the SQL form in any letter case, and fills in the defaults. */
  public static TensorType parse(String text) {
    return of(parameters(text));
  }

  /** This type with the parameters that an SQL form gives. Those that it leaves out are kept. */
  public TensorType with(String text) {
    Map<String, String> given = parameters(text);
    boolean namesFamily = given.containsKey("hash_func") || given.containsKey("metric");
    Map<String, String> own = parameters(toString());
    if (namesFamily && family(given) != family) {
      own.keySet().removeAll(List.of("hash_func", "num_hashes", "bucket_width"));
    }
    own.forEach(given::putIfAbsent);
    return of(given);
  }

  private static TensorType of(Map<String, String> given) {
    String dimText = given.get("dim");
    if (dimText == null) {
      throw new IllegalArgumentException("A tensor needs a dim, as in tensor(dim=128)");
    }
    int dim = Checks.dim(integer("dim", dimText));
    HashFamily family = family(given);
    String hashes = given.getOrDefault("num_hashes", Integer.toString(family.defaultHashes()));
    return new TensorType(
        dim,
        family,
        Checks.range("num_hashes for " + family, integer("num_hashes", hashes), family.maxHashes()),
        width(given, family, dim),
        integer("seed", given.getOrDefault("seed", "0")),
        Checks.choice("storage", given.getOrDefault("storage", "auto"), Storage.values()),
        checkSketchBits(integer("sketch_bits", given.getOrDefault("sketch_bits", "0"))));
  }

  /** The family that {@code hash_func} names, or the one for {@code metric}. */
  private static HashFamily family(Map<String, String> given) {
    String function = given.get("hash_func");
    String metric = given.get("metric");
    HashFamily named =
        Checks.choice("hash_func", function == null ? "brp" : function, HashFamily.values());
    HashFamily family = metric == null ? named : HashFamily.forMetric(metric);
    if (function != null && family != named) {
      throw new IllegalArgumentException(
          "metric=%s means hash_func=%s, but hash_func is %s. Give just one of the two"
              .formatted(family.metric(), family, named));
    }
    return family;
  }

  private static int checkSketchBits(long bits) {
    if (bits != 0 && bits != 1 && bits != 2 && bits != 4) {
      throw new IllegalArgumentException(
          "Invalid sketch_bits: " + bits + " (must be 0, 1, 2 or 4)");
    }
    return (int) bits;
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

  public boolean isSketched() {
    return sketchBits > 0;
  }

  public TensorType withSketchBits(int bits) {
    return new TensorType(dim, family, numHashes, bucketWidth, seed, storage, bits);
  }

  /**
   * The SQL form, which parses back to an equal type. Every parameter that applies is written out.
   */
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
        + (isSketched() ? ", sketch_bits=" + sketchBits : "")
        + ")";
  }
}
