"""Every stated limit. docs/settings.md lists them; each is above what real projects hold."""

MAX_NESTING = 200  # depth of syntax
MAX_EXPANSION = 20_000  # tokens that one macro expands to
REGEX_SECONDS = 5.0  # for one regular expression on one file
MAX_QUERY = 2000  # characters of a search
MAX_REPEATS = 100_000  # the product of a pattern's counts, since `regex` writes out `(a{1000}){1000}` in full
MAX_PARSED_BYTES = 32 << 20  # a larger file has words, and no facts
MAX_FILE_BYTES = 256 << 20  # a larger file is skipped
MAX_SETTINGS_BYTES = 1 << 20  # one settings or ignore file
MAX_WILDCARDS = 5  # runs of `*` in one ignore pattern
PARSE_SECONDS = 20.0  # of processor time for one file's facts, and as much again for every 4 MB of it
WORKER_BYTES = 4 << 30  # memory of one worker process
SPARE_ROWS = 2000  # unused contents and facts kept in the store, besides half as many as are in use
UNUSED_DAYS = 90  # after which a workspace's index goes
