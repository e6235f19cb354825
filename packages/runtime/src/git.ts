export { Repository, Workspace } from "@tasks/git";
