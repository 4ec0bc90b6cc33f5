"""Tables with any column names, in any layout. reader.py lists the steps."""
