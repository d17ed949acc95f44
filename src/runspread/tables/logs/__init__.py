"""The logs of evaluation harnesses. Each format has one file, and none needs its harness."""
