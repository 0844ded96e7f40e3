package io.tensorberg.spark.cli;

import java.io.PrintWriter;
import java.util.function.Consumer;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.Terminal;

/** Reads statements at a terminal. Only bin/tensorberg has JLine, so no other class may use it. */
final class Prompt {
  private Prompt() {}

  static void run(Consumer<String> execute, Runnable cancel, PrintWriter errors) {
    LineReader reader =
        LineReaderBuilder.builder().option(LineReader.Option.DISABLE_EVENT_EXPANSION, true).build();
    reader.getTerminal().handle(Terminal.Signal.INT, signal -> cancel.run());
    for (String pending = ""; ; ) {
      try {
        String line = reader.readLine(pending.isEmpty() ? "tensorberg> " : "          > ");
        if (pending.isEmpty() && line.matches("(?i)\\s*(exit|quit)\\s*;?\\s*")) {
          return;
        }
        Script script = Script.of(pending + line + "\n");
        pending = script.rest().text();
        script.complete().forEach(statement -> execute.accept(statement.text()));
      } catch (EndOfFileException e) {
        return;
      } catch (UserInterruptException e) {
        pending = "";
      } catch (Exception e) {
        errors.println(Errors.describe(e));
        pending = "";
      }
    }
  }
}
