package io.tensorberg.lsh;

import io.tensorberg.tensor.TensorType;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps the functions in use, as a BRP function takes time in proportion to dim to set up. */
final class Hashers {
  private static final int KEPT = 32;
  private static final Map<TensorType, Hasher> CACHE = new ConcurrentHashMap<>();

  private Hashers() {}

  static Hasher of(TensorType type) {
    if (CACHE.size() > KEPT) {
      CACHE.clear();
    }
    return CACHE.computeIfAbsent(type, Hashers::create);
  }

  private static Hasher create(TensorType type) {
    return switch (type.family()) {
      case BRP -> new BrpHasher(type);
      case MINHASH -> new MinHasher(type);
      case SIMHASH -> new SimHasher(type);
    };
  }
}
