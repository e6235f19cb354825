packages:
  - packages/*
  - apps/*
  - test/*
  - bench
  - examples

engineStrict: true

# No dependency needs its install script, and our own `prepare` is for npm's installs from git.
ignoreScripts: true

allowBuilds:
  esbuild: false

overrides:
  # Later versions need Node 22.
  "@hono/node-server": 2.1.13
  knip>strip-json-comments: 5.0.3
  # The Claude Agent SDK's own copies of Claude Code. The example's test uses the one in `.cache/`.
  "@anthropic-ai/claude-agent-sdk-darwin-arm64": "-"
  "@anthropic-ai/claude-agent-sdk-darwin-x64": "-"
  "@anthropic-ai/claude-agent-sdk-linux-arm64": "-"
  "@anthropic-ai/claude-agent-sdk-linux-arm64-musl": "-"
  "@anthropic-ai/claude-agent-sdk-linux-x64": "-"
  "@anthropic-ai/claude-agent-sdk-linux-x64-musl": "-"
  "@anthropic-ai/claude-agent-sdk-win32-arm64": "-"
  "@anthropic-ai/claude-agent-sdk-win32-x64": "-"
