"""Creating and writing vector tables without a JVM."""
