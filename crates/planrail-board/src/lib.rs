//! planrail's web pages.
