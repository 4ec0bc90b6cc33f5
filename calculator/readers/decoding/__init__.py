"""From an uploaded file to records, in bounded memory. Nothing here is specific to a harness."""
