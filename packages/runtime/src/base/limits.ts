/** A record holds this many characters of a result. The output has all of it. */
export const maxResultLength = 100_000;
/** A record holds this many characters of a prompt. */
export const maxPromptLength = 2000;
export const defaultMaxOutputBytes = 256 * 1024 * 1024;
export const minOutputCapBytes = 1024;
