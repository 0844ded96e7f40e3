"""Reading one snapshot of an Iceberg table by row group."""
