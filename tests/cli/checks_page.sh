#!/bin/sh
# Prints docs/checks.md from the program's own table. usage: checks_page.sh WEFT
set -eu
cat <<'END'
# Checks

`weft check --list` prints this table, and `make docs` writes this page from it.
[Findings](findings.md) explains severities, order and folding.

| Check | Severity | What it means | Usual causes | DynamoRIO's message |
|---|---|---|---|---|
END
"$1" check --list --json | jq -r '.checks[] |
    "| `\(.check)` | \(.severity) | \(.meaning) | \(.causes) | \(.dynamorio_message // "none") |"'
