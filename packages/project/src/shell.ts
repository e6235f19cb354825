/** One word for `sh`. */
export function quoteWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A command that runs in `folder`, which is relative to where it is started. */
export function inFolder(folder: string, command: string): string {
  if (folder === "" || folder === ".") return command;
  return `cd ${quoteWord(folder.startsWith("-") ? `./${folder}` : folder)} && ${command}`;
}
