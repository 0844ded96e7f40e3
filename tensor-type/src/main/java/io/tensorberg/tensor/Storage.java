package io.tensorberg.tensor;

/** The values of a column's {@code storage}: which form its rows are written in. */
public enum Storage {
  /** Whichever form is smaller. A sparse entry costs an index as well as a value. */
  AUTO,
  DENSE,
  SPARSE;

  public Tensor apply(Tensor tensor) {
    boolean dense =
        switch (this) {
          case AUTO ->
              tensor.dim() <= Checks.MAX_STORED_VALUES && 2L * tensor.nnz() >= tensor.dim();
          case DENSE -> true;
          case SPARSE -> false;
        };
    return dense ? tensor.toDense() : tensor.toSparse();
  }

  @Override
  public String toString() {
    return Checks.label(this);
  }
}
