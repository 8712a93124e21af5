//! The SQLite file that every planrail process shares.
