"""Chat logs with tool calls, as the APIs of language models write them."""
