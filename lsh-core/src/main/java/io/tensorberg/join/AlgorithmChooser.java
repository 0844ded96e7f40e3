package io.tensorberg.join;

import io.tensorberg.cost.DenseCosts;
import io.tensorberg.cost.SignatureCosts;
import io.tensorberg.cost.SparseCosts;
import io.tensorberg.join.block.Block;
import io.tensorberg.join.block.BlockPair;
import io.tensorberg.join.block.CostedAlgorithm;
import io.tensorberg.join.block.JoinCursor;
import io.tensorberg.join.block.NestedLoop;
import io.tensorberg.join.block.Partition;
import io.tensorberg.join.block.Verifier;
import io.tensorberg.join.cluster.ClusterSearch;
import io.tensorberg.join.dense.DenseSpace;
import io.tensorberg.join.dense.DenseSweep;
import io.tensorberg.join.dense.DenseTrial;
import io.tensorberg.join.dense.DenseVerifier;
import io.tensorberg.join.dense.ScaleSplit;
import io.tensorberg.join.dense.Shortlist;
import io.tensorberg.join.dense.SieveChoice;
import io.tensorberg.join.dense.SieveChoice.Use;
import io.tensorberg.join.signature.SignatureTrial;
import io.tensorberg.join.sparse.BitsetScan;
import io.tensorberg.join.sparse.MixedScan;
import io.tensorberg.join.sparse.PostingScan;
import io.tensorberg.join.sparse.SetPrefixJoin;
import io.tensorberg.join.sparse.Terms;
import io.tensorberg.join.sparse.WeightPrefixJoin;
import io.tensorberg.kernel.Kernels;
import io.tensorberg.sketch.EuclideanEmbedding;
import io.tensorberg.sketch.SignBits;
import io.tensorberg.sketch.Signature;
import io.tensorberg.sketch.SignatureDescriber;
import io.tensorberg.tensor.Metric;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * Starts the algorithm that a join's own rows show to be cheapest. Rows that would mislead one
 * choice, by their density or their scale, are joined apart.
 *
 * @param recall see {@link BlockJoin}
 */
record AlgorithmChooser(double recall) {
  /** Each split by scale prepares the rows once more, so splits are nested at most this deep. */
  private static final int MAX_SCALE_SPLITS = 3;

  JoinCursor start(BlockPair all) {
    BlockPair pair = withoutIdleRows(all);
    if (pair.pairs() == 0) {
      return JoinCursor.DONE;
    }
    if (pair.pairs() <= pair.rows()) {
      return NestedLoop.start(pair, pair);
    }
    if (pair.metric() == Metric.HAMMING) {
      return HammingJoin.start(pair, this);
    }
    return Density.split(pair)
        .map(kinds -> kinds.start(this::oneKind, MixedScan::start))
        .orElseGet(() -> oneKind(pair));
  }

  /** Drops the closed left rows, and under cosine the rows of zeros, which match nothing. */
  private static BlockPair withoutIdleRows(BlockPair all) {
    BlockPair pair =
        all.metric() == Metric.COSINE
            ? all.map(block -> block.filter(i -> Kernels.get().maxAbs(block.rows[i].values()) > 0))
            : all;
    Block open = pair.left().filter(i -> pair.radius(i) >= 0);
    // All the rows of a self-join have one radius.
    return pair.self() ? pair.map(block -> open) : pair.between(open, pair.right());
  }

  private JoinCursor oneKind(BlockPair pair) {
    return Density.suitsDense(pair)
        ? dense(pair.map(Block::toDense), MAX_SCALE_SPLITS)
        : sparse(pair);
  }

  private JoinCursor dense(BlockPair pair, int splitsLeft) {
    if (pair.pairs() == 0) {
      return JoinCursor.DONE;
    }
    if (!DenseCosts.worthPreparing(pair.pairs(), pair.rows())) {
      return verified(pair, (estimator, verifier) -> NestedLoop.start(pair, verifier));
    }
    EuclideanEmbedding embedding = DenseSpace.fitEmbedding(pair);
    Optional<Partition> scales = splitsLeft > 0 ? ScaleSplit.of(pair, embedding) : Optional.empty();
    if (scales.isPresent()) {
      return scales
          .get()
          .start(part -> dense(part, splitsLeft - 1), part -> dense(withoutIdleRows(part), 0));
    }
    return verified(
        pair,
        (estimator, verifier) -> cheapest(new DenseSpace(pair, embedding, verifier), estimator));
  }

  /** Runs a dense algorithm with the verifier that suits the goal. */
  private static JoinCursor verified(
      BlockPair pair, BiFunction<DenseVerifier, Verifier, JoinCursor> algorithm) {
    DenseVerifier estimator = new DenseVerifier(pair);
    if (!pair.isSearch()) {
      return algorithm.apply(estimator, estimator);
    }
    Shortlist shortlist = new Shortlist(pair, estimator);
    return shortlist.after(algorithm.apply(estimator, shortlist));
  }

  private JoinCursor cheapest(DenseSpace space, DenseVerifier estimator) {
    BlockPair pair = space.pair();
    if (pair.isSearch()) {
      return ClusterSearch.start(space, estimator, 1 - recall);
    }
    DenseTrial trial = new DenseTrial(space);
    SieveChoice few = trial.onFewAxes(Use.IN_FULL);
    SignatureTrial.Costs costs =
        new SignatureTrial.Costs(
            pair.rows() * SignatureCosts.signDenseRow(space.dim(), Signature.BITS),
            DenseCosts.verify(space.dim()));
    CostedAlgorithm best =
        orSignatures(sweep(space, few), pair, new SignBits(space.embedding()), estimator, costs);
    return best.orCheaper(sweep(space, trial.improve(few, Use.IN_FULL, best.nanos()))).start();
  }

  private static CostedAlgorithm sweep(DenseSpace space, SieveChoice choice) {
    return new CostedAlgorithm(
        choice.nanos(Use.IN_FULL), () -> new DenseSweep(space, choice.sieve()));
  }

  private JoinCursor sparse(BlockPair pair) {
    boolean sets = pair.metric() == Metric.JACCARD;
    boolean threshold = !pair.isSearch();
    // No Jaccard distance is above 1, so such a radius leaves nothing to filter.
    if (!SparseCosts.worthPreparing(pair.pairs(), pair.rows())
        || (sets && threshold && pair.maxRadius() >= 1)) {
      return NestedLoop.start(pair, pair);
    }
    Terms terms = new Terms(pair);
    double values = pair.meanStoredValues();
    CostedAlgorithm exact =
        !threshold
            ? PostingScan.costed(terms)
            : sets ? SetPrefixJoin.costed(terms) : WeightPrefixJoin.costed(terms);
    // A scan is not worth a trial if its pairs alone cost more.
    if (threshold && exact.nanos() > SparseCosts.postingScan(0, pair.pairs())) {
      exact = exact.orCheaper(PostingScan.costed(terms));
    }
    // A bit set may take one word for each value that the mean row stores.
    if (sets && pair.dim() <= Long.SIZE * values) {
      exact = exact.orCheaper(BitsetScan.costed(pair));
    }
    SignatureTrial.Costs costs =
        new SignatureTrial.Costs(
            pair.rows() * SignatureCosts.signSparseRow(values), SparseCosts.verify(values));
    return orSignatures(exact, pair, SignatureDescriber.forSparseRows(pair.metric()), pair, costs)
        .start();
  }

  /**
   * The cheaper of an exact algorithm and the best one on signatures, if the recall allows those.
   */
  private CostedAlgorithm orSignatures(
      CostedAlgorithm exact,
      BlockPair pair,
      SignatureDescriber describer,
      Verifier verifier,
      SignatureTrial.Costs costs) {
    return recall == 1 || exact.nanos() < costs.signing() + SignatureCosts.TRIAL
        ? exact
        : exact.orCheaper(
            new SignatureTrial(pair, describer, verifier, costs, 1 - recall).cheapest());
  }
}
