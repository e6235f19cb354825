packages:
  - packages/*
  - apps/*
  - test/*
  - bench
  - examples

engineStrict: true

allowBuilds:
  esbuild: false

overrides:
  # Later versions need Node 22.
  "@hono/node-server": 2.1.13
