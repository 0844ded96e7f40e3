package io.tensorberg.kernel;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.util.Optional;

/** Chooses SIMD kernels where they are fast, and logs the reason where they are not. */
final class KernelChoice {
  static final Kernels CHOSEN = choose();

  private KernelChoice() {}

  private static Kernels choose() {
    String reason = obstacle().orElse(null);
    if (reason == null) {
      try {
        if (SimdKernels.lanes() >= 4) {
          return new SimdKernels();
        }
        reason = "this CPU has no 128-bit vectors";
      } catch (LinkageError e) {
        reason = "this JDK's vector API did not link: " + e;
      }
    }
    System.getLogger(Kernels.class.getName())
        .log(Level.WARNING, "Tensorberg is using slower, scalar kernels because " + reason);
    return new ScalarKernels();
  }

  private static Optional<String> obstacle() {
    if ("false".equalsIgnoreCase(System.getProperty("tensorberg.simd"))) {
      return Optional.of("tensorberg.simd is false");
    }
    if (ModuleLayer.boot().findModule("jdk.incubator.vector").isEmpty()) {
      return Optional.of("the JVM was started without --add-modules=jdk.incubator.vector");
    }
    // Without C2 or FMA the vector API is emulated, far more slowly than plain loops.
    if (!option("TieredStopAtLevel").equals("4")) {
      return Optional.of("the C2 compiler is not available");
    }
    if (!option("UseFMA").equals("true")) {
      return Optional.of("fused multiply-add is not available");
    }
    return Optional.empty();
  }

  private static String option(String name) {
    try {
      return ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
          .getVMOption(name)
          .getValue();
    } catch (RuntimeException | LinkageError notHotSpot) {
      return "";
    }
  }
}
