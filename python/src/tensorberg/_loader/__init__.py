"""The streaming loader and its adapters to training frameworks."""
