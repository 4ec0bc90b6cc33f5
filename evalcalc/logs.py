import logging
import re

# Run ids and manage keys have 24 characters, and a percent-escape can adjoin them.
# A name such as ConnectionDoesNotExistError is not one.
TOKEN_PATTERN = re.compile(r"[A-Za-z0-9]{24,}+(?<!Error)")


class RedactingFormatter(logging.Formatter):
    """Removes run ids and keys, which grant access, from messages and tracebacks of any logger."""

    def format(self, record: logging.LogRecord) -> str:
        return TOKEN_PATTERN.sub("[redacted]", super().format(record))
