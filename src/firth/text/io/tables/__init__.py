"""The one reader of tables: CSV, TSV, JSON, Parquet and data frames."""
