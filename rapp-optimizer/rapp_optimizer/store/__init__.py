"""The database, its migrations, and the folder of Parquet files."""
