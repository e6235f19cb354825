/** A record holds this many characters of a result. The output has all of it. */
export const longestResult = 100_000;
/** A record holds this many characters of a prompt. */
export const longestPrompt = 2000;
export const defaultMaxOutputBytes = 256 * 1024 * 1024;
export const smallestMaxOutputBytes = 1024;
/** How long an agent or a server has to answer the first message. It may have to download itself. */
export const handshakeMs = 60_000;
