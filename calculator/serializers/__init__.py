"""The public JSON, written field by field, so that renaming an attribute cannot change it."""
