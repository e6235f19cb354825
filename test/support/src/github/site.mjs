import { execFileSync } from "node:child_process";

/** What GitHub stores for the repository acme/app, and what people do there. */
export class Site {
  url = "http://github.localhost/acme/app";
  /** The account that gh is logged in to. */
  viewer = "worker";
  /** Anyone else gets `read`, as for a public repository. */
  permissions = { worker: "write", maintainer: "write", owner: "admin" };
  /** Issues and pull requests share their numbers. */
  items = [];
  /** `(commit, attempt) => { conclusion, log }`, or undefined where no workflow starts. No conclusion: it is running. */
  ci = () => undefined;
  /** By commit: how often its workflow has been run again, and what other services say of it. */
  reruns = new Map();
  checkRuns = new Map();
  statuses = new Map();
  /** By commit: workflow runs besides CI's own, with the fields of the REST API. */
  otherRuns = new Map();
  hasDrafts = true;
  /** Whether GitHub serves the log of a single step. */
  hasStepLogs = true;
  /** Each action takes a second, unless this is 0. */
  secondsPerAction = 1;
  #seconds = 0;
  #lastId = 0;
  #folders;

  /** `folders` has the bare repository of acme/app as `acme`, and of each fork under its owner's name. */
  constructor(folders) {
    this.#folders = folders;
  }

  get pulls() {
    return this.items.filter(({ head }) => head);
  }

  canPush(login) {
    return ["write", "admin"].includes(this.permissions[login]);
  }

  git(args, owner = "acme") {
    const identity = ["-c", "user.name=GitHub", "-c", "user.email=github@example.com"];
    const options = { cwd: this.#folders[owner], encoding: "utf8", stdio: "pipe" };
    return execFileSync("git", [...identity, ...args], options).trim();
  }

  /** Notices pushes to the branches of open pull requests. */
  readHeads() {
    const open = this.pulls.filter(({ state }) => state === "open");
    for (const owner of new Set(open.map(({ head }) => head.owner))) {
      const format = "--format=%(refname:short) %(objectname)";
      const lines = this.git(["for-each-ref", format, "refs/heads"], owner).split("\n");
      const tips = new Map(lines.map((line) => line.split(" ")));
      for (const pull of open.filter(({ head }) => head.owner === owner)) {
        const sha = tips.get(pull.head.ref);
        if (sha && sha !== pull.head.sha) this.change(pull, { head: { ...pull.head, sha } });
      }
    }
  }

  /** Returns the time of the change. */
  change(item, fields = {}) {
    this.#seconds += this.secondsPerAction;
    const at = new Date(Date.UTC(2026, 0, 1, 0, 0, this.#seconds))
      .toISOString()
      .replace(".000", "");
    Object.assign(item, fields, { updatedAt: at });
    return at;
  }

  open({ title = "", body = "", by = "stranger", ...rest }) {
    const lists = { labels: [], events: [], edits: [], comments: [], reviews: [], threads: [] };
    const item = {
      number: this.items.length + 1,
      state: "open",
      title,
      body,
      by,
      ...lists,
      ...rest,
    };
    this.items.push(item);
    this.change(item);
    return item;
  }

  label(item, name, by = "maintainer") {
    const at = this.change(item, { labels: [...item.labels, name] });
    item.events.push({ type: "LabeledEvent", name, by, at });
  }

  unlabel(item, name, by = "maintainer") {
    const at = this.change(item, { labels: item.labels.filter((each) => each !== name) });
    item.events.push({ type: "UnlabeledEvent", name, by, at });
  }

  rename(item, title, by = item.by) {
    item.events.push({ type: "RenamedTitleEvent", title, by, at: this.change(item, { title }) });
  }

  /** Edits the text of an issue, or of one of its comments. */
  edit(item, body, by = item.by, target = item) {
    target.body = body;
    target.edits.push({ by, at: this.change(item) });
  }

  comment(item, body, by = "maintainer") {
    const comment = { id: ++this.#lastId, body, by, edits: [] };
    item.comments.push(comment);
    this.change(item);
    return comment;
  }

  /** Each of `comments` has a `body`, and a `thread` or else a `path` and a `line`. */
  review(pull, { body = "", by = "maintainer", state = "COMMENTED", comments = [] }) {
    const review = { id: ++this.#lastId, body, by, state, edits: [] };
    pull.reviews.push(review);
    for (const { path, line, body, thread = { path, line, comments: [] } } of comments) {
      if (thread.comments.length === 0) pull.threads.push(thread);
      thread.comments.push({ id: ++this.#lastId, body, by, review, edits: [] });
    }
    this.change(pull);
    return review;
  }

  close(item) {
    this.readHeads();
    item.closedAt = this.change(item, { state: "closed" });
  }

  reopen(item) {
    this.change(item, { state: "open", closedAt: undefined });
  }

  /** Squashes a pull request into its base, and deletes its branch. It throws for a draft or a conflict. */
  merge(pull, { closesIssues = true } = {}) {
    if (pull.draft) throw new Error("A draft cannot be merged.");
    this.readHeads();
    const { base, head, title, body } = pull;
    this.git(["fetch", this.#folders[head.owner], `+${head.ref}:refs/pull/${pull.number}/head`]);
    const tree = this.git(["merge-tree", "--write-tree", base, head.sha]);
    pull.mergeCommit = this.git(["commit-tree", "-p", base, "-m", title, tree]);
    this.git(["update-ref", `refs/heads/${base}`, pull.mergeCommit]);
    this.close(pull);
    this.git(["branch", "-D", head.ref], head.owner);
    if (!closesIssues || base !== "main") return;
    for (const [, number] of body.matchAll(/^Closes #(\d+)$/gm)) this.close(this.items[number - 1]);
  }
}
