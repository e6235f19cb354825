import path from "node:path";
import picomatch from "picomatch";

export type Matcher = (file: string) => boolean;

/**
 * Matches paths from the top of the repository, much as a `.gitignore` does: a pattern with no slash
 * matches at any depth, and one that matches a folder matches all that is in it.
 */
export function createMatcher(patterns: readonly string[], nocase = false): Matcher {
  const globs = patterns.flatMap((pattern) => {
    const name = pattern.replace(/\/$/, "");
    const glob = path.posix.normalize(name.includes("/") ? `./${name}` : `**/${name}`);
    return [glob, `${glob}/**`];
  });
  // With the flag `s`, a line break in a name does not hide the file.
  const flags = nocase ? "si" : "s";
  const isMatch = picomatch(globs, { dot: true, nonegate: true, windows: false, flags });
  return (file) => isMatch(file);
}

const builtIn = (patterns: string): Matcher => createMatcher(patterns.trim().split(/\s+/), true);

/** Tests, and the snapshots and data that belong to them. */
export const isTest: Matcher = builtIn(`
  test tests __tests__ __snapshots__ __mocks__ __fixtures__ testdata e2e cypress
  *.{test,tests,spec,test-d,e2e,e2e-spec,cy}.* *_{test,tests,spec}.* test_*.* test-*.* *-test.*
  test.* tests.* *.{snap,ambr,golden,expected,bats} expected expected.*
  **/spec/**/?*spec.{,c,m}{j,t}s{,x} **/spec/{helpers,support}
`);

/** Where projects keep their own tools, as opposed to the code under test. */
export const isTool: Matcher = builtIn(`
  ci .ci script scripts tools tooling hack {check,verify,lint,validate,assert}{,s,[-_]*}.*
`);

/** Settings of test runners and linters, and files that they load without being told. */
export const isConfiguration: Matcher = builtIn(`
  {jest,vitest,vite,ava,playwright,cypress,eslint,prettier,stylelint,xo,c8,nyc,tap}.config.*
  {jest,vitest}.*.config.* {jest,vitest}[.-]{setup,workspace,preset}.* setupTests.* {karma,wdio}.conf.*
  .{mocha,nyc,c8,tap,eslint,prettier,stylelint,oxlint,jshint}rc* mocha.opts jasmine.json
  .{eslint,prettier,stylelint}ignore biome.{json,jsonc} {ts,js}config*.json deno.{json,jsonc}
  .npmrc .yarnrc* bunfig.toml turbo.{json,jsonc} nx.json .env.test* **/node_modules/.bin
  conftest.py {site,user}customize.py {,.}pytest.{ini,toml} tox.{ini,toml} noxfile.py .coveragerc
  .flake8 {,.}pylintrc {,.}mypy.ini {,.}ruff.toml pyrightconfig.json .pre-commit-config.yaml
  .golangci.* staticcheck.conf
  **/.cargo/config{,.toml} nextest.toml {,.}{clippy,rustfmt}.toml
  .rspec {spec,rails}_helper.rb .rubocop.yml phpunit.xml{,.dist} .shellcheckrc
`);

/** Files that judge the work somewhere else, so that no run of the check can vouch for a change. */
export const isCiConfiguration: Matcher = builtIn(`
  .github/workflows .github/actions .gitlab-ci.yml .circleci .buildkite .travis.yml Jenkinsfile
  azure-pipelines.yml bitbucket-pipelines.yml tasks.config.json
`);
