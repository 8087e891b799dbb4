"""Every stated limit. docs/settings.md lists them; each is above what real projects hold."""

MAX_NESTING = 200  # depth of syntax
MAX_EXPANSION = 20_000  # tokens that one macro expands to
REGEX_SECONDS = 5.0  # for one regular expression on one file
MAX_PARSED_BYTES = 32 << 20  # a larger file has words, and no facts
MAX_FILE_BYTES = 256 << 20  # a larger file is skipped
MAX_SETTINGS_BYTES = 1 << 20  # one settings or ignore file
PARSE_SECONDS = 60.0  # for the facts of one file
