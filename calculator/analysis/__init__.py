"""One module per use case: frozen dataclasses in, a result out. No request, form or URL."""
