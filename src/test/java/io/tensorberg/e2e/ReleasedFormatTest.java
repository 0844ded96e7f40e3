package io.tensorberg.e2e;

/** Reads the table that each released format version keeps under format/. */
class ReleasedFormatTest {
  @Test
  void versionOneIsReadAndJoined() throws IOException {
    // The table's paths are relative, to a folder under this module's target/.
    Path kept = Lake.ROOT.resolve("format/v1/table");
    Path copy = Path.of("target/format-v1");
    try (Stream<Path> files = Files.walk(kept)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path to = copy.resolve(kept.relativize(file));
        Files.createDirectories(to.getParent());
        Files.copy(file, to, StandardCopyOption.REPLACE_EXISTING);
      }
    }
    sql("CALL system.register_table('default.released', '%s')", copy.resolve("metadata/final.metadata.json"));

    assertThat(Lake.job("check", "--table", "released").out()).contains("e: 6 rows, all sound", "c: 6 rows, all sound", "j: 6 rows, all sound");
    assertThat(rows("SELECT id FROM released WHERE j = text_to_tensor(text, 1048576)")).hasSize(5);
    String join = "SELECT a.id, b.id FROM released a JOIN released b ON a.id < b.id AND tensor_distance(a.%1$s, b.%1$s) <= %2$s";
    assertThat(assertJoinAgrees(join.formatted("e", 1))).containsExactly("1 2", "4 5");
    assertThat(assertJoinAgrees(join.formatted("c", 0.01))).containsExactly("2 3", "4 5");
    assertThat(assertJoinAgrees(join.formatted("j", 0.5))).containsExactly("1 2", "3 4");
  }
}
