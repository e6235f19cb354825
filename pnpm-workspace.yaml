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
ignoredOptionalDependencies:
  - "@anthropic-ai/claude-agent-sdk-*"
