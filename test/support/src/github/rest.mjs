const repository = "/repos/{owner}/{repo}";
const maxBodyCharacters = 65_536;

const notFound = [404, { message: "Not Found" }];
const invalid = (message) => [
  422,
  { message: "Validation Failed", errors: [{ code: "custom", message }] },
];

/** The handlers of the REST API, by route. Each returns a status, a value and perhaps headers. */
export function createRoutes(site) {
  /** A workflow run and its one job have the position of their commit here as their id. */
  const commits = [];
  const getAttempt = (commit) => (site.reruns.get(commit) ?? 0) + 1;
  const getResult = (commit) => site.ci(commit, getAttempt(commit));
  const getProgress = ({ conclusion = null }) => ({
    status: conclusion ? "completed" : "in_progress",
    conclusion,
  });
  const getSteps = ({ conclusion, log = "" }) => [
    { name: "Set up job", conclusion: "success", log: "Runner version 2" },
    { name: "Run tests", conclusion, log: `${log}\n##[error]Process completed with exit code 1.` },
    { name: "Complete job", conclusion: "success", log: "Cleaning up\n".repeat(2000) },
  ];
  const redirect = (steps) => {
    const lines = steps.flatMap(({ log }) => log.split("\n"));
    site.logs.push(lines.map((line) => `2026-01-01T00:00:00.0000000Z ${line}\n`).join(""));
    return [302, undefined, { Location: `http://logs.github.localhost/${site.logs.length - 1}` }];
  };
  site.logs = [];

  const showItem = ({ number, state, title, body, updatedAt, closedAt = null, head }) => ({
    ...{ number, state, title, body, node_id: `item:${number}` },
    ...{ updated_at: updatedAt, closed_at: closedAt },
    html_url: `${site.url}/${head ? "pull" : "issues"}/${number}`,
  });
  const showIssue = (item) => ({
    ...showItem(item),
    labels: item.labels.map((name) => ({ name })),
    ...(item.head && { pull_request: {} }),
  });
  const showPull = (pull) => ({
    ...showItem(pull),
    ...{ draft: pull.draft, base: { ref: pull.base } },
    head: { ref: pull.head.ref, sha: pull.head.sha, repo: { full_name: `${pull.head.owner}/app` } },
    merged_at: pull.mergeCommit ? pull.closedAt : null,
    merge_commit_sha: pull.mergeCommit ?? null,
  });
  const hasState = (query) => (item) => ["all", item.state].includes(query.get("state") ?? "open");
  const isFrom = (label) => (pull) => label === `${pull.head.owner}:${pull.head.ref}`;

  const handlers = {
    "GET ": () => [200, { full_name: "acme/app", html_url: site.url, default_branch: "main" }],
    "GET /collaborators/{username}/permission": ({ username }) =>
      site.canPush(site.viewer)
        ? [200, { permission: site.permissions[username] ?? "read" }]
        : [403, { message: "Must have push access to view collaborator permission." }],

    "GET /issues": ({ query }) => {
      const label = query.get("labels")?.toLowerCase();
      const found = site.items
        .filter(hasState(query))
        .filter(({ labels }) => !label || labels.some((name) => name.toLowerCase() === label));
      if (query.get("sort") === "updated")
        found.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
      return page(
        query,
        (query.get("direction") === "asc" ? found : found.reverse()).map(showIssue),
      );
    },
    "GET /issues/{issue_number}": ({ issue_number: number }) =>
      site.items[number - 1] ? [200, showIssue(site.items[number - 1])] : notFound,
    "POST /issues/{issue_number}/comments": ({ issue_number: number, body }) => [
      201,
      { id: site.comment(site.items[number - 1], body.body, site.viewer).id },
    ],
    "PATCH /issues/comments/{comment_id}": ({ comment_id: id, body }) => {
      const find = ({ comments }) => comments.find((comment) => comment.id === Number(id));
      const item = site.items.find(find);
      if (!item) return notFound;
      site.edit(item, body.body, site.viewer, find(item));
      return [200, {}];
    },

    "GET /pulls": ({ query }) => {
      const found = site.pulls.filter(hasState(query)).filter(isFrom(query.get("head")));
      return page(query, found.reverse().map(showPull));
    },
    "POST /pulls": ({ body }) => {
      const [owner, ref] = body.head.includes(":") ? body.head.split(":") : ["acme", body.head];
      const sha = site.git(["for-each-ref", "--format=%(objectname)", `refs/heads/${ref}`], owner);
      if (!sha) return invalid("The head is invalid.");
      if (body.draft && !site.hasDrafts)
        return invalid("Draft pull requests are not supported in this repository.");
      if (site.pulls.some((pull) => pull.state === "open" && isFrom(`${owner}:${ref}`)(pull)))
        return invalid(`A pull request already exists for ${owner}:${ref}.`);
      return [201, showPull(site.open({ ...body, by: site.viewer, head: { owner, ref, sha } }))];
    },
    "PATCH /pulls/{pull_number}": ({ pull_number: number, body }) => {
      site.change(site.items[number - 1], body);
      return [200, showPull(site.items[number - 1])];
    },
    "POST /pulls/{pull_number}/comments/{comment_id}/replies": (request) => {
      const pull = site.items[request.pull_number - 1];
      const thread = pull.threads.find(
        ({ comments }) => comments[0].id === Number(request.comment_id),
      );
      if (!thread) return notFound;
      site.review(pull, { by: site.viewer, comments: [{ thread, body: request.body.body }] });
      return [201, {}];
    },

    "GET /actions/runs": ({ query }) => {
      const commit = query.get("head_sha");
      const result = getResult(commit);
      if (!commits.includes(commit)) commits.push(commit);
      const run = { id: commits.indexOf(commit), name: "CI", run_attempt: getAttempt(commit) };
      const owner = site.pulls.find(({ head }) => head.sha === commit)?.head.owner ?? "acme";
      const cause = { event: "pull_request", head_repository: { full_name: `${owner}/app` } };
      const own = result ? { ...run, ...getProgress(result) } : [];
      const runs = [own, site.otherRuns.get(commit) ?? []].flat();
      return page(
        query,
        runs.map((each) => ({ ...cause, ...each })),
        "workflow_runs",
      );
    },
    "GET /actions/runs/{run_id}/jobs": ({ run_id: id, query }) => {
      const result = getResult(commits[id]);
      const steps = getSteps(result).map((step, at) => ({
        ...{ name: step.name, number: at + 1 },
        ...getProgress(step),
      }));
      const job = {
        id: Number(id),
        name: "test",
        html_url: `${site.url}/actions/runs/${id}`,
        steps,
      };
      return page(query, [{ ...job, ...getProgress(result) }], "jobs");
    },
    "POST /actions/runs/{run_id}/rerun-failed-jobs": ({ run_id: id }) => {
      if (!site.canPush(site.viewer))
        return [403, { message: "Must have admin rights to Repository." }];
      if (!getResult(commits[id]).conclusion)
        return [403, { message: "This workflow is already running" }];
      site.reruns.set(commits[id], getAttempt(commits[id]));
      return [201, {}];
    },
    "GET /actions/jobs/{job_id}/logs": ({ job_id: id }) =>
      redirect(getSteps(getResult(commits[id]))),
    "GET /actions/jobs/{job_id}/steps/{step_number}/logs": ({ job_id: id, step_number: step }) =>
      site.hasStepLogs ? redirect([getSteps(getResult(commits[id]))[step]]) : notFound,
    "GET /commits/{ref}/check-runs": ({ ref, query }) => {
      const own = getResult(ref) && { name: "test", slug: "github-actions", ...getResult(ref) };
      const found = [own ?? [], site.checkRuns.get(ref) ?? []].flat().map((check) => ({
        ...{ name: check.name, app: { slug: check.slug ?? "other" } },
        ...getProgress(check),
      }));
      return page(query, found, "check_runs");
    },
    "GET /commits/{ref}/status": ({ ref, query }) => {
      const statuses = site.statuses.get(ref) ?? [];
      const [status, value, headers] = page(query, statuses, "statuses");
      const worst = statuses.find(({ state }) => state !== "success") ?? statuses[0];
      return [status, { ...value, state: worst?.state ?? "pending" }, headers];
    },
  };

  return Object.entries(handlers).map(([key, handle]) => {
    const [method, template] = key.split(" ");
    return {
      route: `${method} ${repository}${template}`,
      pattern: new RegExp(
        `^${method} /repos/acme/app${template.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`,
      ),
      // The description does not have this limit.
      handle: (request) =>
        request.body?.body?.length > maxBodyCharacters
          ? invalid(`Body is too long (maximum is ${maxBodyCharacters} characters)`)
          : handle(request),
    };
  });
}

function page(query, items, key) {
  const [number, size] = [
    Number(query.get("page") ?? 1),
    Math.min(query.get("per_page") ?? 30, 100),
  ];
  const found = items.slice((number - 1) * size, number * size);
  return [200, key ? { total_count: items.length, [key]: found } : found];
}
