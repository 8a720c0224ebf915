//! Reads CSV, Excel and Parquet tables, as people save them, into nestcv datasets.
