import * as z from "zod/mini";
import { Client, type ClientOptions } from "./client.js";
import { ignore } from "./errors.js";

const repositorySchema = z.object({
  full_name: z.string(),
  html_url: z.string(),
  default_branch: z.string(),
});

const permissionSchema = z.object({ permission: z.string() });

/** A repository on GitHub, reached with gh's login. The package's functions take one. */
export class GitHubRepository {
  private constructor(
    readonly client: Client,
    /** As in `owner/name`. */
    readonly name: string,
    readonly url: string,
    readonly defaultBranch: string,
  ) {}

  /** Throws if gh is missing, is logged out or cannot see the repository. */
  static async open(options: ClientOptions & { name: string }): Promise<GitHubRepository> {
    const client = new Client(options);
    const found = await client.get(repositorySchema, `repos/${options.name}`);
    return new GitHubRepository(client, found.full_name, found.html_url, found.default_branch);
  }

  /** The start of the repository's paths in the REST API. */
  get path(): string {
    return `repos/${this.name}`;
  }

  /** Anyone may get `read` for a public repository, and so does the triage role. */
  async hasWriteAccess(login: string): Promise<boolean> {
    const path = `${this.path}/collaborators/${encodeURIComponent(login)}/permission`;
    const reply = await this.client.get(permissionSchema, path).catch(ignore("not_found"));
    return reply?.permission === "write" || reply?.permission === "admin";
  }
}
