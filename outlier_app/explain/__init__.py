"""Why a row is odd: column shares, sentences and patterns."""
