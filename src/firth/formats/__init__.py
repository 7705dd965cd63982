"""The model file, and how any file is written whole or not at all."""
