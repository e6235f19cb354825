const alphabet = "0123456789abcdefghijklmnopqrstuvwxyz";

/** Whether text has the shape of a run's id: a letter, then eight of `0-9a-z`. */
export function isRunId(text: string): boolean {
  return /^[a-z][0-9a-z]{8}$/.test(text);
}

export function newRunId(letter: string): string {
  // Loaded here so that a process that only reads runs never pays for it.
  const { randomInt } = process.getBuiltinModule("node:crypto");
  return letter + Array.from({ length: 8 }, () => alphabet[randomInt(alphabet.length)]).join("");
}
