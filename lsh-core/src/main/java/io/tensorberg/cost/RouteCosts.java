package io.tensorberg.cost;

/** Rough costs of the two plans of a whole join, in nanoseconds. */
public final class RouteCosts {
  /**
   * Tiles are kept while they read each file at most this often. The routed plan reads it thrice.
   */
  public static final double FEW_READS = 4;

  /** Comparing two descriptions. */
  public static final double SCREEN_PAIR = 4;

  /** Decoding a row from a file, and each value that it stores. */
  private static final double READ_ROW = 600;

  private static final double READ_VALUE = 8;

  /** The routed plan reads each row for its sample, to describe it, and to fetch it. */
  private static final int ROUTED_READS = 3;

  /** Writing, reading and sorting one description, and each word of it. */
  private static final double RECORD = 200;

  private static final double RECORD_WORD = 15;

  /** Sending a whole row to a meeting and joining it there, and each value that it stores. */
  private static final double FETCH_ROW = 4000;

  private static final double FETCH_VALUE = 30;

  private static final double UNPACK_ROW = 100;
  private static final double UNPACK_VALUE = 2;

  /** Preparing a row in a tile, for each value that it stores. */
  private static final double TILE_DENSE_VALUE = 20;

  private static final double TILE_SPARSE_VALUE = 50;

  private static final double SET_PREFIX_ROW = 150;
  private static final double SET_PREFIX_TERM = 18;

  private static final double WEIGHT_PREFIX_ROW = 500;
  private static final double WEIGHT_PREFIX_TERM = 40;

  /** One pass over a set's terms, and each MinHash that comes of it. */
  private static final double MINHASH_TERM = 14;

  private static final double MINHASH = 120;

  /** Reading and preparing rows for a tile, for each byte that they take there. */
  private static final double TILE_BYTE = 3;

  /** The sample and the further stages, however few the rows. */
  private static final double ROUTED_START = 3e9;

  /** A row's descriptions and its share of the fetches, as measured on texts and embeddings. */
  private static final double TYPICAL_SHUFFLE_ROW_BYTES = 768;

  private RouteCosts() {}

  /** Reading a spilled row or outline back into a block. */
  public static double unpack(int values) {
    return UNPACK_ROW + values * UNPACK_VALUE;
  }

  /** Finding a weighted row's prefix and its map of groups. */
  public static double weightPrefix(double terms) {
    return WEIGHT_PREFIX_ROW + terms * WEIGHT_PREFIX_TERM;
  }

  public static double minHashes(double terms, int hashes) {
    return terms * MINHASH_TERM + hashes * MINHASH;
  }

  /** Whether tiles that load some bytes in all take long enough for routes to have a chance. */
  public static boolean worthSampling(double bytesLoaded) {
    return bytesLoaded * TILE_BYTE > ROUTED_START;
  }

  /** What a routed join within a radius shuffles, before a sample has shown more. */
  public static double typicalShuffleBytes(double rows) {
    return rows * TYPICAL_SHUFFLE_ROW_BYTES;
  }

  /** Finding a set's prefix and its parity map. */
  public static double setPrefix(double terms) {
    return SET_PREFIX_ROW + terms * SET_PREFIX_TERM;
  }

  public static double routedReads(double rows, double values) {
    return ROUTED_READS * rows * (READ_ROW + values * READ_VALUE);
  }

  public static double records(double count, int words) {
    return count * (RECORD + words * RECORD_WORD);
  }

  public static double fetches(double count, double values) {
    return count * (FETCH_ROW + values * FETCH_VALUE);
  }

  /** Reading and preparing rows for tiles, without the pairs' own cost. */
  public static double tiledReads(double rowsRead, double values, boolean sparse) {
    return rowsRead
        * (READ_ROW + values * (READ_VALUE + (sparse ? TILE_SPARSE_VALUE : TILE_DENSE_VALUE)));
  }
}
